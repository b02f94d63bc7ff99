"""The timeline, by noisy votes: one row with a finer time or a far date changes nothing."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.core.dataset import UnitRows
from tggan.model.core.grid import common_step
from tggan.model.core.layout import Column, Layout
from tggan.model.core.shards import Shards
from tggan.model.core.timeline import DAY, HOUR, Timeline
from tggan.model.privacy.measurement.curator import Curator
from tggan.model.time.period import Period
from tggan.model.time.window_options import public_origin, public_window

ROUND_LENGTHS = [k * Fraction(10) ** power for power in range(-6, 13) for k in (1, 2, 5)]
CALENDAR_STEPS = [
    *map(Fraction, (DAY, HOUR, 1800, 900, 600, 300, 60, 30, 20, 10, 5, 1)),
    *(Fraction(1, 10**power) for power in (1, 2, 3)),
]
SHARES_OF_A_DAY = [Fraction(1, parts) for parts in (24, 1440, DAY)]
MOST_PLAIN_TICKS = 10**6
SLACK = 2e-3  # of a step, for times that were rounded when they were written
FARTHEST = 2.0**52  # ticks from the origin

PERIOD_WINDOWS = (512, 16_384)  # the fewest and most; between them, a period is a year
MOST_PERIODS = 4  # for each unit


def vote_timeline(curator: Curator, shares: dict[str, float], shards: Shards[UnitRows]) -> Timeline:
    dataset = shards.outline.dataset
    axis, origin = dataset.layout.axis, public_origin(dataset)
    window = public_window(dataset) or _vote_window(curator, shares["window"], shards)
    steps = _steps(dataset.layout, window)
    needs = partial(_coarsest_steps, steps=steps, origin=origin)
    step = steps[
        curator.vote("resolution", shares["resolution"], shards, needs, len(steps)).last_voted()
    ]
    ticks = int(window / step)
    return Timeline(axis == "calendar", origin, float(step), ticks, ticks, origin)


def _coarsest_steps(shard: UnitRows, steps: list[Fraction], origin: int) -> tuple[Ints, Ints]:
    unit, times = shard.unit, shard.rows["time"].to_numpy() - origin
    coarsest = np.full(unit.max(initial=0) + 1, len(steps) - 1)  # that fits all of a unit's times
    owner, one_time = unit, np.zeros(len(coarsest))
    one_time[unit] = times
    for number, step in enumerate(steps):
        # Most steps fit nobody, which one time of each unit shows.
        rows = np.flatnonzero(_on_grid(one_time, step)[owner])
        fits = np.zeros(len(coarsest), dtype=bool)
        fits[owner[rows]] = True
        fits[owner[rows[~_on_grid(times[rows], step)]]] = False
        coarsest[fits] = number
        if fits.any():
            owner, times = owner[~fits[owner]], times[~fits[owner]]
    return unit, coarsest[unit]


def window_and_tick(timeline: Timeline, times: Floats) -> tuple[Ints, Ints]:
    position = np.floor((times - timeline.origin) / timeline.step + SLACK)
    return np.divmod(position.clip(-FARTHEST, FARTHEST).astype(np.int64), timeline.stride)


def select_windows(
    curator: Curator, share: float, timeline: Timeline, shards: Shards[UnitRows]
) -> Ints:
    """The windows in and next to the long periods that many units have, if not declared out."""
    in_a_year = 365 * DAY / timeline.length if timeline.calendar else 0
    size = int(np.clip(in_a_year, *PERIOD_WINDOWS))

    def own_periods(shard: UnitRows) -> tuple[Ints, pl.DataFrame]:
        return shard.unit, pl.DataFrame({"period": _windows(shard, timeline) // size})

    periods, _ = curator.select("periods", share, shards, own_periods, MOST_PERIODS)
    around = np.unique(periods["period"].to_numpy()[:, None] + np.arange(-1, 2))
    windows: Ints = (around[:, None] * size + np.arange(size)).ravel()
    options, axis = shards.outline.dataset.options, shards.outline.dataset.layout.axis
    period = Period.parse(options.start, options.end, axis, timeline.day_starts)
    asked = Period(*shards.outline.dataset.asked, includes_end=False)
    spans = timeline.time(windows), timeline.time(windows + 1)
    return windows[period.overlaps(*spans) & asked.overlaps(*spans)]


def in_windows(shard: UnitRows, timeline: Timeline, windows: Ints) -> UnitRows:
    return shard.only(np.isin(_windows(shard, timeline), windows))


def _windows(shard: UnitRows, timeline: Timeline) -> Ints:
    return window_and_tick(timeline, shard.rows["time"].to_numpy())[0]


def spelled_by_step(layout: Layout, step: float) -> Layout:
    """With the decimals that the voted step needs, in place of those that the upload had."""

    def respelled(column: Column) -> Column:
        form = column.form
        if form is None:
            return column
        units = {"text": 1, "spreadsheet": 1 / DAY}.get(form.kind, form.per_second / form.seconds)
        return replace(column, form=replace(form, decimals=_decimals(step * units)))

    return replace(layout, columns=tuple(map(respelled, layout.columns)))


def _vote_window(curator: Curator, share: float, shards: Shards[UnitRows]) -> Fraction:
    """The shortest round length that holds the given samples."""
    votes = curator.vote("window", share, shards, _lengths_needed, 2 * len(ROUND_LENGTHS))
    return ROUND_LENGTHS[votes.last_voted() % len(ROUND_LENGTHS)]


def _lengths_needed(shard: UnitRows) -> tuple[Ints, Ints]:
    spans = shard.rows.group_by("sample", unit=pl.Series(shard.unit)).agg(
        first=pl.col("time").min(), last=pl.col("time").max()
    )
    first, last = spans["first"].to_numpy(), spans["last"].to_numpy()
    # A lone time says little, so it votes for its distance from zero, and is outranked.
    lone = first == last
    first, last = np.where(lone, 0, first), np.where(lone, np.abs(last), last)
    need = np.full(len(spans), len(ROUND_LENGTHS) - 1)
    for number, length in reversed(list(enumerate(map(float, ROUND_LENGTHS)))):
        need[last <= (first // length + 1) * length] = number
    return spans["unit"].to_numpy(), need + ~lone * len(ROUND_LENGTHS)


def _steps(layout: Layout, window: Fraction) -> list[Fraction]:
    """Those that divide the window, from the coarsest."""
    if layout.axis == "months":
        return [Fraction(1)]
    steps = CALENDAR_STEPS
    if layout.axis == "plain":
        decimal = (Fraction(10) ** power for power in range(-16, 20))
        steps = [step for step in (*decimal, *SHARES_OF_A_DAY) if window / step <= MOST_PLAIN_TICKS]
    return sorted({common_step(step, window) for step in steps}, reverse=True)


def _on_grid(times: Floats, step: Fraction) -> Mask:
    counts = (times / float(step)).clip(-FARTHEST, FARTHEST)
    slack = SLACK * min(1 / float(step), 1)
    return np.asarray(np.abs(counts - np.rint(counts)) <= slack)


def _decimals(step: float) -> int:
    """Enough to write multiples of a step: exactly, or to a thousandth of it."""
    plenty = max(math.ceil(-math.log10(step)), 0) + 3
    exact = (d for d in range(plenty) if math.isclose(round(step, d), step, rel_tol=1e-9))
    return next(exact, plenty)
