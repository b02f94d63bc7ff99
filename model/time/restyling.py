"""Convert a dataset's rows back to the columns and time formats of its upload."""

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.layout import OTHER_SIDE, Column, Layout, TimeForm
from tggan.model.core.spellings import SPELLINGS
from tggan.model.core.timeline import DAY
from tggan.model.time.formatting import HOURS_PAST_24, format_times
from tggan.model.time.zones import offsets_at_local

SPREADSHEET_EPOCH = 25_569  # 1 January 1970, as a spreadsheet counts days

TIME_OF = {
    "time": "time",
    "time_part": "time",
    "end_time": "end_time",
    "end_time_part": "end_time",
}


def restyle(rows: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Columns that follow from the times are rebuilt, and ignored ones are absent.

    Each column's type depends on the layout alone, so the chunks of a stream agree.
    """
    return pl.DataFrame(
        [
            restyle_column(rows, column, layout).alias(column.name)
            for column in layout.columns
            if column.written and column.role != "ignored"
        ]
    )


def restyle_column(rows: pl.DataFrame, column: Column, layout: Layout) -> pl.Series:
    if column.spelling:
        return SPELLINGS[column.spelling].written(rows, column.role.removesuffix("_point"))
    if column.role == "count" and column.key not in rows:
        return pl.repeat(1, len(rows), dtype=pl.Int64, eager=True)
    if column.role == "target" and layout.bipartite:
        return rows[column.key].cast(pl.String).str.strip_prefix(OTHER_SIDE)
    if column.role != "duration" and column.role not in TIME_OF:
        return rows[column.key]
    form = column.form or TimeForm("number")
    times = rows[TIME_OF.get(column.role, "end_time")]
    known = (times.fill_null(rows["time"]) if times.has_nulls() else times).to_numpy()
    if column.role == "duration":
        styled = _duration(rows["time"].to_numpy(), known, form, layout)
    elif form.kind == "text":
        styled = _text(known, form, layout, _service_days(rows, column, layout))
    else:
        styled = _number(known, form, layout)
    return styled.set(times.is_null(), None) if times.has_nulls() else styled


def utc_offsets(local: Floats, layout: Layout) -> Ints:
    if layout.timezone is None or layout.axis != "calendar":
        return np.full(len(local), layout.utc_offset)
    return offsets_at_local(local, layout.timezone)


def month_starts(months: Floats) -> Floats:
    """From months since 1970 to seconds."""
    whole = np.floor(months + 1e-6).astype("datetime64[M]")
    return whole.astype("datetime64[s]").astype(np.float64)


def _service_days(rows: pl.DataFrame, column: Column, layout: Layout) -> Ints | None:
    """The days from which a column counts hours past 24, if not from its own."""
    if column.form is None or not HOURS_PAST_24.search(column.form.pattern):
        return None
    if layout.axis == "plain":
        return np.zeros(rows.height, np.int64)
    if column.role == "end_time" and not layout.having("end_time_part"):
        return np.asarray((rows["time"].to_numpy() - column.form.rollover) // DAY, np.int64)
    return None


def _text(times: Floats, form: TimeForm, layout: Layout, days: Ints | None) -> pl.Series:
    if layout.axis == "months":
        times = month_starts(times)
    if form.pattern.endswith(("Z", "UTC", "GMT")):
        return format_times(times - utc_offsets(times, layout), form)
    return format_times(
        times, form, utc_offsets(times, layout) if "z" in form.pattern else None, days
    )


def _number(times: Floats, form: TimeForm, layout: Layout) -> pl.Series:
    if form.kind == "spreadsheet":
        return _rounded(times / DAY + SPREADSHEET_EPOCH, form.decimals)
    if form.kind == "number":
        return _rounded(times, form.decimals)
    instants = times - utc_offsets(times, layout)
    if form.per_second > 10**6:  # finer than a float holds
        return _rounded(instants * 10**6, 0) * (form.per_second // 10**6)
    return _rounded(instants * form.per_second, form.decimals or 0)


def _duration(starts: Floats, ends: Floats, form: TimeForm, layout: Layout) -> pl.Series:
    lengths = ends - starts
    if layout.timezone is not None:
        elapsed = lengths - utc_offsets(ends, layout) + utc_offsets(starts, layout)
        lengths = np.where(elapsed > 0, elapsed, lengths)
    if form.kind == "text":
        return format_times(lengths, form, days=np.zeros(len(lengths), np.int64))
    return _rounded(lengths * form.per_second / form.seconds, form.decimals)


def _rounded(numbers: Floats, decimals: int | None) -> pl.Series:
    if decimals == 0:
        return pl.Series(np.rint(numbers).astype(np.int64))
    return pl.Series(numbers if decimals is None else numbers.round(decimals))
