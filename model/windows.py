"""Cutting a dataset into samples. This compares rows of different people, so it is not private."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import polars as pl

from tggan.model.arrays import Floats, Ints, Mask
from tggan.model.dataset import Dataset
from tggan.model.errors import InputError
from tggan.model.grid import common_step, find_grid
from tggan.model.timeline import DAY, HOUR, WEEK, Timeline
from tggan.model.window_options import day_start, declared_window

__all__ = ["Cut", "choose_timeline", "cut", "day_start", "declared_window", "strays"]

WANTED_SAMPLES = 50
MOST_SNAPSHOTS = 1000  # up to this many distinct steps, each step of plain time is a window
MOST_DEFAULT_WINDOWS = 10_000
MOST_TICKS = 10**15
STRAY_DAYS, STRAY_SHARE = 3653, 0.25
CALENDAR_LENGTHS = [
    *(Fraction(1, 10**power) for power in range(6, 0, -1)),
    *map(Fraction, (1, 2, 5, 10, 15, 20, 30)),
    *(Fraction(60 * minutes) for minutes in (1, 2, 5, 10, 15, 20, 30)),
    *(Fraction(HOUR * hours) for hours in (1, 2, 3, 4, 6, 12, 24, 48)),
    *(Fraction(WEEK * 2**power) for power in range(20)),
]


@dataclass(frozen=True)
class Cut:
    timeline: Timeline
    rows: Ints  # (edges,) positions in the dataset, by sample and then time; ties keep their order
    tick: Ints  # (edges,)
    window: Ints  # (samples,) ascending
    lengths: Ints  # (samples,)
    unit: Ints | None  # (samples,) the person's code


def strays(dataset: Dataset) -> Mask:
    """The few rows that lie ten years or more from the rest, such as 1970 for an unknown date."""
    times = dataset.rows["time"]
    if dataset.layout.axis != "calendar" or np.ptp(times.to_numpy()) < STRAY_DAYS * DAY:
        return np.zeros(len(times), dtype=bool)
    days = (times // DAY).unique().sort().to_numpy()
    breaks = days[1:][np.diff(days) >= STRAY_DAYS] * DAY
    era = np.searchsorted(breaks, times.to_numpy(), side="right")
    sizes = np.bincount(era)
    stray_eras: Mask = (sizes <= STRAY_SHARE * len(times)) & (sizes < sizes.max())
    return stray_eras[era]


def choose_timeline(dataset: Dataset) -> Timeline:
    return _timeline(dataset, _kept_rows(dataset))


def cut(dataset: Dataset) -> Cut:
    rows = _kept_rows(dataset)
    timeline = _timeline(dataset, rows)
    keys = [key for key in ("sample", "person") if key in rows.columns]
    rows = rows.with_columns(tick=timeline.position(rows["time"].to_numpy())).drop("time")
    anchor = pl.col("tick").min().over("sample") if "sample" in keys else pl.col("tick")
    rows = (
        rows.with_columns(window=anchor // timeline.stride)
        .with_columns(tick=pl.col("tick") - pl.col("window") * timeline.stride)
        .sort("window", *keys, "tick", "row")
    )
    changes = (pl.col(key).ne_missing(pl.col(key).shift()) for key in ("window", *keys))
    firsts = np.flatnonzero(rows.select(pl.any_horizontal(changes)).to_series().to_numpy())

    def column(name: str) -> Ints:
        return rows[name].to_numpy().astype(np.int64, copy=False)

    return Cut(
        timeline,
        rows=column("row"),
        tick=column("tick"),
        window=column("window")[firsts],
        lengths=np.diff(firsts, append=len(rows)),
        unit=column("person")[firsts] if "person" in keys else None,
    )


def _kept_rows(dataset: Dataset) -> pl.DataFrame:
    keys = [key for key in ("time", "sample", "person") if key in dataset.rows.columns]
    rows, stray = dataset.rows.select(keys).with_row_index("row"), strays(dataset)
    return rows.filter(~stray) if stray.any() else rows


def _timeline(dataset: Dataset, rows: pl.DataFrame) -> Timeline:
    axis = dataset.layout.axis
    times = rows["time"].to_numpy()
    first, step = find_grid(times, axis == "calendar")
    scale = _Scale(
        calendar=axis == "calendar",
        step=Fraction(1) if axis == "months" else step,
        first=first,
        last=float(times.max()),
        # A date with no clock is that day, whenever days start.
        day_starts=day_start(dataset.options) if step % DAY or first % DAY else 0,
    )
    length = declared_window(dataset.options, axis)
    if length == "all":
        return scale.whole_period()
    if "sample" in rows.columns:
        return _holding_samples(scale, rows, length)
    if length is not None:
        return scale.windows_of(length)
    if "person" in rows.columns:
        return scale.windows_of(Fraction(DAY)) if scale.calendar else scale.whole_period()
    return _enough_windows(scale, rows["time"].unique().sort().to_numpy(), len(rows))


@dataclass(frozen=True)
class _Scale:
    """The range and grid of a dataset's times, and the timelines that they allow."""

    calendar: bool
    step: Fraction  # 0 if there is only one time
    first: Fraction
    last: float
    day_starts: int

    def round_lengths(self) -> list[Fraction]:
        """Ascending, from one step to beyond the whole range."""
        if self.calendar:
            return [length for length in CALENDAR_LENGTHS if length >= min(self.step or DAY, DAY)]
        step = self.step or Fraction(1)
        power = math.floor(math.log10(step))
        round_ones = [k * Fraction(10) ** p for p in range(power, power + 19) for k in (1, 2, 5)]
        on_grid = [length for length in round_ones if length % step == 0]
        return sorted(
            {step, *(on_grid or (step * length / Fraction(10) ** power for length in round_ones))}
        )

    def windows_of(self, length: Fraction) -> Timeline:
        step = common_step(self.step, length)
        if length / step > MOST_TICKS or (self.last - self.first) / step > MOST_TICKS:
            raise InputError(
                f"A window of {float(length):g} is too long or too finely given for times that "
                f"are {float(self.step):g} apart. Give a shorter or a rounder window.",
                "window",
            )
        if self.calendar:
            day = (self.first - self.day_starts) // DAY
            day -= (day + 3) % 7 if length % WEEK == 0 else 0  # back to Monday
            start = Fraction(day * DAY + self.day_starts)
        else:
            start = self.first // length * length
        # The grid need not pass through the window's start: times may all be at half past.
        origin = start + (self.first - start) % step
        ticks = int(length / step)
        return Timeline(self.calendar, float(origin), float(step), ticks, ticks, self.day_starts)

    def whole_period(self) -> Timeline:
        """One window, from the first time to the last, or from the first day to the last."""
        unit = self.step or Fraction(1)
        if self.calendar and (self.step == 0 or self.step % DAY):
            unit = Fraction(DAY)
        timeline = self.windows_of(unit)
        units = int(timeline.position(np.array(self.last))) // timeline.stride + 1
        return replace(timeline, stride=units * timeline.stride, ticks=units * timeline.stride)

    def common_clock(self, length: Fraction | None) -> Timeline:
        """One round window. Its end is included if a time lies just there, as 1.0 does."""
        for each in self.round_lengths() if length is None else [length]:
            timeline = self.windows_of(each)
            last = int(timeline.position(np.array(self.last)))
            # A range across zero fits no window that starts at a multiple of its length.
            if last <= timeline.ticks or -each <= self.first < 0 < self.last:
                break
        ticks = max(timeline.ticks, last + 1)
        return replace(timeline, stride=ticks, ticks=ticks)


