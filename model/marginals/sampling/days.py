"""Draw whole days: how many trips each has, and then those trips in batches of days."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tggan.model.core.arrays import Arrays, Floats, Ints, places_in_runs, run_starts
from tggan.model.core.hashing import Keys, normal
from tggan.model.marginals.sampling.factors import Factors, Segments
from tggan.model.marginals.sampling.flows import Flows
from tggan.model.marginals.sampling.habits import NO_HABITS, People, habits_of
from tggan.model.marginals.sampling.places import Places
from tggan.model.marginals.sampling.schedule import Lengths, Starts, TravelTimes
from tggan.model.marginals.sampling.walk import Choices, Drawn, Walk
from tggan.model.marginals.trips import Codes, Trips

STRETCH = 8  # windows within which a vehicle stays where it was left
BATCH_DAYS = 30_000  # larger batches only fall out of the processor's cache


class Days(NamedTuple):
    """The days to draw. Each array is (days,)."""

    window: Ints
    like: Ints  # the window of the training period that it resembles
    key: Keys
    values: list[Codes]  # of the fixed attributes; the others' are -1
    busy: Floats  # shifts the score of its length
    person: Ints | None = None  # positions in `People`, if people last


class DaySampler:
    def __init__(self, factors: Factors, flows: Flows) -> None:
        binning, segments = factors.binning, Segments(factors.binning)
        self.binning, self._segments, self._lengths = binning, segments, Lengths(factors, segments)
        times = TravelTimes(factors, segments) if len(binning.typical) else None
        self._choices = Choices(binning, Starts(factors, segments), Places(factors, flows), times)
        self._carries = "overnight" in factors.tables

    def draw(self, days: Days, people: People | None, whole: bool) -> tuple[Ints, Trips]:
        """The lengths of the days, none of them 0, and their trips.

        Unless they are wanted `whole`, days on whose end no other depends get only a first trip.
        """
        plans, habits = self._plans(days, people)
        planned = plans["planned"] if whole or self._carries else np.ones_like(days.window)
        lengths, starts = planned.copy(), run_starts(planned)
        drawn = Drawn(*np.zeros((4, planned.sum()), np.int64))
        for some, before in self._batches(days, people, planned):
            last = None if before is None else drawn.take(starts[before] + lengths[before] - 1)
            walk = self._walk(plans, habits, days, some, last)
            lengths[some] = walk.draw(planned[some], drawn, starts[some])
        day = np.arange(len(lengths)).repeat(lengths)
        place = places_in_runs(lengths)
        if len(day) < len(drawn.tick):
            drawn = drawn.take(starts.take(day) + place)
        return lengths, Trips(
            place=place,
            left=(lengths - 1).take(day) - place,
            rules=self.binning.schema.durations,
            unit=day if days.person is None else days.person.take(day),
            values=[values.take(day) for values in days.values],
            **{name: plans[name].take(day) for name in ("window", "weekday", "planned")},
            **drawn._asdict(),
        )

    def first_ticks(self, days: Days, people: People) -> Ints:
        every = np.arange(len(days.window))
        return self._walk(*self._plans(days, people), days, every, None).first_ticks()

    def _plans(self, days: Days, people: People | None) -> tuple[Arrays, Arrays]:
        """What is settled before a day's first trip, and the habits of the people."""
        weekday = self.binning.schema.timeline.weekday_kind(days.window)
        segment, habits = self._segments.of(days.values, len(weekday)), dict(NO_HABITS)
        person = np.zeros(len(weekday), np.int64) if days.person is None else days.person
        if people is not None:
            segments = np.zeros(len(people.key), np.int64)
            segments[person] = segment
            habits = habits_of(people, segments, *self._choices[:3])
        intensity, variety = (habits.pop(name).take(person) for name in ("intensity", "variety"))
        score = intensity + variety * normal(days.key)
        # The first start must not depend on the date's volume, which the day before does not know.
        usual_length = planned = self._lengths.draw(segment, weekday, score)
        if ((shifted := score + days.busy.astype(np.float32)) != score).any():
            planned = self._lengths.draw(segment, weekday, shifted)
        plans = {"key": days.key, "window": days.like, "weekday": weekday, "segment": segment}
        return plans | {"person": person, "usual_length": usual_length, "planned": planned}, habits

    def _walk(
        self, plans: Arrays, habits: Arrays, days: Days, some: Ints, before: Drawn | None
    ) -> Walk:
        own = {name: each.take(some) for name, each in plans.items()}
        own |= {name: each.take(own["person"], axis=-1) for name, each in habits.items()}
        return Walk(self._choices, own, [values.take(some) for values in days.values], before)

    def _batches(
        self, days: Days, people: People | None, planned: Ints
    ) -> Iterator[tuple[Ints, Ints | None]]:
        """Days of like lengths, the longest first, and for each the day that it follows."""
        for some, before in self._passes(days, people):
            order = np.argsort(-planned[some].astype(np.int16), kind="stable")
            for batch in np.array_split(order, len(order) // BATCH_DAYS + 1):
                yield some[batch], None if before is None else before[batch]

    def _passes(self, days: Days, people: People | None) -> list[tuple[Ints, Ints | None]]:
        """The days to draw together, and for each, the day whose end it may start from."""
        if not self._carries or people is None or days.person is None:
            return [(np.arange(len(days.window)), None)]
        order = np.lexsort((days.window, days.person))
        stretch = (days.window + (people.key % STRETCH).astype(np.int64)[days.person]) // STRETCH
        firsts = np.flatnonzero(
            np.diff(days.person[order], prepend=-1) | np.diff(stretch[order], prepend=0)
        )
        turn = places_in_runs(np.diff(firsts, append=len(order))) % STRETCH
        turns = (np.flatnonzero(turn == each) for each in range(turn.max(initial=0) + 1))
        return [(order[at], order[at - 1] if number else None) for number, at in enumerate(turns)]
