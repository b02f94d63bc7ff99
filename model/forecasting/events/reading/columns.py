"""Find a file's source, target and time: in the dataset's own columns, or under those names."""

import re
from pathlib import Path

import polars as pl

from tggan.model.core.layout import Column, Layout
from tggan.model.errors import InputError, TooLargeError
from tggan.model.options.reading import ReadOptions
from tggan.model.reading.errors import listed
from tggan.model.reading.formats.opening import open_table
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.column_names import same_name
from tggan.model.reading.table import Table

PLAIN_NAMES = ("source", "target", "time")
_OF_THE_FILE = ("header", "separator", "encoding", "sheet")


def open_edges(
    path: Path, layout: Layout, options: ReadOptions, scratch: Path
) -> tuple[Table, Roles]:
    """With the dataset's separator, header and so on, or else with none of them."""
    given = ReadOptions(**{name: getattr(options, name) for name in _OF_THE_FILE})
    errors = []
    for attempt, settings in enumerate(dict.fromkeys([given, ReadOptions()])):
        (folder := scratch / str(attempt)).mkdir()
        try:
            table = open_table(path, settings, folder)
            return table, _roles(table, layout)
        except TooLargeError:
            raise
        except InputError as error:
            errors.append(error)
    raise errors[0]


def time_columns(layout: Layout) -> list[Column]:
    """The column of the time, after that of its date if it holds only clock times."""
    time = layout.having("time")[0]
    is_clock = time.form and time.form.kind == "text" and not re.search("[Yy]", time.form.pattern)
    parts = layout.having("time_part") if is_clock else []
    dates = [c for c in parts if c.form and (c.form.kind != "text" or "d" in c.form.pattern)]
    return [*dates[:1], time]


def place_column(layout: Layout) -> str | None:
    """Of a dataset of taps, whose source and target are both named after it."""
    source, target = (layout.having(end)[0].name for end in ("source", "target"))
    place = source.removeprefix("source_")
    return place if layout.having("person") and target == f"target_{place}" else None


def as_written(table: Table, roles: Roles) -> pl.DataFrame:
    """All cells as text, but for numbers that name no node and would be written the same again."""
    named = dict(zip((*roles.ends, roles.time[-1]), PLAIN_NAMES, strict=True))
    columns = []
    for column, name in enumerate(table.names):
        cells = pl.concat(table.batches(column))
        if table.kinds[column] == "number" and column not in roles.ends:
            numbers = (cells.cast(kind, strict=False) for kind in (pl.Int64, pl.Float64))
            cells = next((each for each in numbers if each.cast(pl.String).equals(cells)), cells)
        columns.append(cells.alias(name if table.has_header else named.get(column, name)))
    return pl.DataFrame(columns)


def _roles(table: Table, layout: Layout) -> Roles:
    columns = *layout.having("source"), *layout.having("target"), *time_columns(layout)
    own = [column.name for column in columns]
    choices = []
    if table.has_header:
        choices = [[_find(table, name) for name in names] for names in (own, PLAIN_NAMES)]
    elif "time" not in (cells[0] for cells in table.sample):  # or it is a header after all
        written = [column.name for column in layout.columns if column.written]
        if len(written) == len(table.names) and set(own) <= set(written):
            choices = [list(map(written.index, own))]
        elif len(table.names) == len(PLAIN_NAMES):
            choices = [list(table.columns)]
    for source, target, *time in choices:
        if min(source, target, *time) >= 0:
            return Roles(source, target, time=tuple(time))
    wanted = " or ".join(dict.fromkeys(map(listed, (own, PLAIN_NAMES))))
    raise table.refusal(f"The forecaster needs the columns {wanted}.")


def _find(table: Table, name: str) -> int:
    """-1 if there is none."""
    alike = (column for column in table.columns if same_name(table.names[column], name))
    return table.names.index(name) if name in table.names else next(alike, -1)
