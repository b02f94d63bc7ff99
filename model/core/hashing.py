"""Counter-based random numbers: each is a hash of a key, and needs no generator's state.

So a person's day is the same in whichever chunk, request or worker it is drawn.
"""

import numpy as np
from numpy.typing import NDArray

from tggan.model.core.arrays import Ints

Keys = NDArray[np.uint64]

# The constants of SplitMix64 (Steele, Lea and Flood 2014).
_GOLDEN, _FIRST, _SECOND = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB
_BITS = 23  # with half a step added, these fit a float32


def combine(*parts: Keys | Ints | int) -> Keys:
    """One key from several whole numbers, which broadcast."""
    key = np.zeros(1, np.uint64)
    for part in parts:
        key = _mix(key ^ np.atleast_1d(part).astype(np.uint64), 0)
        key ^= key >> 31
    return key


def uniform(keys: Keys, stream: int = 0) -> NDArray[np.float32]:
    """Strictly between 0 and 1. Each `stream` is independent of the others."""
    top = (_mix(keys, stream + 1) >> (64 - _BITS)).astype(np.int32).astype(np.float32)
    top += 0.5
    top *= 2.0**-_BITS
    return top


def normal(keys: Keys, stream: int = 0) -> NDArray[np.float32]:
    """By the Box-Muller transform."""
    radius = np.sqrt(-2 * np.log(uniform(keys, stream)))
    return np.asarray(radius * np.cos(uniform(keys, ~stream - 1) * np.float32(2 * np.pi)))


def _mix(keys: Keys, stream: int) -> Keys:
    mixed = keys + np.uint64((2 * stream + 1) * _GOLDEN % 2**64)
    mixed *= np.uint64(_FIRST)
    mixed ^= mixed >> 32
    mixed *= np.uint64(_SECOND)
    return mixed
