"""Read CSV, and text with white space between its cells."""

import csv
import re
from collections.abc import Iterator
from io import StringIO
from itertools import islice
from pathlib import Path

import polars as pl

from tggan.model.reading import limits
from tggan.model.reading.errors import ReadError
from tggan.model.reading.formats.csv_dialect import Dialect, find_dialect
from tggan.model.reading.formats.csv_records import read_records, unclosed_quote
from tggan.model.reading.formats.raw_cells import BATCH_CELLS, RawCells, is_comment, numbered

_HEAD_LINES = 200


def read_delimited(path: Path, separator: str | None, nodes: set[str] | None) -> RawCells:
    """`path` holds UTF-8 with plain line ends. With `nodes`, it is a table of those."""
    lines = list(islice(StringIO(next(_blocks(path), "")), _HEAD_LINES))
    _check_lines(lines)
    if nodes and any(line.strip() in nodes for line in lines):
        separator = "\x1f"  # a bare list, whose names may hold spaces and commas
    try:
        dialect = find_dialect(lines, separator, 2 if nodes else 3)
        rows = dialect.split(lines)
    except csv.Error as error:
        raise unclosed_quote() from error
    width = max((len(row) for row in rows if row and not is_comment(row[0])), default=1)
    limits.check_columns(width)
    if dialect.separator == " ":
        return RawCells(_words(path, dialect, width + 1), separator=" ", width=width)
    padded = re.compile(f'(?:^|{re.escape(dialect.separator)}) +"', re.MULTILINE)
    if any(' "' in block and padded.search(block) for block in _blocks(path)):
        path = _without_padding(path, dialect.separator)
    overlong: list[int] = []
    batches = read_records(path, dialect.separator, width, overlong)
    return RawCells(batches, separator=dialect.separator, width=width, overlong=overlong)


def _check_lines(lines: list[str]) -> None:
    filled = [line for line in lines if line.strip()]
    if not filled:
        raise ReadError("The file is empty. Check the export; with curl, use --data-binary @FILE.")
    if filled[0].count("\0") > len(filled[0]) / 3:
        raise ReadError(
            "The file has a zero byte beside each letter. Save it as UTF-8, or name its encoding, "
            "as in encoding=utf-16-le or encoding=utf-32.",
            options={"encoding": "utf-16-le"},
            others=[{"encoding": "utf-16-be"}, {"encoding": "utf-32"}],
        )
    if len(lines) == 1 and not lines[0].endswith("\n") and not _is_one_row(lines[0]):
        raise _no_line_ends()
    _check_length(max(map(len, filled)))


def _check_length(characters: int) -> None:
    limits.check(characters, limits.LINE, "A line has more than {} characters", "Shorten it.")


def _is_one_row(line: str) -> bool:
    return len(cells := re.split(r"[\s,;|]+", line.strip())) <= 4 and cells[0].isdecimal()


def _no_line_ends() -> ReadError:
    return ReadError(
        "The file is a single line, with no rows under it. curl -d strips line ends: send the "
        "file with --data-binary @FILE."
    )


def _blocks(path: Path) -> Iterator[str]:
    """Whole lines, many at a time."""
    with path.open(encoding="utf-8", newline="\n") as file:
        while block := file.read(2**20):
            rest = file.readline(limits.LINE + 1)
            if len(rest) > limits.LINE and "\n" not in block:
                raise _no_line_ends()
            _check_length(len(rest))
            yield block + rest


def _words(path: Path, dialect: Dialect, width: int) -> Iterator[pl.DataFrame]:
    line = 1
    for block in _blocks(path):
        lines = pl.Series([block.removesuffix("\n")]).str.split("\n")[0]
        for part in lines.to_frame("text").iter_slices(BATCH_CELLS // width):
            words = part["text"].str.extract_all(dialect.word)
            cells = pl.DataFrame(
                {str(place): words.list.get(place, null_on_oob=True) for place in range(width)}
            )
            if '"' in block:
                cells = cells.select(pl.all().str.replace(r'^"(.*)"$', "$1"))
            yield numbered(cells, line)
            line += part.height


def _without_padding(path: Path, separator: str) -> Path:
    """Drop spaces before opening quotes, which would otherwise be read as part of the cell."""
    padding = re.compile(f'(^|{re.escape(separator)}) *("(?:[^"]|"")*")', re.MULTILINE)
    target = path.with_name("unpadded")
    with target.open("w", encoding="utf-8", newline="") as file:
        file.writelines(padding.sub(r"\1\2", block) for block in _blocks(path))
    return target
