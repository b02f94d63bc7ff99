"""The roster of profiles, and who travels in each window.

A seat of the roster holds one profile. Its occupant joins, stays for the seat's tenure and leaves,
and one cycle after them a new person takes the seat. So the population turns over for ever at the
rate of the training period. A larger population is several copies of the roster.
"""

from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Self

import numpy as np

from tggan.model.core.arrays import (
    Arrays,
    Floats,
    Ints,
    distinct,
    part_of,
    places_in_runs,
    with_prefix,
)
from tggan.model.core.hashing import Keys, combine, uniform
from tggan.model.people.slots import Quotas

WEEK = 7  # windows over which a person's level of use stays the same
UNLIKELY = 1e-12  # the relative rate of somebody who is away; they only fill an impossible quota
FIRST_DAY = 30  # multiplies the rate: people join by travelling
BATCH_CELLS = 2**15


class Travellers(NamedTuple):
    """Whose each sample is. Each is (samples,)."""

    seat: Ints
    copy: Ints
    generation: Ints  # 0 in the training period
    key: Keys  # of the person, for their id and the chance in their days
    character: Keys  # for what they keep: places, pauses and busy weeks

    def take(self, which: Ints) -> "Travellers":
        return Travellers(*(each.take(which) for each in self))  # type: ignore[arg-type]

    def people(self) -> tuple[Ints, Ints]:
        """A sample of each person, and each sample's person."""
        person = distinct(self.copy)[1]
        for part in (self.generation, self.seat):
            span = part.max(initial=0) - part.min(initial=0) + 1
            found, person = distinct(person * span + part)
        examples = np.empty(len(found), np.int64)
        examples[person] = np.arange(len(person))
        return examples, person


@dataclass(frozen=True)
class Roster:
    """Each array has one row for each seat. Times count windows."""

    joins: Floats  # when the first occupant does
    tenure: Floats
    cycle: Floats
    rates: Floats  # (seats, 7) on each weekday, relative to the other seats
    burst: Floats  # how much the rate differs from week to week
    paused: Floats  # the share of the tenure spent in pauses
    pause: Floats  # how long one lasts
    rank: Floats  # from 0 to 1; a share of the roster is the seats below that rank
    character: Ints  # of the first occupant of the first copy, whatever the seed
    attributes: Ints  # (seats, len(schema.person_attributes))
    habits: Arrays  # what the engine needs to make a day the person's own

    def __len__(self) -> int:
        return len(self.joins)

    def arrays(self) -> Arrays:
        own = {each.name: getattr(self, each.name) for each in fields(self)[:-1]}
        return own | with_prefix("habits", self.habits)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        habits = part_of("habits", arrays)
        return cls(**{each.name: arrays[each.name] for each in fields(cls)[:-1]}, habits=habits)

    @classmethod
    def mixed(cls, rosters: list[Self], which: Ints) -> Self:
        """Each seat from one of several rosters of one size."""
        arrays, seat = [each.arrays() for each in rosters], np.arange(len(which))
        return cls.from_arrays(
            {name: np.stack([each[name] for each in arrays])[which, seat] for name in arrays[0]}
        )

    def of_those_with(self, codes: list[list[int] | None]) -> Self:
        """Only people with one of the codes given for each attribute travel."""
        attributes, met = self.attributes.copy(), np.ones(len(self), bool)
        for column, allowed in zip(attributes.T, codes, strict=True):
            if allowed:
                met &= (has := np.isin(column, allowed))
                column[~has] = allowed[0]
        rates = self.rates * np.where(met, 1, UNLIKELY)[:, None]
        return replace(self, attributes=attributes, rates=rates)

    def travellers(self, quotas: Quotas, seed: int, repeats: bool) -> Travellers:
        """Fill each quota in turn. With `repeats`, a person can have several of its samples.

        Who is chosen depends only on the seed and the quota itself.
        """
        step, chosen = max(BATCH_CELLS // len(self), 1), [np.zeros(0, np.int64)]
        for first in range(0, len(quotas.window), step):
            batch = Quotas(*(each[first : first + step] for each in quotas))  # type: ignore[arg-type]
            chosen.append(self._choose(batch, seed, repeats))
        seat = np.concatenate(chosen)
        window, copy = (each.repeat(quotas.samples) for each in (quotas.window, quotas.copy))
        if not repeats:  # a quota beyond the roster's size is filled with other people
            copy = copy + (places_in_runs(quotas.samples) // len(self) << 40)
        generation = self._generation(window, seat)
        return Travellers(seat, copy, generation, *self._keys(seed, copy, seat, generation))

    def _generation(self, window: Ints, seat: Ints) -> Ints:
        return np.floor((window - self.joins.take(seat)) / self.cycle.take(seat)).astype(np.int64)

    def _keys(self, seed: int, copy: Ints, seat: Ints, generation: Ints) -> tuple[Keys, Keys]:
        key = combine(combine(seed, copy) + (seat + (generation << 32)).view(np.uint64))
        first = (copy == 0) & (generation == 0)
        return key, np.where(first, self.character.view(np.uint64)[seat], ~key)

    def _choose(self, quotas: Quotas, seed: int, repeats: bool) -> Ints:
        """Seats, quota after quota."""
        window, seats = quotas.window[:, None], np.arange(len(self))
        generation = self._generation(window, seats)
        since = window - self.joins - generation * self.cycle
        person, character = self._keys(seed, quotas.copy[:, None], seats, generation)
        weeks, pauses = (
            character + ((window + offset * length) / length).astype(np.int64).astype(np.uint64)
            for offset, length in ((0, WEEK), (self.rank, self.pause))
        )
        # The mean of an exponential number to a small power is near 1.
        level = (-np.log(uniform(weeks, 1))) ** self.burst.astype(np.float32)
        level[since < 1] = FIRST_DAY
        away = (since >= self.tenure) | ((uniform(pauses, 2) < self.paused) & (since >= 1))
        rate = self.rates.T[quotas.weekday] * level * np.array([1, UNLIKELY]).take(away)
        rate *= np.array([UNLIKELY**2, 1]).take(self.rank < quotas.seats[:, None])
        if repeats:
            # Systematic sampling, in which each gets their expected number of samples.
            totals, samples = np.cumsum(rate, axis=1), quotas.samples[:, None]
            offset = uniform(combine(seed, quotas.window, quotas.copy))[:, None]
            until = np.floor(totals / totals[:, -1:] * samples + (1 - offset)).astype(np.int64)
            return np.tile(seats, len(rate)).repeat(np.diff(until, prepend=0).ravel())
        row, place = np.arange(len(rate)).repeat(quotas.samples), places_in_runs(quotas.samples)
        # Each waits an exponential time, and the first to arrive travel.
        waits = -np.log(uniform(person + window.astype(np.uint64), 3)) / rate
        # With the seat in a wait's last bits, sorting does for `argsort` at a third of its cost.
        bits = (1 << len(seats).bit_length()) - 1
        in_order: Ints = np.sort(waits.view(np.int64) & ~bits | seats)
        return in_order[row, place % len(seats)] & bits
