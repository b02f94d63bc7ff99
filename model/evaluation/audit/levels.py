"""The levels of detail at which journeys are matched, each with its decoys."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.core.timeline import DAY, HOUR, WEEK, Timeline
from tggan.model.evaluation.audit.journeys import EDGES, Journeys, is_among, key_of

MOST_PAIRINGS = 1_000_000


@dataclass(frozen=True)
class Level:
    """A level of detail at which two journeys count as the same."""

    name: str
    title: str
    key: Callable[[Journeys], Ints]
    decoys: Journeys
    fails_from: float  # the share of replayed output; a smaller one only earns a caution
    prepare: Callable[[Journeys], Journeys] = lambda synthetic: synthetic


def levels(real: Journeys, timeline: Timeline) -> list[Level]:
    def dated(length: float) -> Callable[[Journeys], Ints]:
        def key(journeys: Journeys) -> Ints:
            times = timeline.time(journeys.window[:, None], journeys.tick) - timeline.day_starts
            return key_of(journeys.route, (times // length).astype(np.int64))

        return key

    def exact(journeys: Journeys) -> Ints:
        return key_of(journeys.route, journeys.window, journeys.tick)

    def clock(journeys: Journeys) -> Ints:
        return key_of(journeys.route, journeys.tick)

    def spacing(journeys: Journeys) -> Ints:
        return key_of(journeys.route, np.diff(journeys.tick))

    def lasting(journeys: Journeys) -> Ints:
        return key_of(journeys.route, np.diff(journeys.tick), journeys.duration)

    def route(journeys: Journeys) -> Ints:
        return journeys.route

    def put_back(synthetic: Journeys) -> Journeys:
        return _without_common_shift(real, synthetic, timeline.stride)

    moved, start = _on_another_date(real, timeline), real.tick[:, :1]
    later = replace(real, tick=real.tick + _neighbour(start) - start)
    found = []
    if timeline.calendar or np.ptp(real.window):
        found += [Level("exact", "At the same moment", exact, moved, 0)]
    if timeline.calendar and timeline.step < DAY:
        found += [Level("hour", "In the same hour", dated(HOUR), moved, 0.02)]
        found += [Level("day", "On the same day", dated(DAY), moved, 0.02)]
    if timeline.ticks > 1:
        found += [
            Level("clock", "At the same time in any window", clock, later, 0.01),
            Level("offset", "Shifted, all by one amount", clock, later, 0.01, put_back),
            Level("shifted", "Shifted, with the same spacing", spacing, _respaced(real), 0.01),
        ]
    if (real.duration >= 0).any():
        found += [Level("lasting", "Shifted, with durations too", lasting, _prolonged(real), 0.01)]
    return [*found, Level("route", "The same route at any time", route, _rerouted(real), 0.33)]


def _without_common_shift(real: Journeys, synthetic: Journeys, stride: int) -> Journeys:
    """Half of the journeys, moved back by the shift that best fits the other half to real ones.

    The best of many shifts fits by luck too, so those that chose it are not counted.
    """

    def starts(journeys: Journeys) -> pl.DataFrame:
        return pl.DataFrame({"route": journeys.route, "tick": journeys.tick[:, 0]})

    chooses, known = synthetic.unit % 2 == 0, starts(real)
    counts = known["route"].value_counts().cast({"count": pl.Int64})
    routes = starts(synthetic).filter(chooses).join(counts, on="route")
    rarest = routes.sort("count", "route", "tick")
    pairings = rarest.filter(pl.col("count").cum_sum() <= MOST_PAIRINGS).join(known, on="route")
    shifts = ((pairings["tick"] - pairings["tick_right"]) % stride).mode().sort()
    tested = synthetic.keep(~chooses)
    return replace(tested, tick=(tested.tick - (shifts[0] if len(shifts) else 0)) % stride)


def _on_another_date(real: Journeys, timeline: Timeline) -> Journeys:
    """A week away, since weekdays differ. A journey with no such date is its own decoy."""
    seconds = round(timeline.length)
    away = WEEK // math.gcd(seconds, WEEK) if timeline.calendar and seconds else 1
    choices = [real.window + away, real.window - away]
    window = np.select([is_among(each, real.window) for each in choices], choices, real.window)
    return replace(real, window=window)


def _respaced(real: Journeys) -> Journeys:
    tick = real.tick.copy()
    gap = np.diff(tick)[real.edges > 1, -1]
    tick[real.edges > 1, -1] += _neighbour(gap) - gap
    return replace(real, tick=tick)


def _prolonged(real: Journeys) -> Journeys:
    duration = real.duration.copy()
    known = duration[:, -1] >= 0
    duration[known, -1] = _neighbour(duration[known, -1])
    # A journey of one edge has it in all three columns.
    return replace(real, duration=np.where(real.edges[:, None] == 1, duration[:, -1:], duration))


def _rerouted(real: Journeys) -> Journeys:
    """Decoys: a full journey's least busy node is replaced by the next busier one."""
    ends = np.hstack([real.source, real.target])
    swapped = (ends == ends.max(1, keepdims=True)) & (real.edges[:, None] == EDGES)
    source, target = np.hsplit(ends - swapped, 2)
    return replace(real, source=source, target=target)


def _neighbour(values: Ints) -> Ints:
    """The next value that occurs, so that a decoy keeps to a timetable."""
    found, position = np.unique(values, return_inverse=True)
    return found[np.where(position + 1 < len(found), position + 1, position - 1)]
