"""Quantile bins for numbers, with a bin of its own for each common value."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Number = TypeVar("Number", np.int64, np.float64)
MOST_VALUES = 500_000
TAILS = np.array([0.0003, 0.001, 0.003, 0.01])


def fit_bins(values: NDArray[Number], count: int) -> tuple[NDArray[Number], NDArray[Number]]:
    """About `count` bins, as the lowest and highest value in each. Both are included.

    A value that fills half a bin gets one to itself. No bin spans one of the widest gaps, and
    the tails are cut finer, so that an outlier does not spread over a bin's whole share.
    """
    ordered = np.sort(values[:: len(values) // MOST_VALUES + 1])
    distinct, counts = np.unique(ordered, return_counts=True)
    if len(distinct) <= count:
        return distinct, distinct
    levels = np.r_[np.arange(count) / count, TAILS, 1 - TAILS]
    firsts = np.searchsorted(distinct, ordered[(levels * len(ordered)).astype(int)])
    common = np.flatnonzero(counts > max(len(ordered) / (2 * count), 4))
    after_holes = 1 + np.argsort(np.diff(distinct))[len(distinct) - 1 - count // 10 :]
    firsts = np.unique(np.r_[firsts, common, common + 1, after_holes])
    firsts = firsts[firsts < len(distinct)]
    return distinct[firsts], distinct[np.r_[firsts[1:], len(distinct)] - 1]
