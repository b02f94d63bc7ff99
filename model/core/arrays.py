"""Array types, and the operations on runs of equal values that numpy lacks."""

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
    """A short list that holds every value, and each value's place in it."""
    if len(values) and np.ptp(values) < len(values):
        low = values.min()
        present = np.bincount(values - low) > 0
        return np.flatnonzero(present) + low, (np.cumsum(present) - 1)[values - low]
    found, places = np.unique(values, return_inverse=True)
    return found, places
