"""Take the clock time out of each cell of a column, and leave what surrounds it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from tggan.model.arrays import Floats, Ints, Mask
from tggan.model.reading import limits
from tggan.model.reading.ahead import map_ahead
from tggan.model.reading.bare_clocks import find_bare_clock
from tggan.model.reading.cells import CLOCK_MARKS, is_missing
from tggan.model.reading.table import Table, encode

_DIGITS = "0123456789"
_JOINT = "\x1f"


@dataclass
class Clocks:
    seconds: Floats  # after midnight; 0 where there is no clock time, and NaN for a faulty one
    present: Mask  # whether the cell has a clock time
    mark: str  # between hours and minutes
    minutes: bool = True
    # Each distinct text before and after a clock time, or None for no value; and each row's.
    around: list[tuple[str, str] | None] = field(default_factory=list)
    place: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    widths: Counter[int] = field(default_factory=Counter)  # of what follows the hour's colon
    short_hours: bool = False  # 7:05 for 07:05

    def pattern(self, hours: str) -> str:
        """The way in which most rows are written. `hours` is H, I or q."""
        parts = [f"%{'-' * self.short_hours}{hours}", "%M", "%S"]
        seconds = self.widths[len("MM")] <= 0.9 * self.widths.total()
        return self.mark.join(parts[: 1 + self.minutes + seconds])

    @property
    def decimals(self) -> int:
        """Some programs leave out trailing zeros, so this is the most that many rows have."""
        often = [width for width, rows in self.widths.items() if rows >= self.widths.total() / 10]
        return min(max(max(often, default=0) - len("MM:SS."), 0), 9)


def read_clocks(table: Table, column: int) -> Clocks:
    sample = table.sample[column]
    mark = next((m for m, form in CLOCK_MARKS.items() if sample.str.contains(form).any()), ":")
    clocks = Clocks(np.empty(table.height), np.empty(table.height, bool), mark)
    clocks.minutes = bool(mark or sample.str.extract(CLOCK_MARKS[mark], 3).count())
    with_colons: Callable[[pl.Series], pl.Series] = partial(_with_colons, mark=mark)
    if table.kinds[column] == "clock" and (bare := find_bare_clock(table, column)):
        clocks.mark, clocks.minutes, with_colons = bare.mark, bare.fields > 1, bare.with_colons

    def surroundings() -> Iterator[pl.Series]:
        start = 0
        for parts in map_ahead(lambda c: split_clock(with_colons(c)), table.batches(column)):
            rows = slice(start, start := start + len(parts))
            clocks.seconds[rows] = parts["seconds"].to_numpy()
            clocks.present[rows] = parts["width"].is_not_null().to_numpy()
            clocks.widths.update(dict(parts["width"].drop_nulls().value_counts().iter_rows()))
            clocks.short_hours |= bool(parts["short"].any())
            yield parts["around"]

    texts, places = encode(surroundings())
    limits.check(
        len(texts),
        limits.DATES,
        "A column of times has more than {} different dates",
        "Check that it is the right column.",
    )
    missing = is_missing(texts.str.strip_suffix(_JOINT)) & ~texts.str.starts_with(_JOINT)
    clocks.around = [
        None if text is None or absent else text.partition(_JOINT)[::2]
        for text, absent in zip(texts, missing, strict=True)
    ] + [None]
    clocks.place = places.fill_null(len(texts)).to_numpy()
    return clocks


def split_clock(cells: pl.Series) -> pl.DataFrame:
    """By plain string operations, which are many times faster than a pattern's groups."""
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


def _with_colons(cells: pl.Series, mark: str) -> pl.Series:
    if mark == ":":
        return cells
    spelled = cells.str.replace(CLOCK_MARKS[mark], "${1}_${2}:${3}:${4}${5}")
    return spelled.str.replace("::", ":00:", literal=True).str.replace(r":(\D|$)", "$1")
