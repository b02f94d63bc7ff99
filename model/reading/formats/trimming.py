"""Remove padding, empty margins, comments and repeated headers from a table."""

from collections.abc import Iterator

import polars as pl

from tggan.model.core.spellings import SPELLINGS
from tggan.model.reading import limits
from tggan.model.reading.errors import ReadError, counted
from tggan.model.reading.formats.header import Row, ends_in_list
from tggan.model.reading.formats.raw_cells import COMMENT, MAYBE_COMMENT, RawCells

_PADDING = " \t\n\0\x1a\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"
# A recorded route may be of any length, and only its first and last points are read.
_LINES = "|".join(f"(?s:{each.sign})" for each in SPELLINGS.values() if each.is_line)
_LINE_END = 2000  # characters


def no_rows() -> ReadError:
    return ReadError("The file has no rows of data. Check the export that wrote it.")


def strip_cells(batch: pl.DataFrame) -> pl.DataFrame:
    """Cells without the spaces around them, and no blank rows."""
    if pl.String in batch.dtypes:
        batch = _strip_texts(batch)
    return batch.filter(pl.any_horizontal(pl.exclude("line").is_not_null()))


def _strip_texts(batch: pl.DataFrame) -> pl.DataFrame:
    cells = pl.col(pl.String)
    longest = batch.select(pl.max_horizontal(cells.str.len_bytes()).fill_null(0)).to_series()
    if (longest > limits.CELL).any():
        ends = cells.str.head(_LINE_END) + " " + cells.str.tail(_LINE_END)
        route = (cells.str.len_bytes() > limits.CELL) & cells.str.contains(_LINES)
        batch = batch.with_columns(pl.when(route).then(ends).otherwise(cells))
    for row in (longest > limits.CELL).arg_true():
        limits.check(
            max(len(cell or "") for cell in batch[row].select(cells).row(0)),
            limits.CELL,
            f"A cell in row {batch['line'][row]} has more than {{}} characters",
            "Leave that column out of the export, or close the quote that opens it.",
        )
    # Looking at both ends takes a fifth of the time that stripping does.
    visible = pl.lit("!"), pl.lit("~")
    trim = (cells == "") | (cells.is_between(*visible) & cells.str.tail(1).is_between(*visible))
    padded = [column.name for column in batch.select(trim.all()) if not column.item()]
    batch = batch.with_columns(pl.col(padded).str.strip_chars(_PADDING))
    return batch.with_columns(pl.when(cells != "").then(cells))


def has_row_names(rows: pl.DataFrame, names: Row) -> bool:
    """R numbers the rows in a first column, and leaves that column out of the header."""
    filled = sum(cells.count() > len(cells) / 2 for cells in rows)
    counted_up = rows["0"].to_list() == [str(row + 1) for row in range(max(len(rows), 10))]
    return counted_up and None in names and names.index(None) == filled - 1


def span(rows: pl.DataFrame, names: Row | None, raw: RawCells) -> slice:
    """The columns of the table, without the margins around it."""
    rows = rows.filter(~pl.col("0").str.contains(COMMENT).fill_null(False))
    shares = [1 - cells.null_count() / max(len(cells), 1) for cells in rows] if len(rows) else []
    named = [place for place, name in enumerate(names or ()) if name]
    used = [place for place, share in enumerate(shares) if share > 0]
    usual = [place for place, share in enumerate(shares) if share >= 0.5]
    if not used:
        raise no_rows()
    left = min(named + usual or used)  # one cell in the margin must not renumber the columns
    if raw.separator is None:  # in a sheet, a cell cannot slip into the next column
        return slice(left, max(named + used) + 1)
    if named and usual and usual[-1] > named[-1] and not ends_in_list(names or []):
        raise ReadError(
            f"The header names {counted(named[-1] + 1, 'column')}, but the rows have "
            f"{usual[-1] + 1} cells. Name every column, and put quotes around cells that hold "
            "the separator."
        )
    return slice(left, max(named or usual or used) + 1)


def data_rows(
    batches: Iterator[pl.DataFrame], columns: list[str], names: Row | None, raw: RawCells
) -> Iterator[pl.DataFrame]:
    """Without comments and repeated headers. Rows that reach past the table are set aside."""
    start = pl.col("0")
    aside = start.str.contains(COMMENT)
    if names and names[0] == "#":
        aside = start.str.contains("^```")
    if names:
        repeats = [pl.col(key) == name for key, name in zip(columns, names, strict=True) if name]
        ruled = pl.all_horizontal(pl.col(columns).str.starts_with("--"))  # as SQL shells print
        aside |= pl.all_horizontal(repeats) | ruled
    passed = 0
    for batch in batches:
        kept = batch.filter(~aside.fill_null(False))
        kept = kept.filter(~_unspaced_comments(kept))
        passed += batch.height - kept.height
        margin = [key for key in kept.columns[1:] if key not in columns]
        if margin and raw.separator is not None and not ends_in_list(names or []):
            overlong = pl.any_horizontal(pl.col(margin).is_not_null())
            raw.overlong += kept.filter(overlong)["line"].to_list()
            kept = kept.filter(~overlong)
        yield kept.select("line", *(pl.col(key).alias(str(i)) for i, key in enumerate(columns)))
    if passed:
        raw.notes.append(f"Passed over {counted(passed, 'line')} of comments or repeated headers.")


def _unspaced_comments(batch: pl.DataFrame) -> pl.Series:
    """Comments such as "#first day". An edge from "#tag" has digits in another cell."""
    marked = pl.col("0").str.contains(MAYBE_COMMENT).fill_null(False)
    if batch.width > 2 and batch.select(marked.any()).item():
        marked &= ~pl.any_horizontal(pl.exclude("line", "0").str.contains(r"\d")).fill_null(False)
    return batch.select(marked).to_series()
