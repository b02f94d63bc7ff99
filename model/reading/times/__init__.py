"""Parse columns of times, and choose the format and time zone of the output."""

from dataclasses import dataclass

import polars as pl

from tggan.model.core.arrays import Floats, Mask
from tggan.model.core.layout import Axis, TimeForm


@dataclass
class TimeColumn:
    """One parsed column of times."""

    values: Floats  # on the axis, by the clock that the file shows; NaN where empty or unreadable
    unreadable: Mask
    expected: str  # for error messages, such as "a date or time"
    axis: Axis
    form: TimeForm
    offsets: Floats | None = None  # from UTC, where any cell states one; NaN where a cell does not
    clock_only: bool = False
    patterns: pl.Series | None = None  # of a text: how each row is written, by its own cell alone
