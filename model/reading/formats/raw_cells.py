"""Batches of text cells, which the reader of every format yields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

BATCH_CELLS = 2**20

# A line that starts like this is a comment, whatever follows. "#12" and "#tag" may be nodes.
COMMENT = r"^(?:[#%]+(?:\s|$)|//(?:\s|$)|```|sep=.?$)"
MAYBE_COMMENT = r"^[#%]"


def is_comment(text: str | None) -> bool:
    return bool(text and re.match(f"{COMMENT}|{MAYBE_COMMENT}", text))


@dataclass
class RawCells:
    """Each batch has the column `line`, then "0", "1" and so on: String, or typed in Parquet."""

    batches: Iterator[pl.DataFrame]
    names: list[str] | None = None  # None where any header is among the rows
    row_noun: str = "line"  # for messages: line, row or record
    separator: str | None = None
    width: int = 1  # of a text file, to which short rows are padded
    timezone: str | None = None  # where the file states one
    overlong: list[int] = field(default_factory=list)  # lines left out for too many cells
    notes: list[str] = field(default_factory=list)
    keyed: bool = False  # whether the names are the keys of the records, so that any row adds some
    unsettled: list[str] = field(default_factory=list)  # as in `Layout`


def numbered(cells: pl.DataFrame, first_line: int) -> pl.DataFrame:
    by_position = cells.rename(dict(zip(cells.columns, map(str, range(cells.width)), strict=True)))
    return by_position.with_row_index("line", first_line)
