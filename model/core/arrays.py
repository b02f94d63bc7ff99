"""Array types, and helpers that numpy lacks."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def run_starts(lengths: Ints) -> Ints:
    """Where each of several runs starts, when they are laid end to end."""
    return np.cumsum(lengths) - lengths


def places_in_runs(lengths: Ints) -> Ints:
    """0, 1, ... within each run."""
    return np.arange(lengths.sum()) - np.repeat(run_starts(lengths), lengths)


def distinct(values: Ints) -> tuple[Ints, Ints]:
    """Like `np.unique` with its inverse, and faster for values in a narrow range."""
    if len(values) and np.ptp(values) < len(values):
        low = values.min()
        present = np.bincount(values - low) > 0
        return np.flatnonzero(present) + low, (np.cumsum(present) - 1)[values - low]
    found, places = np.unique(values, return_inverse=True)
    return found, places
