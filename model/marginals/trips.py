"""Trips as columns, each with what led up to it in its sample."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tggan.model.core.arrays import Ints, places_in_runs
from tggan.model.core.schema import Durations

Codes = NDArray[Any]  # small whole numbers; -1 stands for none

# An end of a trip is the first of the recalled nodes that it equals, or else a fresh one.
RECALLED = 5  # the last target and source, the two before them, and the sample's first source
SOURCE_MOVES, TARGET_MOVES = RECALLED + 1, RECALLED + 2  # a target may also be its own source
LOOP = 0


class Trips:
    """Real or simulated rows, in order of unit, window and time.

    A sampler describes the choices that it has in the same way. It then gives only the columns
    that it needs, derived ones too, as arrays that broadcast against each other.
    """

    rules: Durations | None
    unit: Ints
    window: Ints
    weekday: Codes
    place: Codes  # trips before it in its sample
    left: Codes  # and after it
    source: Codes
    target: Codes
    tick: Ints
    duration: Ints  # in parts of a tick; -1 where unknown
    values: list[Codes]  # of each attribute

    def __init__(self, **columns: Any) -> None:
        self.__dict__.update(columns)

    @classmethod
    def of(cls, lengths: Ints, **columns: Any) -> Self:
        """lengths: (samples,). The columns: (trips,)."""
        place = places_in_runs(lengths).astype(np.int32)
        return cls(
            place=place, left=lengths.astype(np.int32).repeat(lengths) - place - 1, **columns
        )

    def earlier(self, column: Codes, back: int = 1) -> Codes:
        """The value of an earlier trip in the same sample."""
        return np.asarray(np.roll(column, back) | -(self.place < back).view(np.int8))

    @cached_property
    def rows_of_units(self) -> Ints:
        """(units,)"""
        return np.bincount(self.unit)

    @cached_property
    def length(self) -> Codes:
        return np.asarray(self.place + self.left + 1)

    @cached_property
    def planned(self) -> Codes:
        """A simulated sample can run out of time, and then is shorter than it was drawn."""
        return self.length

    @cached_property
    def counted_length(self) -> Codes:
        """A long sample that is cut far short counts as drawn, or a fit would draw ever more."""
        return np.where(self.planned > 1.25 * self.length + 2, self.planned, self.length)

    @cached_property
    def free(self) -> Ints:
        """The tick from which the trip could start, as far as the one before it goes."""
        return self.earlier(next_free(self.rules, self.tick, self.duration))

    @cached_property
    def stay(self) -> Ints:
        return np.asarray(np.maximum(self.tick - self.free, 0) | -(self.place == 0).view(np.int8))

    @cached_property
    def loop(self) -> Codes:
        return np.asarray(self.source == self.target).view(np.int8)

    @cached_property
    def source_move(self) -> Codes:
        return first_equal(self.source, self._recalled())

    @cached_property
    def target_move(self) -> Codes:
        return first_equal(self.target, [self.source, *self._recalled()])

    @cached_property
    def last_move(self) -> Codes:
        return self.earlier(self.target_move)

    @cached_property
    def last_duration(self) -> Ints:
        return self.earlier(self.duration)

    @cached_property
    def overnight(self) -> Codes:
        """Where a unit's later sample starts.

        0: where the one before it ended. 1: where that one started. 2: elsewhere.
        """
        at = np.flatnonzero((self.place == 0) & (self.unit == np.roll(self.unit, 1)))
        at = at[at > 0]
        began, ended = self.source[at - 1 - self.place[at - 1]], self.target[at - 1]
        moves = np.full(len(self.place), -1, np.int8)
        moves[at] = first_equal(self.source[at], [np.where(ended == began, -1, ended), began])
        return moves

    def _recalled(self) -> list[Codes]:
        recent = [self.earlier(end, back) for back in (1, 2) for end in (self.target, self.source)]
        first = self.source[np.arange(len(self.place)) - self.place]
        return [*recent, np.where(self.place > 0, first, -1)]


def next_free(rules: Durations | None, tick: Ints, duration: Ints) -> Ints:
    """The first tick at which the same unit's next trip can start."""
    if rules is None or rules.pause is None:
        return tick
    return np.asarray(tick - (-rules.pause - np.maximum(duration, 0)) // rules.parts)


def first_equal(node: Codes, known: list[Codes]) -> Codes:
    moves, other_than = np.zeros(len(node), np.int8), np.ones(len(node), bool)
    for other in known:
        other_than &= node != other
        moves += other_than.view(np.int8)
    return moves
