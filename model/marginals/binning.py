"""How trips fall into the cells of a table.

A table's name lists its axes, such as "rest_day hour". It counts the trips that have a code on each
of them. Stored measurements rely on these definitions, so changing one needs a new format.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tggan.model.core.arrays import Floats, Ints, Mask, sum_by_cell
from tggan.model.core.schema import Schema
from tggan.model.marginals.trips import LOOP, SOURCE_MOVES, TARGET_MOVES, Codes, Trips

Known = dict[str, Codes]  # some trips' codes on the axes that they have been counted on

# Comparing with each cut is faster than searching, unless they are many or the values few.
FEW_CUTS, FEW_VALUES = 30, 500
PHASE_HOURS = [0, 10, 12, 16]
PHASES = len(PHASE_HOURS) + 1
TAILS = ("tail", "far_tail")  # the axes, and the tables, of rare long trips
LONGEST = 1024  # trips in a sample
LENGTH_CUTS = np.array([1, 2, 3, 4, 5, 7, 10, 15, 24, 40, 64, 128, 256, 512, LONGEST + 1])
# As shares of the window. In a day: 1, 2, 4, 7, 10, 15, 20, 30, 45, 60 and 90 minutes, then hours.
STAY_SHARES = np.r_[
    np.array([1, 2, 4, 7, 10, 15, 20, 30, 45, 60, 90]) / 1440,
    np.array([2, 3, 4, 5, 6, 7, 8, 9, 10, 11.5, 14, 24]) / 24,
]
STAYS = len(STAY_SHARES) + 1
WAIT_CUTS = [5, 10, 14, 17]  # bins of stays: 7 and 45 minutes, 3 and 6 hours
# Durations are cut in twelfths of an octave from half an hour of a day. That puts the usual limits
# of a fare, 15, 20, 30, 45 and 60 minutes, on a cut.
HALF_HOUR, STEPS = 1 / 48, np.arange(-132, 85)
ROUGH_STEPS = np.array([-84, -60, -40, -24, -12, 0, 12, 24])  # from 15 seconds to 2 hours
# The logarithm of a duration over its pair's typical one.
SLOWNESS_CUTS = np.array(
    [
        -3,
        -2,
        -1.3,
        -0.8,
        -0.5,
        -0.33,
        -0.2,
        -0.1,
        0,
        0.1,
        0.2,
        0.33,
        0.5,
        0.7,
        1,
        1.3,
        1.7,
        2.2,
        3,
        4,
    ]
)
LATENESS_BINS = [0, 6, 8, 10, 12, 15]  # of slowness


def _none() -> Any:
    return np.zeros(0, np.int64)


@dataclass(frozen=True)
class Binning:
    """The survey fills this in as it goes, from public settings and earlier tables."""

    schema: Schema  # with no volumes
    windows: Ints  # those that may have trips, ascending
    period: Ints = field(
        default_factory=_none
    )  # of each window: a stretch in which nodes keep their volumes
    rest_days: Ints = field(default_factory=_none)  # the weekdays that have their own rhythm
    part: Ints = field(
        default_factory=_none
    )  # (2, 24) the part of the week, by kind of day and hour
    zone: Ints = field(
        default_factory=_none
    )  # of each node; flows between zones are held as a matrix
    district: Ints = field(default_factory=_none)  # of each zone
    distance: Ints = field(default_factory=_none)  # (zones, zones) a class
    listed: Ints = field(
        default_factory=_none
    )  # source * nodes + target, of the pairs that are counted one by one
    typical: Floats = field(
        default_factory=_none
    )  # (zones, zones) the logarithm of the usual duration
    listed_typical: Floats = field(default_factory=_none)
    duration_classes: Ints = field(default_factory=_none)  # cuts that share the trips evenly
    tail: Ints = field(default_factory=_none)  # cuts among the longest durations
    far_tail: Ints = field(default_factory=_none)
    classes: Ints = field(default_factory=_none)  # (attributes, values) values that are drawn alike
    groups: Ints = field(default_factory=_none)  # (attributes, values) a few unions of classes
    levels: Ints = field(default_factory=_none)  # cuts in a person's number of trips

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {each.name: getattr(self, each.name) for each in fields(self)[1:]}

    @cached_property
    def digest(self) -> str:
        """Of the whole numbers, by which two processes know that they count in the same cells."""
        whole = (each for each in self.arrays().values() if each.dtype.kind != "f")
        return f"{zlib.crc32(b''.join(each.tobytes() for each in whole)):08x}"

    @property
    def ticks(self) -> int:
        return self.schema.timeline.ticks

    @property
    def nodes(self) -> int:
        return len(self.schema.nodes.names)

    @cached_property
    def zones(self) -> int:
        return _count(self.zone)

    @cached_property
    def districts(self) -> int:
        return _count(self.district)

    @cached_property
    def stay_cuts(self) -> Ints:
        """No stay at all has a bin of its own. On a coarse grid, some bins are empty."""
        return np.array([0, 1, *np.ceil(STAY_SHARES * self.ticks)], np.int64)

    @cached_property
    def duration_cuts(self) -> Ints:
        """In parts of a tick. No bin is empty."""
        return self._on_steps(STEPS)

    @cached_property
    def coarse_duration_cuts(self) -> Ints:
        return self._on_steps(STEPS[:-1:4])

    @cached_property
    def rough_duration_cuts(self) -> Ints:
        return np.delete(self._on_steps(ROUGH_STEPS), 1)

    @cached_property
    def morning(self) -> Mask:
        """Of each part of the week: whether it is before noon on a working day."""
        return np.isin(np.arange(_count(self.part)), self.part[0, :12])

    @cached_property
    def phase(self) -> Ints:
        """Of each part: one of four times of a working day, or else a rest day."""
        phase = np.full(_count(self.part), PHASES - 1)
        first_hours = np.unique(self.part[0], return_index=True)
        phase[first_hours[0]] = _bin(first_hours[1], PHASE_HOURS)
        return phase

    def balance(self, trips: Trips) -> tuple[Ints, Floats]:
        """Cells and values, each (4, trips), of arrivals less departures: mornings, and always."""
        ends, early = (
            np.stack([trips.source, trips.target]),
            self.morning[self.cells("part", trips)],
        )
        cells = np.vstack([np.where(early, ends, -1), ends + self.nodes])
        return cells, np.broadcast_to(np.array([[-1.0], [1], [-1], [1]]), cells.shape)

    def clock_cuts(self, bins: int) -> Ints:
        return -(-np.arange(bins + 1) * self.ticks // bins)

    def rest_day(self, weekday: Codes) -> Codes:
        return np.asarray(self._rests.take(weekday))

    def typical_of(self, source: Codes, target: Codes) -> Floats:
        typical: Floats = self.typical[self.zone[source], self.zone[target]]
        if len(self.listed_typical):
            listed = self._listed(source, target)
            typical = np.where(listed < 0, typical, self.listed_typical[listed])
        return typical

    def shape(self, table: str) -> tuple[int, ...]:
        return tuple(self.axis(name)[0] for name in table.split())

    def codes(self, axis: str, trips: Trips, known: Known | None = None) -> Codes:
        """`known` keeps them, for the next table of the same trips."""
        known = {} if known is None else known
        if axis not in known:
            known[axis] = self.axis(axis)[1](trips)
        return known[axis]

    def cells(self, table: str, trips: Trips, known: Known | None = None) -> Ints:
        """Each trip's position in the flattened table, or -1 where it is not counted."""
        cell, left_out = np.zeros(1, np.int64), None
        for name in table.split():
            codes = self.codes(name, trips, known)
            cell = cell * self.axis(name)[0] + codes
            if codes.min(initial=0) < 0:
                left_out = codes < 0 if left_out is None else left_out | (codes < 0)
        return cell if left_out is None else cell | -left_out.view(np.int8)

    def count(
        self,
        table: str,
        trips: Trips,
        weights: Floats | None = None,
        known: Known | None = None,
    ) -> Floats:
        return sum_by_cell(self.cells(table, trips, known), weights, self.shape(table))

    def delays(self, trips: Trips, limit: float) -> Floats:
        """How much longer than typical each trip lasts, in logs, as a share of `limit`."""
        # On a grid, so that their sums are exact in any order.
        delays = np.rint((self._excess(trips) / limit).clip(-1, 1) * 1024) / 1024
        return np.where((trips.duration < 0) | (trips.loop == 1), 0, delays)

    def axis(self, name: str) -> tuple[int, Callable[[Trips], Codes]]:
        """An axis's size, and what gives the trips' codes on it."""
        kind, _, attribute = name.partition(":")
        if attribute:
            return self._attribute_axis(kind, int(attribute))
        return self._axes[name]

    @cached_property
    def _axes(self) -> dict[str, tuple[int, Callable[[Trips], Codes]]]:
        return self._time_axes | self._sample_axes | self._node_axes | self._duration_axes

    @cached_property
    def _rests(self) -> Codes:
        return np.isin(np.arange(7), self.rest_days).view(np.int8)

    @cached_property
    def _time_axes(self) -> dict[str, tuple[int, Callable[[Trips], Codes]]]:
        def clock(bins: int) -> Callable[[Trips], Codes]:
            return lambda t: t.tick * bins // self.ticks

        def date(trips: Trips) -> Ints:
            return _position(self.windows, trips.window)

        def stay(trips: Trips) -> Codes:
            return _bin(trips.stay, self.stay_cuts[:-1])

        def part(trips: Trips) -> Codes:
            return np.asarray(self.part.take(self.rest_day(trips.weekday) * 24 + clock(24)(trips)))

        periods, wait_cuts = np.r_[self.period, -1], self.stay_cuts[[0, *WAIT_CUTS]]
        return {
            "date": (len(self.windows), date),
            "period": (_count(self.period), lambda t: periods.take(date(t))),
            "weekday": (7, lambda t: t.weekday),
            "rest_day": (2, lambda t: self.rest_day(t.weekday)),
            "part": (_count(self.part), part),
            "phase": (PHASES, lambda t: self.phase[part(t)]),
            "turn": (2 * PHASES, lambda t: self.phase[part(t)] + PHASES * (t.place > 0)),
            "third": (3, lambda t: _bin(clock(24)(t), [0, 11, 16])),
            "daytime": (8, clock(8)),
            "hour": (24, clock(24)),
            "half": (2, lambda t: clock(48)(t) & 1),
            "quarter": (96, clock(96)),
            "free": (8, lambda t: (t.free * 8 // self.ticks).clip(-1, 7)),
            "freed": (4, lambda t: _bin(t.free * 24 // self.ticks, [0, 9, 12, 16])),
            "stay": (STAYS, stay),
            "span": ((STAYS + 1) // 2, lambda t: stay(t) // 2),
            "wait": (len(WAIT_CUTS) + 1, lambda t: _bin(t.stay, wait_cuts)),
        }

    @cached_property
    def _sample_axes(self) -> dict[str, tuple[int, Callable[[Trips], Codes]]]:
        def left_from(trips: Trips) -> Codes:
            """The last target, another recalled node, a fresh one, or the sample's start."""
            return np.where(trips.place == 0, 3, _bin(trips.source_move, [0, 1, SOURCE_MOVES - 1]))

        return {
            "first": (1, lambda t: -(t.place != 0).view(np.int8)),
            "later": (1, lambda t: -(t.place == 0).view(np.int8)),
            "last": (2, lambda t: (t.left == 0).view(np.int8)),
            "stage": (3, lambda t: np.minimum(t.place, 2)),
            "step": (6, lambda t: t.place.clip(max=5)),
            "ahead": (5, lambda t: _bin(t.left, [0, 1, 2, 4, 12])),
            "size": (5, lambda t: _bin(t.planned, [1, 2, 3, 4, 8])),
            "length": (len(LENGTH_CUTS) - 1, lambda t: _bin(t.counted_length, LENGTH_CUTS[:-1])),
            "trips": (40, lambda t: t.counted_length.clip(max=40) - 1),
            # Whether the last trip was a loop, went to a recalled node, or went to a fresh one.
            "came": (3, lambda t: _bin(t.last_move, [LOOP, LOOP + 1, TARGET_MOVES - 1])),
            "left_from": (4, left_from),
            "source_move": (SOURCE_MOVES, lambda t: t.source_move),
            "target_move": (TARGET_MOVES, lambda t: t.target_move),
            "overnight": (3, lambda t: t.overnight),
        }

    @cached_property
    def _node_axes(self) -> dict[str, tuple[int, Callable[[Trips], Codes]]]:
        zone, zones = self.zone, self.zones

        def moving(codes: Callable[[Codes, Codes], Codes]) -> Callable[[Trips], Codes]:
            return lambda t: np.where(t.loop, -1, codes(zone[t.source], zone[t.target]))

        def pair(one: Codes, other: Codes) -> Codes:
            high = np.maximum(one, other)
            return np.asarray(high * (high + 1) // 2 + np.minimum(one, other))

        def heading(source: Codes, target: Codes) -> Codes:
            return np.asarray(source * self.districts + self.district[target])

        return {
            "loop": (2, lambda t: t.loop),
            "looped": (1, lambda t: t.loop - 1),
            "chained": (2, lambda t: np.where(t.place > 0, t.source_move == 0, -1)),
            "source": (self.nodes, lambda t: t.source),
            "target": (self.nodes, lambda t: t.target),
            "parked": (self.nodes, lambda t: t.earlier(t.target)),
            "district": (self.districts, lambda t: self.district[zone[t.source]]),
            "listed": (len(self.listed), lambda t: self._listed(t.source, t.target)),
            "listing": (2, lambda t: np.where(t.loop, -1, self._listed(t.source, t.target) >= 0)),
            "distance": (_count(self.distance), moving(lambda s, t: self.distance[s, t])),
            "heading": (zones * self.districts, moving(heading)),
            "pair": (zones * (zones + 1) // 2, moving(pair)),
            "route": (zones * zones, moving(lambda s, t: s * zones + t)),
        }

    @cached_property
    def _duration_axes(self) -> dict[str, tuple[int, Callable[[Trips], Codes]]]:
        def by(cuts: Any) -> tuple[int, Callable[[Trips], Codes]]:
            return len(cuts), lambda t: _bin(t.duration, cuts)

        def slowness(trips: Trips) -> Codes:
            codes = _bin(self._excess(trips), SLOWNESS_CUTS) + 1
            return np.where((trips.duration < 0) | (trips.loop == 1), -1, codes)

        def reach(trips: Trips) -> Codes:
            cuts = np.log(self.duration_classes[::2] + 0.5)
            return _bin(self._typical(trips), cuts).clip(0)

        return {
            "duration": by(self.coarse_duration_cuts),
            "fine_duration": by(self.duration_cuts[:-1]),
            "rough_duration": by(self.rough_duration_cuts),
            "duration_class": by(self.duration_classes),
            "duration_group": by(self.duration_classes[::2]),
            "tail": by(self.tail),
            "long": by(self.tail[1:]),
            "far_tail": by(self.far_tail),
            "slowness": (len(SLOWNESS_CUTS) + 1, slowness),
            "lateness": (len(LATENESS_BINS), lambda t: _bin(slowness(t), LATENESS_BINS)),
            "reach": (len(self.duration_classes[::2]), reach),
            "lasted": (3, lambda t: _bin(t.last_duration, self.lasted_cuts)),
        }

    @cached_property
    def lasted_cuts(self) -> Ints:
        """Trips that were broken off, ordinary ones, and long ones."""
        return np.asarray(np.ceil(np.array([0, 1 / 15, 0.7]) * self.half_hour).astype(np.int64))

    def _attribute_axis(self, kind: str, number: int) -> tuple[int, Callable[[Trips], Codes]]:
        values = len(self.schema.attributes[number].values)
        if kind == "value":
            return values, lambda t: t.values[number]
        merged = (self.groups if kind in ("group", "last_group") else self.classes)[number, :values]
        if kind.startswith("last_"):
            return _count(merged), lambda t: np.r_[merged, -1][t.earlier(t.values[number])]
        return _count(merged), lambda t: np.r_[merged, -1][t.values[number]]

    @property
    def half_hour(self) -> float:
        rules = self.schema.durations
        return max(HALF_HOUR * self.ticks * (rules.parts if rules else 1), 1)

    def _on_steps(self, steps: Ints) -> Ints:
        cuts = np.ceil(self.half_hour * 2 ** (steps / 12) - 1e-6)
        return np.unique(np.r_[0, 1, cuts]).astype(np.int64)

    def _typical(self, trips: Trips) -> Floats:
        given: Floats | None = getattr(trips, "typical", None)
        return self.typical_of(trips.source, trips.target) if given is None else given

    def _excess(self, trips: Trips) -> Floats:
        return np.asarray(np.log(trips.duration.clip(0) + 0.5) - self._typical(trips))

    def _listed(self, source: Codes, target: Codes) -> Ints:
        return _position(self.listed, source.astype(np.int64) * self.nodes + target)


def _bin(values: Codes, cuts: Any) -> Codes:
    """`cuts` are the bins' lowest values, so anything below the first has no bin."""
    if len(cuts) > FEW_CUTS or values.size < FEW_VALUES:
        return np.searchsorted(cuts, values, side="right") - 1
    bins = np.full(np.shape(values), -1, np.int8)
    for cut in np.asarray(cuts).tolist():
        bins += (values >= cut).view(np.int8)
    return bins


def _position(known: Ints, values: Ints) -> Ints:
    if len(known) and (span := known[-1] - known[0] + 1) < values.size:
        positions = np.full(span + 2, -1)
        positions[known - known[0] + 1] = np.arange(len(known))
        return np.asarray(positions.take(values - (known[0] - 1), mode="clip"))
    at = np.searchsorted(known, values)
    return np.where(np.append(known, np.iinfo(np.int64).min).take(at) == values, at, -1)


def _count(codes: Ints) -> int:
    return int(codes.max(initial=0)) + 1
