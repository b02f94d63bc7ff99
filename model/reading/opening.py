"""From a file of any kind to a table."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from tggan.model.options.reading import ReadOptions
from tggan.model.reading import limits
from tggan.model.reading.ahead import map_ahead
from tggan.model.reading.cells import kind_of
from tggan.model.reading.decoding import decode
from tggan.model.reading.delimited import read_delimited
from tggan.model.reading.documents import is_json, read_json
from tggan.model.reading.grid import COMMENT, MAYBE_COMMENT, Grid
from tggan.model.reading.header import Row, find_top
from tggan.model.reading.parquet import read_parquet
from tggan.model.reading.refusal import ReadError, counted
from tggan.model.reading.table import Table
from tggan.model.reading.unpacking import unpack
from tggan.model.reading.workbook import read_workbook

_SAMPLE_CELLS = 200_000
_TOP_ROWS = 100
_PADDING = " \t\n\0\x1a\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"


def open_table(
    path: Path, options: ReadOptions, scratch: Path, nodes: set[str] | None = None
) -> Table:
    """A table of nodes may hold no numbers, so that only its `nodes` tell rows from a header."""
    grid = _open_grid(path, options, scratch, nodes)
    batches: Iterator[pl.DataFrame] = filter(len, map_ahead(_tidy, grid.batches))
    first = next(batches, None)
    if first is None:
        raise _no_rows()
    names: Row | None = None if grid.names is None else [n.strip() or None for n in grid.names]
    comments: list[str] = []
    columns = first.columns[1:]
    if grid.names is None:
        top = first.head(_TOP_ROWS).drop("line")
        rows = [list(row) for row in top.iter_rows()]
        found = find_top(rows, options.header, grid.separator == " ", nodes or set())
        comments = [" ".join(filter(None, row)) for row in rows[: found.first]]
        first, names = first.slice(found.first), found.names
        if names and _has_row_names(first.head(1000).drop("line"), names):
            names = [None, *names[:-1]]
        span = _span(first.head(1000).drop("line"), names, grid)
        columns, names = columns[span], names and names[span]
        batches = _data_rows(chain([first], batches), columns, names, grid)
    else:
        batches = chain([first], batches)
    parts, lines, sample, step = _spill(batches, scratch)
    return Table(
        _distinct_names(names or [None] * len(columns)),
        names is not None,
        parts,
        lines.to_numpy(),
        sample,
        np.arange(0, len(lines), step),
        [kind_of(cells) for cells in sample],
        grid.counts,
        grid.separator,
        grid.timezone,
        comments,
        sorted(grid.overlong),
        grid.notes,
    )


def _open_grid(path: Path, options: ReadOptions, scratch: Path, nodes: set[str] | None) -> Grid:
    path, kind = unpack(path, scratch, options.sheet)
    if kind == "parquet":
        return read_parquet(path)
    if kind == "workbook":
        return read_workbook(path, options.sheet)
    text = scratch / "text"
    encoding, lines = decode(path, text, options.encoding)
    if path.parent == scratch:
        path.unlink()
    if is_json(text):
        grid = read_json(text, "nodes" if nodes else options.sheet)
    else:
        grid = read_delimited(text, options.separator, nodes)
    limits.check_cells(lines * grid.width)
    if not options.encoding and not encoding.lower().startswith("utf"):
        grid.notes.append(
            f"The text was read as {encoding}. If names look wrong, save the file as UTF-8 or add "
            "the encoding: encoding=cp1250 for Central Europe, encoding=cp1254 for Turkish, or "
            "encoding=cp1257 for the Baltic."
        )
    return grid


def _no_rows() -> ReadError:
    return ReadError("The file has no rows of data. Check the export that wrote it.")


def _tidy(batch: pl.DataFrame) -> pl.DataFrame:
    """Cells without the spaces around them, and no blank rows."""
    cells = pl.exclude("line")
    longest = batch.select(pl.max_horizontal(cells.str.len_bytes()).fill_null(0)).to_series()
    for row in (longest > limits.CELL).arg_true():
        limits.check(
            max(len(cell or "") for cell in batch.row(row)[1:]),
            limits.CELL,
            f"A cell in row {batch['line'][row]} has more than {{}} characters",
            "Leave that column out of the export, or close the quote that opens it.",
        )
    # Looking at both ends takes a fifth of the time that stripping does.
    visible = pl.lit("!"), pl.lit("~")
    trim = (cells == "") | (cells.is_between(*visible) & cells.str.tail(1).is_between(*visible))
    padded = [column.name for column in batch.select(trim.all()) if not column.item()]
    batch = batch.with_columns(pl.col(padded).str.strip_chars(_PADDING))
    batch = batch.with_columns(pl.when(cells != "").then(cells))
    return batch.filter(pl.any_horizontal(cells.is_not_null()))


def _has_row_names(rows: pl.DataFrame, names: Row) -> bool:
    """R numbers the rows in a first column, and leaves that column out of the header."""
    filled = sum(cells.count() > len(cells) / 2 for cells in rows)
    counted_up = rows["0"].to_list() == [str(row + 1) for row in range(max(len(rows), 10))]
    return counted_up and None in names and names.index(None) == filled - 1


def _span(rows: pl.DataFrame, names: Row | None, grid: Grid) -> slice:
    """The columns of the table, without the margins around it."""
    rows = rows.filter(~pl.col("0").str.contains(COMMENT).fill_null(False))
    shares = [1 - cells.null_count() / max(len(cells), 1) for cells in rows] if len(rows) else []
    named = [place for place, name in enumerate(names or ()) if name]
    used = [place for place, share in enumerate(shares) if share > 0]
    usual = [place for place, share in enumerate(shares) if share >= 0.5]
    if not used:
        raise _no_rows()
    if grid.separator is None:  # in a sheet, a cell cannot slip into the next column
        return slice(min(named + used), max(named + used) + 1)
    if named and usual and usual[-1] > named[-1]:
        raise ReadError(
            f"The header names {counted(named[-1] + 1, 'column')}, but the rows have "
            f"{usual[-1] + 1} cells. Name every column, and put quotes around cells that hold "
            "the separator."
        )
    return slice(min(named + used), max(named or usual or used) + 1)


def _data_rows(
    batches: Iterator[pl.DataFrame], columns: list[str], names: Row | None, grid: Grid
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
        kept = kept.filter(~_wordy_comments(kept))
        passed += batch.height - kept.height
        if margin := [key for key in kept.columns[1:] if key not in columns]:
            overlong = pl.any_horizontal(pl.col(margin).is_not_null())
            grid.overlong += kept.filter(overlong)["line"].to_list()
            kept = kept.filter(~overlong)
        yield kept.select("line", *(pl.col(key).alias(str(i)) for i, key in enumerate(columns)))
    if passed:
        grid.notes.append(f"Passed over {counted(passed, 'line')} of comments or repeated headers.")


def _wordy_comments(batch: pl.DataFrame) -> pl.Series:
    """Such as "#first day". An edge from "#tag" has other cells, and digits in one of them."""
    marked = pl.col("0").str.contains(MAYBE_COMMENT).fill_null(False)
    if batch.width > 2 and batch.select(marked.any()).item():
        marked &= ~pl.any_horizontal(pl.exclude("line", "0").str.contains(r"\d")).fill_null(False)
    return batch.select(marked).to_series()


def _spill(
    batches: Iterator[pl.DataFrame], scratch: Path
) -> tuple[list[Path], pl.Series, list[pl.Series], int]:
    """Write the rows to disk, and keep every so many as the sample."""
    parts: list[Path] = []
    lines: list[pl.Series] = []
    sample: list[pl.DataFrame] = []
    height, size, step = 0, 0.0, 1
    for batch in filter(len, batches):
        cells = batch.drop("line")
        parts.append(scratch / f"part-{len(parts)}")
        cells.write_parquet(parts[-1], compression="lz4", statistics=False)
        lines.append(batch["line"])
        # Through Arrow's plain strings, since a slice would keep the whole batch's text alive.
        some = cells.gather_every(step, -height % step)
        sample.append(pl.DataFrame(some.to_arrow(compat_level=pl.CompatLevel.oldest())))
        height += batch.height
        size += cells.estimated_size()
        limits.check_rows(height)
        limits.check_unpacked(int(size), int(size))
        while height // step > max(2 * _SAMPLE_CELLS // max(cells.width, 10), 1):
            sample, step = [pl.concat(sample).gather_every(2)], step * 2
    if not parts:
        raise _no_rows()
    return parts, pl.concat(lines), pl.concat(sample).rechunk().get_columns(), step


def _distinct_names(names: Row) -> list[str]:
    distinct: dict[str, None] = {}
    for place, given in enumerate(names):
        name = re.sub(r"\s*\n\s*", " ", given or f"column_{place}")
        while name in distinct:
            name = f"{name}_{place}"
        distinct[name] = None
    return list(distinct)
