"""Parse numbers with a decimal point or a decimal comma."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Mask
from tggan.model.reading.errors import ReadError, quoted
from tggan.model.reading.table import Table
from tggan.model.reading.values.column_types import is_missing

_MOST_DECIMALS = 10


@dataclass(frozen=True)
class Numbers:
    values: Floats  # NaN where empty or unreadable
    unreadable: Mask


def read_numbers(table: Table, column: int, decimal_comma: bool | None) -> Numbers:
    if table.dtype(column).is_numeric():
        numbers = pl.concat(table.typed_batches(column)).cast(pl.Float64).to_numpy()
        return Numbers(np.where(np.isinf(numbers), np.nan, numbers), np.isinf(numbers))
    if decimal_comma is None:
        decimal_comma = has_decimal_comma(table, column)
    values, unreadable = np.empty(table.height), np.zeros(table.height, bool)
    start = 0
    for cells in table.batches(column):
        parsed = parse_numbers(cells, decimal_comma)
        rows = slice(start, start := start + len(cells))
        values[rows] = parsed.to_numpy()
        if parsed.null_count() > cells.null_count():
            unreadable[rows] = (parsed.is_null() & ~is_missing(cells)).to_numpy()
    return Numbers(values, unreadable)


def parse_numbers(cells: pl.Series, decimal_comma: bool) -> pl.Series:
    """Null where a cell is no finite number."""
    numbers = cells.cast(pl.Float64, strict=False)
    if decimal_comma or numbers.null_count() > cells.null_count():
        point, group = (",", ".") if decimal_comma else (".", ",")
        text = _bare(cells)
        grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{point}]\d*)?$")
        valid = grouped | ~text.str.contains(group, literal=True)
        plain = text.str.replace_all(group, "", literal=True).str.replace(point, ".", literal=True)
        numbers = plain.cast(pl.Float64, strict=False).set(~valid.fill_null(False), None)
    return numbers.set(~numbers.is_finite().fill_null(False), None)


def sample_numbers(cells: pl.Series) -> pl.Series:
    """Parse a sample of a column, with whichever decimal mark reads more of it."""
    return parse_numbers(cells, reads_better_with_comma(cells))


def reads_better_with_comma(cells: pl.Series) -> bool:
    unread = parse_numbers(cells, False).null_count()
    return unread > cells.null_count() and parse_numbers(cells, True).null_count() < unread


def decimals_of(values: Floats) -> int | None:
    """The fewest decimals that write every value exactly. None if they need full precision."""
    left = values[np.isfinite(values)]
    if len(left) and max(-left.min(), left.max()) >= 2**62:
        return None
    for decimals in range(_MOST_DECIMALS + 1):
        head = left[:1000]
        if (head.round(decimals) == head).all():
            left = left[left.round(decimals) != left]
            if not len(left):
                return decimals
    return None


def _bare(cells: pl.Series) -> pl.Series:
    """Without currency signs, and without spaces or apostrophes between thousands."""
    text = cells.str.normalize("NFKC").str.replace("\u2212", "-").str.strip_chars("$€£¥ ")
    spaced = text.str.contains(r"^[-+]?\d{1,3}([ '\u2019]\d{3})+([.,]\d*)?$").fill_null(False)
    return text.str.replace_all(r"[ '\u2019]", "").zip_with(spaced, text)


def has_decimal_comma(table: Table, column: int) -> bool:
    """Decided by the numbers that only one mark can read."""
    if table.dtype(column).is_numeric():
        return False
    for_comma = for_point = 0
    unsettled = None
    marks = "[.,]" if table.separator == ";" else ","  # semicolons suggest 1.234 for 1234
    if not any(cells.str.contains(marks).any() for cells in table.batches(column)):
        return False
    for cells in table.batches(column):
        marked = cells.filter(cells.str.contains("[.,]"))
        by_point, by_comma = (parse_numbers(marked, comma).is_not_null() for comma in (False, True))
        for_point += int((by_point & ~by_comma).sum())
        for_comma += int((by_comma & ~by_point).sum())
        unsettled = unsettled or next(iter(marked.filter(by_point & by_comma)), None)
    if unsettled and not for_comma and not for_point:
        raise ReadError(
            f"{table.title(column)} has numbers such as {quoted(unsettled)}, whose mark may set "
            "off decimals or thousands. Add decimal_comma=true if decimals follow a comma, or "
            "decimal_comma=false if they follow a point.",
            options={"decimal_comma": str(table.separator == ";").lower()},
            others=[{"decimal_comma": str(table.separator != ";").lower()}],
        )
    return for_comma > for_point
