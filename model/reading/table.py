"""An upload as text columns, kept on disk and read in batches."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.reading.errors import ReadError, call, listed, quoted
from tggan.model.reading.prefetch import map_ahead
from tggan.model.reading.roles.column_names import ColumnName, same_name
from tggan.model.reading.values.column_types import CellKind
from tggan.model.reading.values.typed import as_text


@dataclass
class Table:
    """Columns are indexed by position. Cells are stripped, and empty ones are null."""

    names: list[str]  # distinct and not empty
    has_header: bool
    parts: list[Path]
    lines: Ints  # of each row in the file
    sample: list[pl.Series]  # of each column: evenly spaced rows, or all rows of a short file
    sample_rows: Ints
    kinds: list[CellKind]
    row_noun: str = "line"  # for messages: line, row or record
    separator: str | None = None
    timezone: str | None = None
    comments: list[str] = field(default_factory=list)  # from the top of the file
    overlong: list[int] = field(default_factory=list)  # lines with more cells than columns
    notes: list[str] = field(default_factory=list)  # for the owner
    keyed: bool = False  # whether the names are the keys of the records, so that any row adds some
    unsettled: list[str] = field(default_factory=list)  # as in `Layout`

    @property
    def height(self) -> int:
        return len(self.lines)

    @property
    def columns(self) -> range:
        return range(len(self.names))

    def name(self, column: int) -> ColumnName:
        return ColumnName.of(self.names[column])

    def title(self, column: int) -> str:
        return f"Column {quoted(self.names[column])}" if self.has_header else f"Column {column}"

    def unused_name(self, name: str) -> str:
        """For a column that only the output has."""
        if name in self.names and self.keyed:
            self.unsettled.append(f"the key {quoted(name)}, which the output needs (rename it)")
        return self.unused_name(f"{name}_") if name in self.names else name

    def option(self, column: int) -> str:
        """The value by which an option names this column."""
        return self.names[column] if self.has_header else str(column)

    def find(self, text: str, option: str) -> int:
        """The column that an option refers to."""
        text = text.strip()
        if text in self.names:
            return self.names.index(text)
        if text.isdecimal() and len(text) < 9 and int(text) in self.columns:
            return int(text)
        alike = [column for column in self.columns if same_name(self.names[column], text)]
        if len(alike) != 1:
            raise self.refusal(f"There is no column {quoted(text)} for {option}.", option)
        return alike[0]

    def refusal(
        self,
        message: str,
        option: str | None = None,
        options: dict[str, str] | None = None,
        others: Sequence[dict[str, str]] = (),
    ) -> ReadError:
        """A refusal that starts with `message`, and lists the columns."""
        first = [cells[0] or "" for cells in self.sample]
        listing = (
            f"The columns are {listed(self.names)}."
            if self.has_header
            else f"There is no header, and the first row is {listed(first)}."
        )
        columns = [self.option(column) for column in self.columns]
        return ReadError(
            f"{message} {listing}", option, options=options, others=others, columns=columns
        )

    @contextmanager
    def named_in_refusals(self) -> Iterator[None]:
        """Give each refusal the columns, so that a form can offer them."""
        try:
            yield
        except ReadError as error:
            error.columns = [self.option(column) for column in self.columns]
            raise

    def choice(self, columns: list[int], option: str) -> ReadError:
        """A refusal that asks which of several columns it is, and proposes the first."""
        proposal = {option: self.option(columns[0])}
        return self.refusal(
            f"The {option} may be any of {listed(self.names[column] for column in columns)}. For "
            f"the first, add {call(**proposal)} to the call.",
            options=proposal,
            others=[{option: self.option(column)} for column in columns[1:]],
        )

    def batches(self, column: int) -> Iterator[pl.Series]:
        return map(as_text, self.typed_batches(column))

    def typed_batches(self, column: int) -> Iterator[pl.Series]:
        """Numbers and timestamps as such, if the file has them so. Otherwise text."""

        def load(part: Path) -> pl.Series:
            return pl.read_parquet(part, columns=[str(column)], glob=False).to_series()

        return map_ahead(load, self.parts)

    def dtype(self, column: int) -> pl.DataType:
        return pl.read_parquet_schema(self.parts[0])[str(column)]

    def cells(self, column: int, rows: Ints) -> list[str | None]:
        """The text of a few rows, given in ascending order."""
        found: list[str | None] = []
        start = 0
        for batch in self.typed_batches(column):
            within = rows[(rows >= start) & (rows < start + len(batch))]
            found.extend(as_text(batch.gather(within - start)).to_list())
            start += len(batch)
            if len(found) == len(rows):
                break
        return found

    def distinct(self, column: int) -> tuple[pl.Series, pl.Series]:
        """A column's distinct texts, and each row's index into them."""
        if not self.dtype(column).is_integer():
            return encode(self.batches(column))
        numbers = pl.concat(self.typed_batches(column))
        found = numbers.drop_nulls().unique(maintain_order=True)
        places = pl.int_range(len(found), dtype=pl.UInt32, eager=True)
        return as_text(found), numbers.replace_strict(found, places, return_dtype=pl.UInt32)

    def line_list(self, rows: Ints, most: int = 5) -> str:
        lines = ", ".join(map(str, np.sort(self.lines[rows])[:most].tolist()))
        return f"{self.row_noun}{'s' * (len(rows) > 1)} {lines}{', …' * (len(rows) > most)}"


def text_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Through Arrow's plain strings, since a slice would keep its whole batch's text alive."""
    rows = pl.DataFrame([as_text(cells) for cells in rows])
    return pl.DataFrame(rows.to_arrow(compat_level=pl.CompatLevel.oldest()))


def encode(batches: Iterator[pl.Series]) -> tuple[pl.Series, pl.Series]:
    categories = pl.Categories.random()
    coded = pl.concat([batch.cast(pl.Categorical(categories)) for batch in batches])
    return categories.to_series(), coded.to_physical()
