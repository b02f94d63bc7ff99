"""Draw whole days side by side, one trip at a time."""

from typing import NamedTuple

import numpy as np

from tggan.model.core.arrays import Arrays, Floats, Ints, places_in_runs, run_starts
from tggan.model.core.hashing import Keys, normal, uniform
from tggan.model.marginals.sampling.distributions import Reals, as_share
from tggan.model.marginals.sampling.factors import Factors, Segments
from tggan.model.marginals.sampling.flows import Flows
from tggan.model.marginals.sampling.places import OWN_PLACES, Habits, Places
from tggan.model.marginals.sampling.schedule import Lengths, Starts, TravelTimes
from tggan.model.marginals.trips import RECALLED, TARGET_MOVES, Codes, Trips, first_equal, next_free

STRETCH = 8  # windows within which a vehicle stays where it was left
STEP_KEY = np.uint64(0xD1B54A32D192ED03)
WEEKEND_PUNCTUALITY = 0.4  # of that on a working day
ON_TIME = 1 / 8  # of the window: a start this near to a usual time may be replaced by it


class Days(NamedTuple):
    """The days to draw. Each array is (days,)."""

    window: Ints
    like: Ints  # the window of the training period that it resembles
    key: Keys
    values: list[Codes]  # of the fixed attributes; the others' are -1
    busy: Floats  # shifts the score of its length
    person: Ints | None = None  # positions in `People`, if people last


class People(NamedTuple):
    key: Keys
    habits: Arrays


class DaySampler:
    def __init__(self, factors: Factors, flows: Flows) -> None:
        self.binning, self._segments = factors.binning, Segments(factors.binning)
        self._lengths = Lengths(factors, self._segments)
        self._starts = Starts(factors, self._segments)
        self._times = TravelTimes(factors, self._segments) if len(self.binning.typical) else None
        self._places, self._carries = Places(factors, flows), "overnight" in factors.tables

    def places(self, people: People) -> Codes:
        habits = people.habits
        return self._places.own(habits["district"], habits["home"], people.key)

    def draw(self, days: Days, people: People | None = None) -> tuple[Ints, Trips]:
        """The lengths of the days, none of them 0, and their trips."""
        walk = _Walk(self, days, people)
        for some, before in self._passes(days, people):
            walk.draw(some, before)
        return walk.finished()

    def first_ticks(self, days: Days, people: People) -> Ints:
        return _Walk(self, days, people)._timed(np.arange(len(days.window)), 0, days.key, None).tick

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