def _enough_windows(scale: _Scale, distinct: Floats, edges: int) -> Timeline:
    """The longest round window, up to a day, that cuts one long graph into enough samples."""
    lengths = scale.round_lengths()
    if scale.calendar:
        lengths = [length for length in lengths if length <= DAY]
    elif scale.last - scale.first <= lengths[0] * min(MOST_SNAPSHOTS, edges // 4):
        return scale.windows_of(lengths[0])
    else:
        lengths = [
            length for length in lengths if length <= 2 * (scale.last - scale.first)
        ] or lengths[:1]
    plenty = len(distinct) >= WANTED_SAMPLES
    wanted = WANTED_SAMPLES if plenty else min(len(distinct), max(1, edges // 4))
    for length in reversed(lengths):
        timeline = scale.windows_of(length)
        if np.count_nonzero(np.diff(timeline.position(distinct) // timeline.stride)) + 1 >= wanted:
            break
    return timeline


def _holding_samples(scale: _Scale, rows: pl.DataFrame, declared: Fraction | None) -> Timeline:
    """The shortest round window that holds every given sample."""
    spans = rows.group_by("sample").agg(first=pl.col("time").min(), last=pl.col("time").max())
    first, last = spans["first"].to_numpy(), spans["last"].to_numpy()
    longest, whole = float((last - first).max()), scale.last - scale.first
    slack = float(scale.step) / 2
    if declared is not None and longest > declared + slack:
        raise InputError(
            f"A sample lasts {longest:g}, which is longer than the window of {float(declared):g}. "
            "Give a longer window, or leave it out.",
            "window",
        )
    if not scale.calendar:
        # Samples on one common clock, such as 0 to 1, share a window.
        if declared is None and (whole <= WANTED_SAMPLES * longest or longest == 0):
            return scale.common_clock(None)
        if declared is not None and -slack <= scale.first and scale.last <= declared + slack:
            return scale.common_clock(declared)

    def reach(timeline: Timeline) -> int:
        """The ticks needed when each sample belongs to the window in which it starts."""
        start = timeline.position(first) // timeline.stride * timeline.stride
        return int((timeline.position(last) - start).max()) + 1

    shortest = max(longest, min(whole / MOST_DEFAULT_WINDOWS, DAY if scale.calendar else math.inf))
    lengths = [declared] if declared else [x for x in scale.round_lengths() if x >= shortest]
    # Longer windows are tried up to a day. Failing that, samples reach into the next window.
    tried = [
        scale.windows_of(x) for x in lengths if x == lengths[0] or (scale.calendar and x <= DAY)
    ]
    holding = (each for each in tried if reach(each) <= each.stride)
    return next(holding, None) or replace(tried[-1], ticks=reach(tried[-1]))
