"""Detect clock times with no colon, beside a date column: 8, 0815, 81500, 8.15 and 8h15."""

from dataclasses import dataclass

import polars as pl

from tggan.model.reading.roles.column_names import DURATION, END, PERIOD, START, TIME
from tggan.model.reading.table import Table
from tggan.model.reading.values.column_types import is_missing

HOUR = frozenset({"hour", "hr", "hora", "heure"})

# A clock time on a placeholder date, or a range such as 08:00-08:59, whose end is no UTC offset.
_WRAPPED = (
    r"^(?:(?:1899-12-3[01]|1900-01-01|1970-01-01|0 days)[ T](\d\d:\d\d:\d\d)(?:\.0+)?"
    r"|(\d\d?:\d\d)(?: ?- ?\d\d?:\d\d| Uhr))$"
)
_MOST_HOURS = 30  # of a service day
_FEWEST_DISTINCT = 20  # so many counts of minutes or seconds would not all look like clock times


@dataclass(frozen=True)
class ColonlessClock:
    mark: str
    fields: int  # hours, then minutes, then seconds

    def fits(self, cells: pl.Series) -> bool:
        pattern = rf"^[0-2]?\d(:[0-5]\d){{{max(self.fields - 1, 1)}}}$"
        marked = cells.str.contains(self.mark or "^[^:]*$", literal=bool(self.mark))
        return (marked & self.with_colons(cells).str.contains(pattern)).sum() > 0.99 * len(cells)

    def with_colons(self, cells: pl.Series) -> pl.Series:
        if self.mark == ":":
            return cells.str.replace(_WRAPPED, "${1}${2}")
        if self.mark:
            return cells.str.replace_all(self.mark, ":", literal=True)
        if self.fields == 1:
            return cells.str.replace(r"^(\d\d?)(?:\.0)?$", "$1:00")
        # As a number, five past midnight has lost its leading zeros.
        digits = cells.str.strip_suffix(".0").str.zfill(2 * self.fields - 1)
        pattern = r"^(\d\d?)" + r"(\d\d)" * (self.fields - 1) + "$"
        spelled = digits.str.replace(pattern, "$1:$2:$3"[: 3 * self.fields - 1])
        return spelled.zip_with(~is_missing(cells), cells)


def find_colonless_clock(table: Table, column: int) -> ColonlessClock | None:
    name, cells = table.name(column), table.sample[column]
    cells = cells.filter(~is_missing(cells))
    if not len(cells) or name.has(DURATION):
        return None
    if cells.str.contains(_WRAPPED).all():
        return ColonlessClock(":", 2)
    if not name.only(TIME, PERIOD, START, END):
        return None
    forms = [ColonlessClock(mark, fields) for mark in ".h" for fields in (2, 3)]
    if not cells.str.contains(r"h|^0\d").any() and cells.n_unique() < _FEWEST_DISTINCT:
        forms = []
    elif cells.str.contains(r"^\d{4}").any():
        forms += [ColonlessClock("", 2), ColonlessClock("", 3)]
    if name.has(HOUR):
        forms.insert(0, ColonlessClock("", 1))
    elif not name.has(TIME):
        return None
    return next((form for form in forms if form.fits(cells)), None)


def colonless_clock_by_values(cells: pl.Series) -> ColonlessClock | None:
    """For a column that is known to hold times of day."""
    cells = cells.filter(~is_missing(cells))
    forms = [ColonlessClock(mark, fields) for mark in ("", ".", "h") for fields in (2, 3)]
    hours = cells.str.strip_suffix(".0").cast(pl.UInt8, strict=False)
    if (hours < _MOST_HOURS).sum() > 0.99 * len(cells):
        return ColonlessClock("", 1)
    if not cells.str.contains(r"^\d{3}|[.h]").any():
        return None
    return next((form for form in forms if form.fits(cells)), None)
