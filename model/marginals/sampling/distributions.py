"""Draw from many discrete distributions at once, by inverting their cumulative sums."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from tggan.model.core.arrays import Ints
from tggan.model.marginals.trips import Codes

Reals = NDArray[np.floating[Any]]
FEW_CELLS = 20_000  # up to which comparing with whole rows takes less time than the search's calls
# A guide table cuts the shares into this many steps. It pays where it is small beside the draws.
GUIDE_STEPS, MOST_GUIDED_ROWS, DRAWS_FOR_EACH_ROW = 1024, 4096, 2


class Distributions:
    """One for each row of an array. A row with no weight at all gives its last choice."""

    def __init__(self, weights: Reals) -> None:
        self.shape, self.width = weights.shape[:-1], weights.shape[-1]
        totals = np.cumsum(weights.reshape(-1, self.width), axis=1, dtype=np.float32)
        totals /= np.maximum(totals[:, -1:], np.finfo(np.float32).tiny)
        self._totals = totals.ravel()

    def row(self, *codes: Codes | int) -> Ints:
        row = np.array(codes[0], np.int64, ndmin=1)
        for size, code in zip(self.shape[1:], codes[1:], strict=True):
            row = row * size + code
        return row

    def below(self, row: Ints, choice: int) -> Reals:
        """The chance of a choice before this one."""
        return np.asarray(self._totals[row * self.width + choice - 1])

    def draw(self, row: Ints, share: Reals) -> Ints:
        """The choice at which each row's cumulative chance passes `share`."""
        rows = len(self._totals) // self.width
        if rows > min(MOST_GUIDED_ROWS, share.size / DRAWS_FOR_EACH_ROW) or self._are_few(share):
            return self._search(row, share)
        step = (share * GUIDE_STEPS).astype(np.int64)
        chosen = self._guide.take(row * (GUIDE_STEPS + 1) + step).astype(np.int64)
        unsure = np.flatnonzero(chosen < 0)
        chosen[unsure] = self._search(row[unsure] if len(row) > 1 else row, share[unsure])
        return chosen

    @cached_property
    def _guide(self) -> Codes:
        """The choice for each row and step of the share, or -1 where it changes in that step."""
        totals = self._totals.reshape(-1, self.width)[:, :-1]
        changes = np.fmin(totals * GUIDE_STEPS, GUIDE_STEPS).astype(np.int64)
        runs = np.diff(changes, prepend=0, append=GUIDE_STEPS + 1)
        choices = np.arange(self.width, dtype=np.min_scalar_type(-self.width))
        guide = np.tile(choices, len(runs)).repeat(runs.ravel()).reshape(len(runs), -1)
        np.put_along_axis(guide, changes, -1, axis=1)
        return guide

    def _are_few(self, share: Reals) -> bool:
        return bool(share.size * self.width <= FEW_CELLS)

    def _search(self, row: Ints, share: Reals) -> Ints:
        if self._are_few(share):
            totals = self._totals.reshape(-1, self.width)[row, :-1]
            return np.asarray((totals <= share[..., None]).sum(-1))
        first, width = row * self.width, self.width
        at = first + np.zeros(share.shape, np.int64)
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
    for above, row in pairwise(weights):
        row += above
    return np.asarray((weights[:-1] <= share * weights[-1]).sum(0, dtype=np.int8).astype(np.int64))


def within(cuts: Ints, bins: Ints, share: Reals) -> Ints:
    """A whole number in each bin."""
    return cuts.take(bins) + (share * (cuts[1:] - cuts[:-1]).take(bins)).astype(np.int64)


def as_share(score: Reals) -> Reals:
    """Of a standard normal score."""
    return np.asarray(np.minimum(ndtr(score), 1 - 2**-24), np.float32)
