"""Draw a batch of days side by side, one trip at a time."""

from typing import NamedTuple

import numpy as np

from tggan.model.core.arrays import Arrays, Ints
from tggan.model.core.hashing import Keys, normal, uniform
from tggan.model.marginals.binning import Binning, Known
from tggan.model.marginals.sampling.distributions import as_share
from tggan.model.marginals.sampling.places import Habits, Places
from tggan.model.marginals.sampling.schedule import Starts, TravelTimes
from tggan.model.marginals.trips import RECALLED, Codes, Trips, first_equal, next_free

STEP_KEY = np.uint64(0xD1B54A32D192ED03)
WEEKEND_PUNCTUALITY = 0.4  # of that on a working day
ON_TIME = 1 / 8  # of the window: a start this near to a usual time may be replaced by it
NONE = np.full(1, -1)


class Choices(NamedTuple):
    """What draws the parts of a trip."""

    binning: Binning
    starts: Starts
    places: Places
    times: TravelTimes | None


class Drawn(NamedTuple):
    """Each is (trips,)."""

    source: Ints
    target: Ints
    tick: Ints
    duration: Ints

    def take(self, which: Ints) -> "Drawn":
        return Drawn(*(each.take(which) for each in self))


class Walk:
    """The days come longest first, so that those still under way are a slice, and not a copy.

    `days` has their key, window, weekday, segment, planned and usual_length, and their people's
    habits. The last dimension of each array is the days.
    """

    def __init__(
        self, choices: Choices, days: Arrays, values: list[Codes], before: Drawn | None = None
    ) -> None:
        """`before` has the last trip of the day whose end each may start from."""
        self._choices, self._days, self._values, self._before = choices, days, values, before
        self._recalled: list[Ints] = []  # as in `trips.RECALLED`, less those that do not exist yet

    def first_ticks(self) -> Ints:
        return self._timed(0, self._days["key"]).tick

    def draw(self, lengths: Ints, into: Drawn, starts: Ints) -> Ints:
        """Writes each day's trips from its start on, up to its length, and gives their numbers.

        A day that runs out of time may write all that were planned, of which the rest are void.
        """
        lengths, ticks = lengths.copy(), self._choices.binning.ticks
        live = len(lengths)
        for place in range(lengths.max(initial=0)):
            going = lengths[:live] > place
            if not going.any():
                break
            live -= int(going[::-1].argmax())
            self._keep(live)
            keys = self._days["key"] + STEP_KEY * np.array([place], np.uint64)
            trips = self._timed(place, keys)
            if len(late := np.flatnonzero(trips.tick >= ticks)):
                lengths[late], trips.tick[late] = np.minimum(lengths[late], place), ticks - 1
            if place == 0:
                trips = self._situation(place, "planned", tick=trips.tick)
            self._place(trips, keys)
            at = starts[:live] + place
            for name, column in into._asdict().items():
                column[at] = getattr(trips, name)
        return lengths

    def _keep(self, count: int) -> None:
        self._days = {name: each[..., :count] for name, each in self._days.items()}
        self._values = [each[:count] for each in self._values]
        self._recalled = [each[:count] for each in self._recalled]

    def _situation(self, place: int, length: str, **known: Ints) -> Trips:
        days, rules = self._days, self._choices.binning.schema.durations
        return Trips(
            window=days["window"],
            weekday=days["weekday"],
            place=np.full(1, place),
            left=days[length] - (place + 1),
            values=self._values,
            duration=NONE,
            last_move=days["last_move"] if place else NONE,
            last_duration=days["last_duration"] if place else NONE,
            free=next_free(rules, days["last_tick"], days["last_duration"]) if place else NONE,
            **known,
        )

    def _timed(self, place: int, keys: Keys) -> Trips:
        days, binning = self._days, self._choices.binning
        trips = self._situation(place, "planned" if place else "usual_length")
        if place:
            tick = self._choices.starts.later(trips, uniform(keys, 6), keys, self._recalled[0])
        else:
            tick = self._first_start(trips, keys)
        trips.tick = self._punctual(trips, tick, keys) if "usual" in days else tick
        if place and binning.schema.min_gap:
            trips.tick = np.maximum(trips.tick, days["last_tick"] + 1)
        return trips

    def _first_start(self, trips: Trips, keys: Keys) -> Ints:
        days, before, (binning, starts, *_) = self._days, self._before, self._choices
        # Even on a loose day, early risers start early.
        regular = days["regular"]
        share = as_share(regular * days["early"] + np.sqrt(1 - regular**2) * normal(keys, 12))
        tick = starts.first(days["segment"], trips, share, keys, None)
        if before is None:
            return tick
        # A trip into this day has made room for the plain start, and for no other.
        parked = next_free(binning.schema.durations, before.tick, before.duration) <= binning.ticks
        there = starts.first(days["segment"], trips, share, keys, before.target)
        return np.where(parked, there, tick)

    def _punctual(self, trips: Trips, tick: Ints, keys: Keys) -> Ints:
        """A day's first start, or one after a long stay, may give way to a usual time."""
        days, (binning, starts, *_) = self._days, self._choices
        out, back = days["usual"]
        # What follows can only lower the chance, so the other days are left out from here on.
        luck = uniform(keys, 9)
        open_ = luck < days["punctual"]
        if trips.place[0] == 0:
            # Some ride only one way on a day.
            usual = out + ((trips.left == 0) & (uniform(keys, 7) < days["only_back"])) * (
                back - out
            )
        else:
            usual, close = back, np.abs(tick - back) < ON_TIME * binning.ticks
            open_ &= starts.is_long(tick - trips.free) & (close | (trips.left == 0))
        if not len(at := np.flatnonzero(open_)):
            return tick
        usual, weekday, noise = usual[at], trips.weekday[at], uniform(keys[at], 8)
        near = np.rint(usual + days["jitter"][at] * np.log(noise / (1 - noise))).astype(np.int64)
        chance = days["punctual"][at] * np.where(binning.rest_day(weekday), WEEKEND_PUNCTUALITY, 1)
        # As in a Metropolis step, a habit does not spill into times that others shun.
        chance *= np.minimum(starts.pull(weekday, near) / starts.pull(starts.workday, usual), 1)
        free = trips.free[at] if trips.place[0] else trips.free
        met = np.flatnonzero((near > free) & (near < binning.ticks) & (luck[at] < chance))
        tick[at[met]] = near[met]
        return tick

    def _place(self, trips: Trips, keys: Keys) -> None:
        days, recalled, (_, _, places, times) = self._days, self._recalled, self._choices
        outbound = trips.tick < days["midday"]
        if not recalled:  # however late it starts, a day of several trips starts from home
            outbound |= trips.left > 0
        commute = np.where(outbound, days["commute"], 1 / days["commute"])
        habits = Habits(
            days["places"], days["weights"], days["explore"], commute, days["loops"], days["chains"]
        )
        origins = [self._before.target] if self._before and not recalled else recalled
        known: Known = {}
        trips.source = places.sources(trips, origins, habits, keys, known)
        all_recalled = [*recalled, *[NONE] * (RECALLED - len(recalled))]
        trips.source_move = first_equal(trips.source, all_recalled)
        trips.target = places.targets(trips, recalled, habits, keys, known)
        if times is not None:
            trips.duration = times.draw(days["segment"], trips, days["pace"], days["steady"], keys)
        days["last_move"] = first_equal(trips.target, [trips.source, *all_recalled])
        days["last_tick"], days["last_duration"] = trips.tick, trips.duration
        # The oldest that is recalled is always the day's first source.
        self._recalled = [trips.target, trips.source, *recalled[:2], *recalled[2:][-1:]]
