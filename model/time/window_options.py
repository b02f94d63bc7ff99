"""Parse the options `window` and `day_starts`."""

import re
from fractions import Fraction
from typing import Literal

import polars as pl

from tggan.model.core.dataset import Dataset
from tggan.model.core.layout import Axis
from tggan.model.core.timeline import DAY, HOUR, WEEK
from tggan.model.errors import InputError
from tggan.model.options.reading import ReadOptions

UNITS: dict[Axis, dict[str, int]] = {
    "calendar": {
        **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
        **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
        **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), HOUR),
        **dict.fromkeys(("d", "day", "days"), DAY),
        **dict.fromkeys(("w", "wk", "week", "weeks"), WEEK),
    },
    "months": {
        **dict.fromkeys(("", "mo", "month", "months"), 1),
        **dict.fromkeys(("y", "year", "years"), 12),
    },
    "plain": {"": 1},
}
EXAMPLES: dict[Axis, str] = {
    "calendar": "The times are calendar times, so give a duration such as 20min, 1h, 1d or 4w",
    "months": "The times are months, so give a number of months such as 3",
    "plain": "The times are plain numbers, so give a number such as 1200",
}
LONGEST = {"calendar": 100 * 366 * DAY, "months": 12_000, "plain": 10**19}


def declared_window(options: ReadOptions, axis: Axis) -> Fraction | Literal["all"] | None:
    """The window's length on the axis, if the owner gave one."""
    if options.window is None:
        return None
    text = options.window.strip().lower()
    if text == "all":
        return "all"
    match = re.fullmatch(r"([0-9]{0,20}\.?[0-9]{1,9})?\s*([a-z]*)", text)
    if match and text and match[2] in UNITS[axis]:
        length = Fraction(match[1] or 1) * UNITS[axis][match[2]]
        if 0 < length <= LONGEST[axis] and (axis != "months" or length.denominator == 1):
            return length
    raise InputError(
        f"window={options.window} is not a usable length. {EXAMPLES[axis]}, "
        "or window=all for the whole period.",
        "window",
    )


def day_start(options: ReadOptions) -> int:
    """Seconds from midnight to the start of a day."""
    if options.day_starts is None:
        return 0
    match = re.fullmatch(
        r"([01]?[0-9]|2[0-3])(?:h|:([0-5][0-9])(?::00)?)?", options.day_starts.strip()
    )
    if match is None:
        raise InputError(
            f"day_starts={options.day_starts} is not a time of day. Give one such as 04:00.",
            "day_starts",
        )
    return int(match[1]) * HOUR + int(match[2] or 0) * 60


def public_window(dataset: Dataset) -> Fraction | None:
    """As declared, or the fixed default. Plain times have none."""
    declared = declared_window(dataset.options, dataset.layout.axis)
    defaults = {"calendar": Fraction(DAY), "months": Fraction(1), "plain": None}
    return declared if isinstance(declared, Fraction) else defaults[dataset.layout.axis]


def public_origin(dataset: Dataset) -> int:
    return day_start(dataset.options) if dataset.layout.axis == "calendar" else 0


def public_windows(dataset: Dataset) -> pl.Series:
    """The window of each row, by the options alone."""
    return (dataset.rows["time"] - public_origin(dataset)) // float(public_window(dataset) or 1)
