"""The test for copied journeys. It needs no held-out people.

A habit recurs, and a generator may fairly learn it. So only one-off journeys count, and repeats of
them must exceed two kinds of chance. Other real people's repeats stand for what is common. Hits on
decoys, which are the same journeys changed a little, stand for what is near a habit.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import betainc

from tggan.model.arrays import Ints
from tggan.model.evaluation.journeys import EDGES, Journeys, is_among, key_of
from tggan.model.evaluation.report import Copies, Outcome
from tggan.model.timeline import DAY, HOUR, WEEK, Timeline

TIMES_CHANCE, SIGNIFICANCE = 1.25, 1e-3
REPLAYED_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


@dataclass(frozen=True)
class Level:
    """A degree of detail at which two journeys count as the same."""

    name: str
    title: str
    key: Callable[[Journeys], Ints]
    decoys: Journeys
    fails_from: float  # the share of replayed output; a smaller one only earns a caution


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
            Level("shifted", "Shifted, with the same spacing", spacing, _respaced(real), 0.01),
        ]
    if (real.duration >= 0).any():
        found += [Level("lasting", "Shifted, with durations too", lasting, _prolonged(real), 0.01)]
    return [*found, Level("route", "The same route at any time", route, _rerouted(real), 0.33)]


def copies(level: Level, real: Journeys, synthetic: Journeys, coverage: float) -> Copies:
    """`coverage` is the share of the real data that `real` holds."""
    keys, decoys, made = level.key(real), level.key(level.decoys), level.key(synthetic)
    everyone, own = pl.len().over("key"), pl.len().over("key", "unit")
    times, own_times, other_times = (
        pl.DataFrame({"key": keys, "unit": real.unit})
        .with_columns(times=everyone, own=own)
        .select("times", "own", other=pl.col("own").max().over("key"))
        .to_numpy()
        .T
    )
    testable = ~is_among(decoys, keys)
    one_off = testable & (times == 1)
    copied = int(is_among(keys[one_off], made).sum())
    decoyed = int(is_among(decoys[one_off], made).sum())
    # With one other person left out, these would be one-offs that this person repeats.
    repeated = int((testable & (own_times == 1) & (times == other_times + 1)).sum())
    size = len(synthetic) / len(real)
    chance = max(decoyed, repeated * size)
    if_all_replayed = one_off.sum() * size * coverage

    def outcome_of(hits: float) -> Outcome:
        if not (_exceeds(hits, decoyed, 1) and _exceeds(hits, repeated, size)):
            return "passed"
        return "failed" if hits - chance >= level.fails_from * if_all_replayed else "caution"

    def would_fail(share: float) -> bool:
        return outcome_of((1 - share) * chance + 1.01 * share * if_all_replayed) == "failed"

    detects, outcome = next(filter(would_fail, REPLAYED_SHARES), None), outcome_of(copied)
    return Copies(
        level.name,
        level.title,
        journeys=len(real),
        distinct=pl.Series(keys).n_unique(),
        one_off=int(one_off.sum()),
        copied=copied,
        by_other_people=round(repeated * size, 1),
        decoys=decoyed,
        detects=detects,
        outcome="too_little_data" if outcome == "passed" and detects is None else outcome,
    )


def _exceeds(hits: float, by_chance: int, size: float) -> bool:
    """Whether one Poisson count is clearly over `TIMES_CHANCE` times another, scaled by `size`."""
    share = TIMES_CHANCE * size / (TIMES_CHANCE * size + 1)
    return hits > 0 and bool(betainc(hits, by_chance + 1, share) < SIGNIFICANCE)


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
    """A full journey keeps its shape, and its quietest node gives way to the next busier one."""
    ends = np.hstack([real.source, real.target])
    swapped = (ends == ends.max(1, keepdims=True)) & (real.edges[:, None] == EDGES)
    source, target = np.hsplit(ends - swapped, 2)
    return replace(real, source=source, target=target)


def _neighbour(values: Ints) -> Ints:
    """The next value that occurs, so that a decoy keeps to a timetable."""
    found, position = np.unique(values, return_inverse=True)
    return found[np.where(position + 1 < len(found), position + 1, position - 1)]
