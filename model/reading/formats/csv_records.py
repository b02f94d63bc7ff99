"""Parse CSV rows with pyarrow, and keep the line number of each."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv

from tggan.model.core.arrays import Ints
from tggan.model.reading import limits
from tggan.model.reading.errors import ReadError
from tggan.model.reading.formats.raw_cells import BATCH_CELLS, is_comment, numbered

_MOST_OVERLONG = 100_000


def read_records(
    path: Path, separator: str, width: int, overlong: list[int]
) -> Iterator[pl.DataFrame]:
    """Rows of more than `width` cells are left out, and their lines added to `overlong`."""
    waiting: list[Any] = []  # left out by the parser, which runs ahead of its batches
    first = line = 1  # the number of the next record, and its line

    def leave_out(row: Any) -> str:
        waiting.append(row)
        return "skip" if len(waiting) + len(overlong) <= _MOST_OVERLONG else "error"

    def place(inner: Ints) -> Ints:
        """The lines of the next rows, which hold `inner` line breaks each."""
        nonlocal first, line
        passed = 0
        while passed < len(waiting) and waiting[passed].number <= first + len(inner) + passed:
            passed += 1
        rows = waiting[:passed]
        del waiting[:passed]
        at = np.array([row.number - first for row in rows], np.int64)
        heights = 1 + np.insert(inner, at - np.arange(passed), [r.text.count("\n") for r in rows])
        lines = line + np.cumsum(heights) - heights
        overlong.extend(
            start
            for start, row in zip(lines[at].tolist(), rows, strict=True)
            if row.text.strip(f"{separator} ") and not is_comment(row.text)
        )
        first, line = first + len(heights), line + int(heights.sum())
        return np.delete(lines, at)

    try:
        for batch in _parse(path, separator, width, leave_out):
            cells = pl.DataFrame(batch)
            inner = _line_breaks(batch, cells)
            lines = place(inner)
            _check_quotes(cells.filter(inner > 0), lines[inner > 0], separator)
            yield numbered(cells, 0).with_columns(line=pl.Series(lines, dtype=pl.UInt32))
    except pa.ArrowInvalid as error:
        if len(waiting) + len(overlong) <= _MOST_OVERLONG:
            raise unclosed_quote(f"after line {line - 1:,}") from error
        raise ReadError(
            f"More than {_MOST_OVERLONG:,} rows have more cells than the first rows. Export one "
            "table, with quotes around cells that hold the separator."
        ) from error
    place(np.zeros(0, np.int64))


def unclosed_quote(where: str = "near the top") -> ReadError:
    return ReadError(
        f"A quote that opens {where} is not closed, so that the following rows run into one cell, "
        f"or a line there has more than {limits.LINE:,} characters. Close the quote or remove it."
    )


def _parse(
    path: Path, separator: str, width: int, leave_out: Callable[[Any], str]
) -> Iterator[pa.RecordBatch]:
    names = [str(place) for place in range(width)]
    # Short rows are padded, so a block of blank lines costs its size times the width.
    block = max(2**17, 2**25 // max(width, 8))
    batches = csv.open_csv(
        pa.OSFile(str(path)),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=block),
        csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            pad_short_rows=True,
            invalid_row_handler=leave_out,
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    rows = BATCH_CELLS // width
    for batch in batches:
        for start in range(0, batch.num_rows, rows):
            yield batch.slice(start, rows)


def _line_breaks(batch: pa.RecordBatch, cells: pl.DataFrame) -> Ints:
    if not any(b"\n" in bytes(column.buffers()[2]) for column in batch.columns):
        return np.zeros(cells.height, np.int64)
    counts = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
    return cells.select(counts.cast(pl.Int64)).to_series().to_numpy()


def _check_quotes(broken: pl.DataFrame, lines: Ints, separator: str) -> None:
    """A cell with line breaks, and with the separators of whole rows, has swallowed rows."""
    if broken.is_empty():
        return
    separators = pl.all().str.count_matches(separator, literal=True)
    breaks = pl.all().str.count_matches("\n", literal=True)
    rows_inside = pl.all().str.strip_chars().str.count_matches("\n", literal=True)
    swallowed = (rows_inside > 0) & (separators >= max(broken.width - 1, 1) * (breaks - 1).clip(1))
    found = broken.select(pl.any_horizontal(swallowed).fill_null(False)).to_series().arg_true()
    if len(found):
        raise unclosed_quote(f"on line {lines[found[0]]:,}")