class _Walk:
    """The state of the days while they are drawn."""

    def __init__(self, sampler: DaySampler, days: Days, people: People | None) -> None:
        self.sampler, self.days, binning = sampler, days, sampler.binning
        count = len(days.window)
        self.weekday = binning.schema.timeline.weekday_kind(days.window)
        self.workday = np.array([binning.rest_day(np.arange(7)).argmin()])
        self.segment = sampler._segments.of(days.values, count)
        self.person = np.zeros(count, np.int64) if days.person is None else days.person
        self.habits = _NO_HABITS if people is None else self._personal(people)
        score = self.habit("intensity") + self.habit("variety") * normal(days.key)
        # The first start must not depend on the date's volume, which the day before does not know.
        self.usual_length, self.planned = (
            sampler._lengths.draw(self.segment, self.weekday, each)
            for each in (score, score + days.busy)
        )
        self.lengths, self.starts = self.planned.copy(), run_starts(self.planned)
        self.source, self.target, self.tick, self.move = np.zeros((4, self.planned.sum()), np.int64)
        self.duration = np.full(len(self.tick), -1)

    def habit(self, name: str, days: Ints | slice = slice(None)) -> Reals:
        return self.habits[name].take(self.person[days], axis=-1)

    def draw(self, live: Ints, before: Ints | None) -> None:
        for place in range(self.planned[live].max(initial=0)):
            live = live[self.lengths[live] > place]
            keys = self.days.key[live] + STEP_KEY * np.array([place], np.uint64)
            trips = self._timed(live, place, keys, before)
            if (late := trips.tick >= self.sampler.binning.ticks).any():
                self.lengths[live[late]] = place
                live, keys = live[~late], keys[~late]
                trips.tick = trips.tick[~late]
            if place == 0 or late.any():
                trips = self._situation(live, place, tick=trips.tick)
            if len(live):
                self._place(live, trips, keys, before)

    def finished(self) -> tuple[Ints, Trips]:
        kept = places_in_runs(self.planned) < self.lengths.repeat(self.planned)
        day = np.arange(len(self.lengths)).repeat(self.lengths)
        return self.lengths, Trips.of(
            self.lengths,
            rules=self.sampler.binning.schema.durations,
            unit=day if self.days.person is None else self.person[day],
            window=self.days.like[day],
            weekday=self.weekday[day],
            planned=self.planned[day],
            values=[values[day] for values in self.days.values],
            **{
                name: getattr(self, name)[kept] for name in ("source", "target", "tick", "duration")
            },
        )

    def _situation(self, live: Ints, place: int, **known: Ints) -> Trips:
        last, none = self.starts[live] + place - 1, np.full(1, -1)
        trips = Trips(
            window=self.days.like[live],
            weekday=self.weekday[live],
            place=np.full(1, place),
            left=(self.planned if place or known else self.usual_length)[live] - place - 1,
            values=[values[live] for values in self.days.values],
            last_move=self.move[last] if place else none,
            last_duration=self.duration[last] if place else none,
            free=none,
            **known,
        )
        if place:
            schema = self.sampler.binning.schema
            trips.free = next_free(schema.durations, self.tick[last], trips.last_duration)
        return trips

    def _timed(self, live: Ints, place: int, keys: Keys, before: Ints | None) -> Trips:
        starts, binning = self.sampler._starts, self.sampler.binning
        trips, share = self._situation(live, place), uniform(keys, 6)
        if place == 0:
            # Even on a loose day, early risers start early.
            regular, early = self.habit("regular", live), self.habit("early", live)
            share = as_share(regular * early + np.sqrt(1 - regular**2) * normal(keys, 12))
            tick = starts.first(self.segment[live], trips, share, keys, None)
            if before is not None:
                # A trip into this day has made room for the plain start, and for no other.
                last, rules = (
                    self.starts[before] + self.lengths[before] - 1,
                    binning.schema.durations,
                )
                parked = next_free(rules, self.tick[last], self.duration[last]) <= binning.ticks
                there = starts.first(self.segment[live], trips, share, keys, self.target[last])
                tick = np.where(parked, there, tick)
        else:
            tick = starts.later(trips, share, keys, self.target[self.starts[live] + place - 1])
        trips.tick = tick if self.habits is _NO_HABITS else self._punctual(live, trips, tick, keys)
        if place and binning.schema.min_gap:
            trips.tick = np.maximum(trips.tick, self.tick[self.starts[live] + place - 1] + 1)
        return trips

    def _punctual(self, live: Ints, trips: Trips, tick: Ints, keys: Keys) -> Ints:
        """A day's first start, or one after a long stay, may give way to a usual time."""
        binning, (out, back) = self.sampler.binning, self.habit("usual", live)
        chance = self.habit("punctual", live)
        chance = chance * np.where(binning.rest_day(trips.weekday), WEEKEND_PUNCTUALITY, 1)
        if trips.place[0] == 0:
            # Some ride only one way on a day.
            usual = np.where((trips.left == 0) & (uniform(keys, 7) < 0.3), back, out)
            open_ = np.ones(len(live), bool)
        else:
            usual = back
            close = np.abs(tick - back) < ON_TIME * binning.ticks
            open_ = self.sampler._starts.is_long(tick - trips.free) & (close | (trips.left == 0))
        noise, pull = uniform(keys, 8), self.sampler._starts.pull
        near = np.rint(usual + self.habit("jitter", live) * np.log(noise / (1 - noise)))
        near = near.astype(np.int64)
        # As in a Metropolis step, a habit does not spill into times that others shun.
        chance = chance * np.minimum(pull(trips.weekday, near) / pull(self.workday, usual), 1)
        open_ &= (near > trips.free) & (near < binning.ticks) & (uniform(keys, 9) < chance)
        return np.where(open_, near, tick)

    def _place(self, live: Ints, trips: Trips, keys: Keys, before: Ints | None) -> None:
        place, sampler = int(trips.place[0]), self.sampler
        at = self.starts[live] + place
        recalled = np.full((RECALLED if place else 0, len(live)), -1)
        for back in range(1, min(place, 2) + 1):
            recalled[2 * back - 2 : 2 * back] = self.target[at - back], self.source[at - back]
        if place:
            recalled[-1] = self.source[at - place]
        commute = self.habit("commute", live)
        habits = Habits(
            self.habit("places", live),
            self.habit("weights", live),
            self.habit("explore", live),
            np.where(trips.tick < self.habit("midday", live), commute, 1 / commute),
            self.habit("loops", live),
            self.habit("chains", live),
        )
        origins = recalled
        if place == 0 and before is not None:
            origins = self.target[self.starts[before] + self.lengths[before] - 1][None]
        trips.source = sampler._places.sources(trips, origins, habits, keys)
        known = [*recalled] or [np.full(1, -1)] * RECALLED
        trips.source_move = first_equal(trips.source, known)
        trips.target = sampler._places.targets(trips, recalled, habits, keys)
        self.move[at] = first_equal(trips.target, [trips.source, *known])
        self.source[at], self.target[at], self.tick[at] = trips.source, trips.target, trips.tick
        if sampler._times is not None:
            pace, steady = (self.habit(name, live) for name in ("pace", "steady"))
            self.duration[at] = sampler._times.draw(self.segment[live], trips, pace, steady, keys)

    def _personal(self, people: People) -> Arrays:
        """The habits, and what follows from them."""
        habits, sampler, binning = dict(people.habits), self.sampler, self.sampler.binning
        segment = np.zeros(len(people.key), np.int64)
        segment[self.person] = self.segment
        workday, one = self.workday, np.ones(1, np.int64)
        out = sampler._starts.first(
            segment,
            Trips(weekday=workday, length=2 * one),
            as_share(habits["early"]),
            people.key,
            None,
        )
        at_work = Trips(
            weekday=workday,
            free=out,
            left=0 * one,
            last_move=(TARGET_MOVES - 1) * one,
            last_duration=binning.lasted_cuts[1] * one,
        )
        back = sampler._starts.later(at_work, habits["back"], people.key, None)
        weights = (
            np.arange(1, OWN_PLACES + 1, dtype=np.float32)[:, None].clip(2) ** -habits["focus"]
        )
        weights[0] *= habits["homely"]
        return habits | {
            "usual": np.stack([out, back]),
            "midday": (out + back) // 2,
            "jitter": habits["jitter"] * binning.ticks,
            "places": sampler.places(people),
            "weights": (weights * (1 - habits["explore"]) / weights.sum(0)).astype(np.float32),
        }


_NO_HABITS: Arrays = {
    **dict.fromkeys(
        ("intensity", "pace", "steady", "regular", "early", "midday"), np.zeros(1, np.float32)
    ),
    **dict.fromkeys(("variety", "explore", "commute", "loops", "chains"), np.ones(1, np.float32)),
    **dict.fromkeys(("places", "weights"), np.zeros((0, 1), np.int32)),
}
