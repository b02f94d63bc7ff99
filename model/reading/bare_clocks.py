"""Clock times without colons, in a column beside the date: 8, 0815, 81500, 8.15 and 8h15."""

from dataclasses import dataclass

import polars as pl

from tggan.model.reading.cells import is_missing
from tggan.model.reading.names import DURATION, END, PERIOD, START, TIME
from tggan.model.reading.table import Table

_TELLING = 20  # so many counts of minutes or seconds would not all look like clock times


@dataclass(frozen=True)
class BareClock:
    mark: str
    fields: int  # hours, then minutes, then seconds

    def fits(self, cells: pl.Series) -> bool:
        pattern = rf"^[0-2]?\d(:[0-5]\d){{{max(self.fields - 1, 1)}}}$"
        marked = cells.str.contains(self.mark or "^[^:]*$", literal=bool(self.mark))
        return (marked & self.with_colons(cells).str.contains(pattern)).sum() > 0.99 * len(cells)

    def with_colons(self, cells: pl.Series) -> pl.Series:
        if self.mark:
            return cells.str.replace_all(self.mark, ":", literal=True)
        if self.fields == 1:
            return cells.str.replace(r"^(\d\d?)$", "$1:00")
        # As a number, five past midnight has lost its leading zeros.
        digits = cells.str.strip_suffix(".0").str.zfill(2 * self.fields - 1)
        pattern = r"^(\d\d?)" + r"(\d\d)" * (self.fields - 1) + "$"
        spelled = digits.str.replace(pattern, "$1:$2:$3"[: 3 * self.fields - 1])
        return spelled.zip_with(~is_missing(cells), cells)


def find_bare_clock(table: Table, column: int) -> BareClock | None:
    name, cells = table.name(column), table.sample[column]
    cells = cells.filter(~is_missing(cells))
    if not len(cells) or name.has(DURATION) or not name.only(TIME, PERIOD, START, END):
        return None
    forms = [BareClock(mark, fields) for mark in ".h" for fields in (2, 3)]
    if not cells.str.contains(r"h|^0\d").any() and cells.n_unique() < _TELLING:
        forms = []
    elif cells.str.contains(r"^\d{4}").any():
        forms += [BareClock("", 2), BareClock("", 3)]
    if name.words & {"hour", "hora", "heure"}:
        forms.insert(0, BareClock("", 1))
    elif not name.has(TIME):
        return None
    return next((form for form in forms if form.fits(cells)), None)
