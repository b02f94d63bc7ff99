"""How an edge follows the ones before it.

Real edges are counted in these cells, and stand-ins are fitted to the same ones. Stored tables hold
them too, so a change here is a new `tables.FORMAT`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tggan.model.core.arrays import Ints, places_in_runs
from tggan.model.privacy.noisy import Noisy

LONGEST = 1024  # edges in a sample
LENGTH_CUTS = np.array([1, 2, 3, 4, 5, 7, 10, 15, 24, 40, 64, 128, 256, 512, LONGEST + 1])
CLOCK_BINS = 48
# As shares of the window. In a day: 30 s, 1, 2, 4, 7, 10, 15, 20, 30, 45 and 60 minutes, hours.
GAP_SHARES = np.r_[
    np.array([0.5, 1, 2, 4, 7, 10, 15, 20, 30, 45, 60, 90]) / 1440,
    np.array([2, 3, 4, 5, 6, 7, 8, 9, 10, 11.5, 14, 24]) / 24,
]
WAIT_CUTS = np.array([5, 10, 14, 17])  # gap bins: 4 minutes, 30 minutes, 2 hours, 5 hours
DURATION_BINS = 32
DAY_PARTS = 3
PERIODS = 8  # of the window, in which gaps differ

# An end of an edge is the first of the remembered nodes that it equals, or else a fresh one.
RECALLED = 5  # the last target and source, the two before them, and the sample's first source
SOURCE_MOVES, TARGET_MOVES = RECALLED + 1, RECALLED + 2  # a target may also be its own source
LOOP = 0


def gap_cuts(ticks: int) -> Ints:
    """Ties have a bin of their own. On a coarse grid, some bins are empty."""
    return np.array([0, 1, *np.ceil(GAP_SHARES[1:] * ticks)], np.int64)


def clock_cuts(ticks: int) -> Ints:
    return -(-np.arange(CLOCK_BINS + 1) * ticks // CLOCK_BINS)


def duration_cuts(ticks: int) -> Ints:
    shortest, longest = max(ticks / 2880, 2), max(ticks, 100)
    return np.array([0, 1, *np.geomspace(shortest, longest, DURATION_BINS - 1)], np.int64)


def day_parts(clock: Noisy) -> Ints:
    """For each hour, its part of the window. The parts have about as many edges each."""
    counts = clock.cleaned((1,)).sum(0)
    parts = (np.cumsum(counts) - counts / 2) / counts.sum() * DAY_PARTS
    return np.array(parts, np.int64).clip(max=DAY_PARTS - 1)


def bin_of(values: Ints, cuts: Ints) -> Ints:
    return (np.searchsorted(cuts, values, side="right") - 1).clip(0, len(cuts) - 2)


def recall(source: Ints, target: Ints, at: Ints, place: Ints | int) -> list[Ints]:
    """The nodes that the edges at `at` remember, and -1 where their sample has none yet."""
    recent = [_earlier(end, at, place, back) for back in (1, 2) for end in (target, source)]
    return [*recent, _earlier(source, at, place, np.maximum(place, 1))]


def _earlier(values: Ints, at: Ints, place: Ints | int, back: Ints | int) -> Ints:
    return np.where(place >= back, values[(at - back).clip(0)], -1)


@dataclass(frozen=True)
class Hops:
    """Each array is (edges,), or they broadcast to (edges, choices) while one is being drawn."""

    ticks: int
    rest_day: Ints
    place: Ints  # edges before it in its sample
    left: Ints  # edges after it
    before: Ints  # the last edge's tick
    last_move: Ints  # the last edge's target move
    tick: Ints
    source_move: Ints
    target_move: Ints

    @classmethod
    def of(
        cls, ticks: int, rest_day: Ints, lengths: Ints, source: Ints, target: Ints, tick: Ints
    ) -> Self:
        """lengths: (samples,). The others: (edges,)."""
        place = places_in_runs(lengths)
        at = np.arange(len(place))
        recalled = recall(source, target, at, place)
        source_move, target_move = (
            np.select([end == node for node in known], list(range(len(known))), len(known))
            for end, known in ((source, recalled), (target, [source, *recalled]))
        )
        return cls(
            ticks,
            rest_day,
            place,
            np.repeat(lengths, lengths) - place - 1,
            _earlier(tick, at, place, 1).clip(0),
            _earlier(target_move, at, place, 1),
            tick,
            source_move,
            target_move,
        )

    def occasion(self, periods: int) -> Ints:
        """The kind of day, and which of its equal periods."""
        return self.rest_day * periods + self.tick * periods // self.ticks

    @property
    def size(self) -> Ints:
        return np.searchsorted([2, 3, 4, 8], self.place + self.left + 1, side="right")

    @property
    def ahead(self) -> Ints:
        return np.searchsorted([1, 2, 4, 12], self.left, side="right")

    @property
    def last(self) -> Ints:
        return np.where(self.left == 0, 1, 0)

    @property
    def stage(self) -> Ints:
        return self.place.clip(max=2)

    @property
    def came(self) -> Ints:
        """Whether the last edge was a loop, went to a remembered node, or went to a fresh one."""
        return np.searchsorted([LOOP + 1, TARGET_MOVES - 1], self.last_move, side="right")

    @property
    def period(self) -> Ints:
        return self.before * PERIODS // self.ticks

    @cached_property
    def clock(self) -> Ints:
        return self.tick * CLOCK_BINS // self.ticks

    @cached_property
    def hour(self) -> Ints:
        return self.clock >> 1

    @property
    def half(self) -> Ints:
        return self.clock & 1

    @cached_property
    def gap(self) -> Ints:
        return bin_of(self.tick - self.before, gap_cuts(self.ticks))

    @property
    def span(self) -> Ints:
        return self.gap // 2

    @property
    def wait(self) -> Ints:
        return np.searchsorted(WAIT_CUTS, self.gap, side="right")

    @property
    def left_from(self) -> Ints:
        """The last target, another remembered node, a fresh one, or the sample's start."""
        later = np.searchsorted([1, SOURCE_MOVES - 1], self.source_move, side="right")
        return np.where(self.place == 0, 3, later)
