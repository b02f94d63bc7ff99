"""Parse the clock time in each cell, and separate it from the date around it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.reading import limits
from tggan.model.reading.prefetch import map_ahead
from tggan.model.reading.table import Table, encode
from tggan.model.reading.times.colonless_clocks import (
    ColonlessClock,
    colonless_clock_by_values,
    find_colonless_clock,
)
from tggan.model.reading.times.format_vote import FormatVote
from tggan.model.reading.values.column_types import CLOCK_MARKS, is_missing
from tggan.model.reading.values.typed import as_text

_DIGITS = "0123456789"
_JOINT = "\x1f"
_WIDEST = len("MM:SS.123456789")


@dataclass(frozen=True)
class ClockFormat:
    """How most people write the clock times of a column."""

    mark: str  # between hours and minutes
    fields: int  # hours, then minutes, then seconds
    short_hours: bool  # 7:05 for 07:05
    decimals: int

    def pattern(self, hours: str) -> str:
        """`hours` is H, I or q."""
        return self.mark.join([f"%{'-' * self.short_hours}{hours}", "%M", "%S"][: self.fields])


@dataclass(frozen=True)
class Clocks:
    seconds: Floats  # after midnight; 0 where there is no clock time, and NaN for a faulty one
    present: Mask  # whether the cell has a clock time
    form: ClockFormat
    # Each distinct text before and after a clock time, or None for no value; and each row's.
    around: list[tuple[str, str] | None]
    place: Ints
    fields: NDArray[np.uint8]  # of each row's clock time, or 0
    short: Mask  # whether a row's hour has one digit


@dataclass(frozen=True)
class ClockMarks:
    """What stands between hours and minutes in a column, as its sample shows."""

    bare: ColonlessClock | None
    written: str
    minutes: bool  # whether the clock times have any


def find_marks(table: Table, column: int) -> ClockMarks:
    sample = table.sample[column]
    if table.kinds[column] == "clock" and (
        bare := find_colonless_clock(table, column) or colonless_clock_by_values(sample)
    ):
        return ClockMarks(bare, bare.mark, bare.fields > 1)
    marked = {mark: sample.str.contains(form) for mark, form in CLOCK_MARKS.items()}
    mark = max(marked, key=lambda each: marked[each].sum())
    having = int(marked[mark].sum())
    if having <= (~marked[mark] & sample.str.contains(":")).sum():
        return ClockMarks(None, ":", True)
    minutes = sample.str.extract(CLOCK_MARKS[mark], 3).count()
    return ClockMarks(None, mark, minutes >= having / 10)


def read_clocks(table: Table, column: int, vote: FormatVote) -> Clocks:
    marks = find_marks(table, column)
    written, minutes = marks.written, marks.minutes
    with_colons = marks.bare.with_colons if marks.bare else _with_colons
    seconds, short = np.empty(table.height), np.empty(table.height, bool)
    widths = np.empty(table.height, np.uint8)  # of what follows the hour's colon

    def split(cells: pl.Series) -> pl.DataFrame:
        if cells.dtype == pl.Datetime:
            return _split_timestamps(cells)
        return split_clock(with_colons(as_text(cells)))

    def surroundings() -> Iterator[pl.Series]:
        start = 0
        for parts in map_ahead(split, table.typed_batches(column)):
            rows = slice(start, start := start + len(parts))
            seconds[rows] = parts["seconds"].to_numpy()
            widths[rows] = parts["width"].clip(1, _WIDEST).fill_null(0).to_numpy()
            short[rows] = parts["short"].fill_null(False).to_numpy()
            yield parts["around"]

    texts, places = encode(surroundings())
    limits.check(
        len(texts),
        limits.DATES,
        "A column of times has more than {} different dates",
        "Check that it is the right column.",
    )
    missing = is_missing(texts.str.strip_suffix(_JOINT)) & ~texts.str.starts_with(_JOINT)
    around = [
        None if text is None or absent else text.partition(_JOINT)[::2]
        for text, absent in zip(texts, missing, strict=True)
    ] + [None]
    present = widths > 0
    timed = vote.having(present)
    fields = 1 + minutes + vote.often_have(widths > len("MM"), timed)
    # Some programs leave out trailing zeros, so decimals are the most that many people write.
    often = (
        width
        for width in range(widths.max(), len("MM:SS."), -1)
        if vote.often_have(widths == width, timed)
    )
    decimals = next(often, len("MM:SS.")) - len("MM:SS.")
    form = ClockFormat(written, fields, vote.many_have(short), decimals)
    own_fields = (present * (1 + minutes + (widths > len("MM")))).astype(np.uint8)
    place = places.fill_null(len(texts)).to_numpy()
    return Clocks(seconds, present, form, around, place, own_fields, short)


def split_clock(cells: pl.Series) -> pl.DataFrame:
    """Split each cell by plain string operations, many times faster than a regex."""
    before, after, hour, rest = map(pl.col, ("before", "after", "hour", "rest"))
    timed = after.is_not_null()
    minute = rest.str.head(2).cast(pl.UInt8, strict=False)
    second = rest.str.slice(3).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    width = rest.str.len_bytes()
    second = pl.when(width == 2).then(0.0).when(rest.str.slice(2, 1) == ":").then(second)
    valid = (minute < 60) & (pl.col("second") < 61) & (width != 1) & (width != 4)
    seconds = hour.cast(pl.UInt16, strict=False) * 3600.0 + minute * 60.0 + pl.col("second")
    return (
        cells.str.splitn(":", 2)
        .struct.rename_fields(["before", "after"])
        .struct.unnest()
        .lazy()
        .with_columns(
            day=pl.when(timed).then(before.str.strip_chars_end(_DIGITS)).otherwise(before),
            suffix=after.str.strip_chars_start(_DIGITS + ":.,"),
        )
        .with_columns(hour=before.str.strip_prefix(pl.col("day")))
        .with_columns(rest=after.str.strip_suffix(pl.col("suffix")))
        .with_columns(second=second)
        .select(
            around=pl.concat_str("day", pl.col("suffix").fill_null(""), separator=_JOINT),
            seconds=pl.when(~timed).then(0.0).when(valid).then(seconds),
            width=width,
            short=hour.str.len_bytes() == 1,
        )
        .collect(engine="in-memory")
    )


def _split_timestamps(cells: pl.Series) -> pl.DataFrame:
    """What `split_clock` gives for their text. Only one cell of each day and offset is spelled."""
    local = cells.dt.replace_time_zone(None)
    nanoseconds = local.dt.time().to_physical()
    offset = (local.dt.epoch("ms") - cells.dt.epoch("ms")) // 1000
    kind = local.dt.epoch("d").cast(pl.Int64) * 2**18 + offset
    first = kind.is_first_distinct() & kind.is_not_null()
    around = split_clock(as_text(cells.filter(first)))["around"]
    fraction = [(nanoseconds % unit != 0).cast(pl.UInt32) for unit in (10**9, 10**6, 10**3)]
    return pl.DataFrame(
        {
            "around": kind.replace_strict(kind.filter(first), around, return_dtype=pl.String),
            "seconds": (nanoseconds / 1e9).fill_null(0),
            "width": fraction[0] * len(".123") + (fraction[1] + fraction[2]) * 3 + len("MM:SS"),
            "short": np.zeros(len(cells), bool),
        }
    )


def _with_colons(cells: pl.Series) -> pl.Series:
    """Each cell is read by its own mark, so that an odd one changes no other."""
    for form in CLOCK_MARKS.values():
        marked = cells.str.contains(form)
        if marked.any():
            spelled = cells.str.replace(form, "${1}_${2}:${3}:${4}${5}")
            spelled = spelled.str.replace("::", ":00:", literal=True).str.replace(r":(\D|$)", "$1")
            cells = spelled.zip_with(marked.fill_null(False), cells)
    return cells
