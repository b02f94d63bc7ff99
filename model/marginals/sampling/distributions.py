"""Draw from many discrete distributions at once, by inverting their cumulative sums."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from tggan.model.core.arrays import Ints
from tggan.model.marginals.trips import Codes

Reals = NDArray[np.floating[Any]]


class Distributions:
    """One for each row of an array. A row with no weight at all gives its last choice."""

    def __init__(self, weights: Reals) -> None:
        self.shape, self.width = weights.shape[:-1], weights.shape[-1]
        totals = np.cumsum(weights.reshape(-1, self.width), axis=1, dtype=np.float32)
        totals /= np.maximum(totals[:, -1:], np.finfo(np.float32).tiny)
        self._totals = totals.ravel()

    def row(self, *codes: Codes | int) -> Ints:
        row = np.zeros(1, np.int64)
        for size, code in zip(self.shape, codes, strict=True):
            row = row * size + code
        return row

    def below(self, row: Ints, choice: int) -> Reals:
        """The chance of a choice before this one."""
        return np.asarray(self._totals[row * self.width + choice - 1])

    def draw(self, row: Ints, share: Reals) -> Ints:
        """The choice at which each row's cumulative chance passes `share`."""
        first = np.broadcast_to(row * self.width, share.shape)
        at, width = first.copy(), self.width
        while width > 1:
            half = width // 2
            at += (self._totals[half - 1 :].take(at) <= share) * half
            width -= half
        return np.asarray(at - first)


class GroupedDistributions:
    """One for each group of a list of weights, for groups of very different sizes."""

    def __init__(self, weights: Reals, group: Ints, groups: int) -> None:
        self._order = np.argsort(group, kind="stable")
        self._ends = np.r_[0, np.cumsum(np.bincount(group, minlength=groups))]
        weights = weights + 1e-12
        self._totals = np.cumsum((weights / np.bincount(group, weights)[group])[self._order])
        self._before = np.r_[0, self._totals][self._ends[:-1]]

    def draw(self, group: Ints, share: Reals) -> Ints:
        """A position in the list."""
        at = np.searchsorted(self._totals, self._before[group] + share)
        return np.asarray(self._order[at.clip(self._ends[group], self._ends[group + 1] - 1)])


def choose(weights: Reals, share: Reals) -> Ints:
    """weights: (choices, draws), which this overwrites. One choice for each column."""
    for choice in range(1, len(weights)):
        weights[choice] += weights[choice - 1]
    return np.asarray((weights[:-1] <= share * weights[-1]).sum(0, dtype=np.int8).astype(np.int64))


def within(cuts: Ints, bins: Ints, share: Reals) -> Ints:
    """A whole number in each bin."""
    return cuts[bins] + (share * np.diff(cuts)[bins]).astype(np.int64)


def as_share(score: Reals) -> Reals:
    """Of a standard normal score."""
    return np.asarray(ndtr(score).clip(max=1 - 2**-24), np.float32)
