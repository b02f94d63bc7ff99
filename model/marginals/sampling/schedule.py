"""Draw how many trips a day has, when each starts and how long it lasts."""

import numpy as np

from tggan.model.core.arrays import Ints
from tggan.model.core.hashing import Keys, normal, uniform
from tggan.model.marginals.binning import LENGTH_CUTS, LONGEST, PHASES
from tggan.model.marginals.sampling.distributions import Distributions, Reals, as_share, within
from tggan.model.marginals.sampling.factors import (
    CLOCK,
    DURATION,
    LENGTH,
    STAY,
    Factors,
    Segments,
    along,
)
from tggan.model.marginals.sampling.tilting import Tilt, by_part
from tggan.model.marginals.trips import LOOP, TARGET_MOVES, Codes, Trips

QUARTERS, HALF_HOURS = 96, 48
SHORT_STAYS = 13  # bins, up to two hours of a day; a longer stay is drawn by when it ends
TYPICAL_STEP = 0.03  # in logs: pairs whose typical durations are this near share a distribution
# One value from each class of the axes "size", "came" and "ahead".
SIZES, MOVES, AHEAD = [1, 2, 3, 4, 8], [LOOP, LOOP + 1, TARGET_MOVES - 1], [0, 1, 2, 4, 12]


class Lengths:
    def __init__(self, factors: Factors, segments: Segments) -> None:
        lengths = np.arange(1, LONGEST + 1)
        bins = np.searchsorted(LENGTH_CUTS, lengths, side="right") - 1
        # The tables count trips, of which a long day has many. Within a bin, shorter is likelier.
        base = lengths**-2.0 / np.bincount(bins, 1 / lengths)[bins]
        segment, weekday, length = along(np.arange(len(segments)), np.arange(7), lengths)
        choices = Trips(weekday=weekday, length=length, values=segments.values(3))
        tables = factors.ending_in(*LENGTH)
        weights = base * factors.weights(tables, choices) if tables else lengths == 1
        self._lengths = Distributions(weights + 0 * (segment + weekday))

    def draw(self, segment: Codes, weekday: Codes, score: Reals) -> Ints:
        """`score` is standard normal."""
        return 1 + self._lengths.draw(self._lengths.row(segment, weekday), as_share(score))


