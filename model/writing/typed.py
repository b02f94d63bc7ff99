"""Rows for Parquet, where a time has a type and no spelling."""

import re
from functools import cache

import numpy as np
import polars as pl

from tggan.model.core.layout import Column, Layout
from tggan.model.core.timeline import DAY, HOUR
from tggan.model.time.restyling import TIME_OF, restyle, restyle_column, utc_offsets
from tggan.model.time.zones import zone_with

_RECENT = np.arange(50 * 365, 55 * 365, 30.0) * DAY


def typed(rows: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """As `restyle`, but with timestamps, dates and times of day in place of their text."""
    if layout.axis != "calendar":
        return restyle(rows, layout)
    columns = (column for column in layout.columns if column.written and column.role != "ignored")
    return pl.DataFrame([_typed(rows, column, layout).alias(column.name) for column in columns])


def _typed(rows: pl.DataFrame, column: Column, layout: Layout) -> pl.Series:
    form = column.form
    if form is None or form.kind != "text" or column.role not in TIME_OF:
        return restyle_column(rows, column, layout)
    fields = set(re.findall(r"%[-:]?(\w)", form.pattern))
    dated, timed = "d" in fields and bool(fields & {"Y", "y"}), bool(fields & {"H", "I", "q"})
    local = rows[TIME_OF[column.role]]
    if dated and not timed:
        return ((local - form.rollover) // DAY).cast(pl.Int32).cast(pl.Date)
    zoned = "z" in fields or form.pattern.endswith(("Z", "UTC", "GMT"))
    if dated and zoned:
        instants = _stamps(local - pl.Series(utc_offsets(local.to_numpy(), layout)))
        zone = layout.timezone or _zone_at(layout.utc_offset)
        return instants.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    if dated:
        return _stamps(local)
    if "M" in fields and fields & {"H", "I"} and not zoned:
        return _stamps(local).dt.time()
    text = restyle_column(rows, column, layout)
    return text.cast(pl.Int64) if re.fullmatch("%-?[Hq]", form.pattern) else text


def _stamps(seconds: pl.Series) -> pl.Series:
    return (seconds * 10**6).round().cast(pl.Int64).cast(pl.Datetime("us"))


@cache
def _zone_at(offset: int) -> str:
    """Many readers know no zone such as +05:30. The instants are right in any zone."""
    if offset and offset % HOUR == 0 and -12 * HOUR <= offset <= 14 * HOUR:
        return f"Etc/GMT{-offset // HOUR:+}"
    return (offset and zone_with(_RECENT, np.full(len(_RECENT), offset))) or "UTC"
