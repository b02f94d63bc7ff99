"""Choose a dataset's window length: as declared, or a round one that suits its shape."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.dataset import Dataset
from tggan.model.core.grid import common_step, find_grid
from tggan.model.core.timeline import DAY, HOUR, WEEK, Timeline
from tggan.model.errors import InputError
from tggan.model.time.window_options import day_start, declared_window

WANTED_SAMPLES = 50
MOST_SNAPSHOTS = 1000  # up to this many distinct steps, each step of plain time is a window
MOST_DEFAULT_WINDOWS = 10_000
MOST_TICKS = 10**15
CALENDAR_LENGTHS = [
    *(Fraction(1, 10**power) for power in range(6, 0, -1)),
    *map(Fraction, (1, 2, 5, 10, 15, 20, 30)),
    *(Fraction(60 * minutes) for minutes in (1, 2, 5, 10, 15, 20, 30)),
    *(Fraction(HOUR * hours) for hours in (1, 2, 3, 4, 6, 12, 24, 48)),
    *(Fraction(WEEK * 2**power) for power in range(20)),
]


def fit_timeline(dataset: Dataset, rows: pl.DataFrame) -> Timeline:
    """`rows` are those of the dataset that count, with their times and ids."""
    axis = dataset.layout.axis
    times = rows["time"].to_numpy()
    first, step = find_grid(times, axis == "calendar")
    span = _TimeRange(
        calendar=axis == "calendar",
        step=Fraction(1) if axis == "months" else step,
        first=first,
        last=float(times.max()),
        # A date with no clock is that day, whenever days start.
        day_starts=day_start(dataset.options) if step % DAY or first % DAY else 0,
    )
    length = declared_window(dataset.options, axis)
    if length == "all":
        return span.whole_period()
    if "sample" in rows.columns:
        return _holding_samples(span, rows, length)
    if length is not None:
        return span.windows_of(length)
    if "person" in rows.columns:
        return span.windows_of(Fraction(DAY)) if span.calendar else span.whole_period()
    return _enough_windows(span, rows["time"].unique().sort().to_numpy(), len(rows))


@dataclass(frozen=True)
class _TimeRange:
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


def _enough_windows(span: _TimeRange, distinct: Floats, edges: int) -> Timeline:
    """The longest round window, up to a day, that cuts one long graph into enough samples."""
    lengths = span.round_lengths()
    if span.calendar:
        lengths = [length for length in lengths if length <= DAY]
    elif span.last - span.first <= lengths[0] * min(MOST_SNAPSHOTS, edges // 4):
        return span.windows_of(lengths[0])
    else:
        lengths = [
            length for length in lengths if length <= 2 * (span.last - span.first)
        ] or lengths[:1]
    plenty = len(distinct) >= WANTED_SAMPLES
    wanted = WANTED_SAMPLES if plenty else min(len(distinct), max(1, edges // 4))
    for length in reversed(lengths):
        timeline = span.windows_of(length)
        if np.count_nonzero(np.diff(timeline.position(distinct) // timeline.stride)) + 1 >= wanted:
            break
    return timeline


def _holding_samples(span: _TimeRange, rows: pl.DataFrame, declared: Fraction | None) -> Timeline:
    """The shortest round window that holds every given sample."""
    spans = rows.group_by("sample").agg(first=pl.col("time").min(), last=pl.col("time").max())
    first, last = spans["first"].to_numpy(), spans["last"].to_numpy()
    longest, whole = float((last - first).max()), span.last - span.first
    slack = float(span.step) / 2
    if declared is not None and longest > declared + slack:
        raise InputError(
            f"A sample lasts {longest:g}, which is longer than the window of {float(declared):g}. "
            "Give a longer window, or leave it out.",
            "window",
        )
    if not span.calendar:
        # Samples on one common clock, such as 0 to 1, share a window.
        if declared is None and (whole <= WANTED_SAMPLES * longest or longest == 0):
            return span.common_clock(None)
        if declared is not None and -slack <= span.first and span.last <= declared + slack:
            return span.common_clock(declared)

    def reach(timeline: Timeline) -> int:
        """The ticks needed when each sample belongs to the window in which it starts."""
        start = timeline.position(first) // timeline.stride * timeline.stride
        return int((timeline.position(last) - start).max()) + 1

    shortest = max(longest, min(whole / MOST_DEFAULT_WINDOWS, DAY if span.calendar else math.inf))
    lengths = [declared] if declared else [x for x in span.round_lengths() if x >= shortest]
    # Longer windows are tried up to a day. Failing that, samples reach into the next window.
    tried = [span.windows_of(x) for x in lengths if x == lengths[0] or (span.calendar and x <= DAY)]
    holding = (each for each in tried if reach(each) <= each.stride)
    return next(holding, None) or replace(tried[-1], ticks=reach(tried[-1]))