class Starts:
    def __init__(self, factors: Factors, segments: Segments) -> None:
        binning = factors.binning
        turns = factors.tables.get("turn source", np.ones((2 * PHASES, 1)))
        demand = factors.tables["part source"] * turns.reshape(2, PHASES, -1)[:, binning.phase]
        self._binning, self.workday = binning, np.array([binning.rest_day(np.arange(7)).argmin()])
        cuts = self._quarters = binning.clock_cuts(QUARTERS)
        middles, widths = _middles(cuts).clip(max=binning.ticks - 1), np.diff(cuts)
        clock, nobody = factors.ending_in(*CLOCK), [np.full(1, -1)] * len(binning.schema.attributes)

        segment, weekday, length, tick = along(
            np.arange(len(segments)), np.arange(7), SIZES, middles
        )
        first = Trips(
            weekday=weekday,
            place=np.zeros(1),
            left=length - 1,
            tick=tick,
            values=segments.values(4),
        )
        weights = factors.weights(clock, first) * widths.astype(np.float32)
        weights = weights + 0 * (segment + weekday + length)
        self._first = Distributions(weights)
        self._first_demand = by_part(binning, demand[0], weights, weekday, tick)

        weekday, tick = along(np.arange(7), middles)
        anyone = Trips(
            weekday=weekday, tick=tick, place=np.ones(1), left=np.full(1, -1), values=nobody
        )
        self._by_clock = factors.weights(clock, anyone) + 0 * (weekday + tick) + 1e-30

        # The choices are the short stays, the quarters of an hour, and running out of time.
        stays = binning.stay_cuts
        frees = _middles(binning.clock_cuts(HALF_HOURS)).clip(max=binning.ticks - 1)
        self._lows = np.r_[stays[:SHORT_STAYS], cuts]
        self._widths = np.r_[np.diff(stays)[:SHORT_STAYS], widths, 0]
        weekday, free, move, lasted, left, _ = along(
            np.arange(7), frees, MOVES, binning.lasted_cuts, AHEAD, [0]
        )
        short = _middles(stays)[:SHORT_STAYS] + 0 * free
        stay = np.concatenate([short, middles - free], axis=-1)
        bins = (np.searchsorted(stays, stay, side="right") - 1).clip(0, len(stays) - 2)
        base = self._widths[:-1] / np.diff(stays)[bins].clip(1)
        base[..., SHORT_STAYS:] *= stay[..., SHORT_STAYS:] >= stays[SHORT_STAYS]
        later = Trips(
            weekday=weekday,
            place=np.ones(1),
            length=np.ones(1),
            left=left,
            free=free,
            stay=stay,
            tick=(free + stay).clip(0, binning.ticks - 1),
            last_move=move,
            last_duration=lasted,
            values=nobody,
        )
        by_clock = (base * (free + stay < binning.ticks)).astype(np.float32)
        by_clock = by_clock * factors.weights(clock, later) + 0 * weekday.astype(np.float32)
        by_stay = factors.weights(factors.ending_in(*STAY), later)
        weights = by_clock * (by_stay + 0 * (move + lasted + left).astype(np.float32))
        self._later = Distributions(np.pad(weights, [(0, 0)] * 5 + [(0, 1)]))
        self._later_demand = by_part(binning, demand[1], weights, weekday, later.tick)
        self._turnover = None
        if (waits := factors.tables.get("freed parked wait")) is not None:
            pulls = waits.reshape(-1, waits.shape[-1]).T
            self._turnover = Tilt(weights, binning.cells("wait", later), pulls)

    def first(
        self, segment: Codes, trips: Trips, share: Reals, keys: Keys, at: Ints | None
    ) -> Ints:
        """`at` is the node where each waits, if that is known."""
        size = self._binning.codes("size", trips)
        row = self._first.row(segment, trips.weekday, size)
        if at is not None:
            share = self._first_demand.share(row, self._demand_key(trips, at), share)
        return within(self._quarters, self._first.draw(row, share), uniform(keys, 1))

    def later(self, trips: Trips, share: Reals, keys: Keys, at: Ints | None) -> Ints:
        """A tick beyond the window ends the day. With no node to wait `at`, the stay is long."""
        binning = self._binning
        codes = (np.maximum(binning.codes(name, trips), 0) for name in ("came", "lasted", "ahead"))
        half_hour = np.minimum(trips.free * HALF_HOURS // binning.ticks, HALF_HOURS - 1)
        row = self._later.row(trips.weekday, half_hour, *codes)
        if at is None:
            share = 1 - (1 - share) * (1 - self._later.below(row, SHORT_STAYS))
        else:
            if self._turnover:
                freed = binning.codes("freed", trips).astype(np.int64)
                share = self._turnover.share(row, freed * binning.nodes + at, share)
            share = self._later_demand.share(row, self._demand_key(trips, at), share)
        choice = self._later.draw(row, share)
        widths = self._widths.take(choice)
        tick = self._lows.take(choice) + (uniform(keys, 1) * widths).astype(np.int64)
        return np.asarray(
            np.where(choice < SHORT_STAYS, trips.free + tick, np.maximum(tick, trips.free + 1))
        )

    def pull(self, weekday: Codes, tick: Ints) -> Reals:
        """The factor that this time of day has for all trips."""
        quarter = np.minimum(np.maximum(tick, 0) * QUARTERS // self._binning.ticks, QUARTERS - 1)
        return np.asarray(self._by_clock.take(weekday * QUARTERS + quarter))

    def _demand_key(self, trips: Trips, node: Ints) -> Ints:
        return self._binning.rest_day(trips.weekday).astype(np.int64) * self._binning.nodes + node

    def is_long(self, stay: Ints) -> Codes:
        return np.asarray(stay >= max(self._binning.stay_cuts[SHORT_STAYS], 1))


class TravelTimes:
    def __init__(self, factors: Factors, segments: Segments) -> None:
        binning = self._binning = factors.binning
        rules, cuts = binning.schema.durations, binning.duration_cuts
        known = np.r_[binning.typical.ravel(), binning.listed_typical]
        self._least = known.min()
        # The last row is for loops.
        typical = self._least + TYPICAL_STEP * np.arange(np.ptp(known) / TYPICAL_STEP + 2)
        segment, rest_day, typical, duration = along(
            np.arange(len(segments)), [0, 1], typical, _middles(cuts)
        )
        loop = (typical == typical.max()).view(np.int8)
        weekday = np.array([np.argmin(binning.rest_day(np.arange(7))), *binning.rest_days, 0])
        choices = Trips(
            weekday=weekday[rest_day],
            typical=typical,
            duration=duration,
            loop=loop,
            values=segments.values(4),
        )
        tables = factors.ending_in(*DURATION)
        width = np.diff(np.log(cuts + 0.1)) * (cuts[:-1] >= (rules.shortest if rules else 0))
        # A table's factor is for its whole bin, so it is spread over the choices in that bin.
        slowness = binning.cells("slowness", choices)[0, 0]
        bins = np.where(loop[0, 0], binning.cells("duration", choices)[0, 0], slowness)
        cell = np.arange(len(bins))[:, None] * (bins.max() + 1) + bins
        base = width / np.bincount(cell.ravel(), (width + 0 * cell).ravel())[cell].clip(1e-9)
        weights = base.astype(np.float32) * factors.weights(tables, choices)
        weights = weights + 0 * (segment + rest_day).astype(np.float32)
        self._durations = Distributions(weights)
        # The last key is for loops, whose durations are not tilted.
        self._tilts = {
            table.split()[0]: Tilt(
                weights,
                binning.cells("lateness", choices),
                np.pad(factors.tables[table].T, ((0, 0), (0, 1)), constant_values=1),
            )
            for table in factors.ending_in("lateness")
        }

    def draw(self, segment: Codes, trips: Trips, pace: Reals, steady: Reals, keys: Keys) -> Ints:
        """`pace` is the person's standard score, and `steady` its correlation with a trip's."""
        binning, rows = self._binning, self._durations.shape[-1]
        typical = (binning.typical_of(trips.source, trips.target) - self._least) / TYPICAL_STEP
        kind = np.where(trips.loop, rows - 1, (typical + 0.5).astype(np.int64))
        row = self._durations.row(segment, binning.rest_day(trips.weekday), kind)
        score = steady * pace + np.sqrt(1 - steady**2) * normal(keys, 2)
        share = as_share(score)
        for axis, tilt in self._tilts.items():
            share = tilt.share(row, np.where(trips.loop, -1, binning.cells(axis, trips)), share)
        chosen = self._durations.draw(row, share)
        return within(binning.duration_cuts, chosen, uniform(keys, 3))


def _middles(cuts: Ints) -> Ints:
    return np.asarray(np.maximum((cuts[:-1] + cuts[1:] - 1) // 2, cuts[:-1]))
