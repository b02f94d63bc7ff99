"""Convert a request's `start` and `end` to ticks, and check their limits."""

import math
from datetime import UTC, datetime

import numpy as np

from tggan.model.core.arrays import Ints
from tggan.model.core.schema import Schema
from tggan.model.core.timeline import Timeline
from tggan.model.errors import InputError
from tggan.model.options.generation import GenerationOptions
from tggan.model.time.period import Period

MOST_WINDOWS = 1_000_000
SLACK = 1e-3  # of a tick, for rounding errors
# Within these years a time fits 64 bits even in nanoseconds, as data frames keep it.
FIRST_YEAR, LAST_YEAR = 1680, 2260


def requested_period(schema: Schema, options: GenerationOptions) -> range | None:
    """Ticks since the origin. A bound that is left out is the training period's."""
    if options.start is None and options.end is None:
        return None
    timeline, windows = schema.timeline, schema.volumes.window
    start, stop = windows[0] * timeline.stride, (windows[-1] + 1) * timeline.stride
    period = Period.parse(options.start, options.end, schema.layout.axis, timeline.day_starts)
    if options.start is not None:
        start = math.ceil(_ticks(timeline, period.start) - SLACK)
    if options.end is not None:
        end = _ticks(timeline, period.end)
        stop = math.floor(end + SLACK) + 1 if period.includes_end else math.ceil(end - SLACK)
    if stop <= start:
        if options.start is None or options.end is None:
            given, missing = ("end", "start") if options.start is None else ("start", "end")
            raise InputError(
                f"{given} is outside the training period, so give {missing} too.", missing
            )
        raise InputError("No time lies from start to end. Give an end that is later.", "end")
    first, last = start // timeline.stride, (stop - 1) // timeline.stride
    if last - first >= MOST_WINDOWS or max(-start, stop) > 2**60:
        raise InputError(
            f"These dates span more than {MOST_WINDOWS:,} windows, the limit for one request, or "
            "lie too far from the training period. Ask for a shorter or a nearer period.",
            "end",
        )
    check_spellable(schema, np.array([first, last]), "end")
    return range(start, stop)


def check_spellable(schema: Schema, windows: Ints, field: str = "samples") -> None:
    """Refuse windows, beyond those of the training period, whose dates cannot be written."""
    if schema.layout.axis == "plain":
        return
    years = (FIRST_YEAR, LAST_YEAR + 1)
    if schema.layout.axis == "months":
        low, high = (12.0 * (year - 1970) for year in years)
    else:
        low, high = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in years)
    known = schema.volumes.window
    times = schema.timeline.time(windows[(windows < known[0]) | (windows > known[-1])])
    if ((times < low) | (times >= high)).any():
        raise InputError(
            f"This request reaches outside the years {FIRST_YEAR} to {LAST_YEAR}. Ask for nearer "
            "dates or fewer samples; scale gives more samples on the same dates.",
            field,
        )


def _ticks(timeline: Timeline, time: float) -> float:
    """Ticks since the origin, clipped to fit 64 bits."""
    return float(np.clip((time - timeline.origin) / timeline.step, -(2.0**61), 2.0**61))
