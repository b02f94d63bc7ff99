"""Read the optional node table: names, coordinates and other attributes."""

from collections.abc import Iterable
from dataclasses import MISSING, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from tggan.model.core.dataset import Dataset
from tggan.model.core.layout import Layout
from tggan.model.options.fields import option
from tggan.model.options.reading import ReadOptions
from tggan.model.reading import limits
from tggan.model.reading.bad_rows import BadRows
from tggan.model.reading.errors import ReadError, listed, quoted
from tggan.model.reading.formats.opening import open_table
from tggan.model.reading.roles.column_names import (
    COORDINATE,
    ID,
    PERSON,
    PLACE,
    ColumnName,
    same_name,
)
from tggan.model.reading.roles.other_columns import is_numeric
from tggan.model.reading.table import Table
from tggan.model.reading.values.categories import plain_text, whole_numbers
from tggan.model.reading.values.numbers import read_numbers

MOST_ROWS_FOR_A_NODE, SPARE_ROWS = 3, 5  # a public table may list a node again when it moves
PREVIEW_ROWS = 5
_CONTACT = frozenset({"phone", "email"})  # of a station, as often as of a person
_LEAST_UNIX_TIME = 10**8


@dataclass(frozen=True)
class NodeTable:
    """What a table of nodes holds. Consumers can get every column of it."""

    columns: list[str] = option(MISSING, "The key, as `node`, and then the attributes.")
    preview: list[dict[str, str | float | None]] = option(MISSING, "Its first rows.")

    @classmethod
    def of(cls, nodes: pl.DataFrame) -> "NodeTable":
        return cls(nodes.columns, nodes.head(PREVIEW_ROWS).to_dicts())


def read_nodes(path: Path, dataset: Dataset, public: bool = False) -> Dataset:
    """The nodes are in the column that holds the most of the dataset's.

    Operators list a station again when it moves, so a node's last row counts.
    """
    used = pl.concat([dataset.rows[end].unique() for end in ("source", "target")])
    used = used.unique().cast(pl.String)
    with TemporaryDirectory(prefix="tggan-") as scratch:
        table = open_table(path, ReadOptions(), Path(scratch), nodes=set(used))
        limits.check(table.height, limits.NODE_ROWS, "There are more than {} nodes", "")
        key, names = _find_nodes(table, used)
        if public and (sign := _sign_of_trips(table, key, names, used, dataset)):
            raise table.refusal(
                f"This table looks like trips, and cannot be public: {sign}. Give one row for "
                "each node, with only what anyone may know about it, such as its position.",
                "public",
            )
        bad_rows = BadRows(table)
        bad_rows.empty(key, names.is_null().to_numpy())
        columns = {"node": names}
        for column in table.columns:
            if column != key and table.kinds[column] != "empty":
                name = table.names[column]
                columns["node_" if name == "node" else name] = _attribute(table, column, bad_rows)
        try:
            usable = bad_rows.usable(skip_bad_rows=False)
        except ReadError as error:  # this call has no options to propose
            message = str(error).replace(", or add skip_bad_rows=true to the call", "")
            raise ReadError(message, lines=error.lines) from None
    nodes = pl.DataFrame(columns).filter(usable).unique("node", keep="last", maintain_order=True)
    return replace(dataset, nodes=nodes, nodes_public=public)


def trip_column(names: Iterable[str], layout: Layout) -> str | None:
    """The first of a node table's columns that is named like people's ids or the edges' times."""
    own = [column.name for column in layout.having("person", "sample", "time", "end_time")]
    for text in names:
        name = ColumnName.of(text)
        personal = name.is_id_of_person or name.is_id_of(PERSON - _CONTACT)
        if personal or any(same_name(text, each) for each in own):
            return text
    return None


def _sign_of_trips(
    table: Table, key: int, names: pl.Series, used: pl.Series, dataset: Dataset
) -> str | None:
    others = [column for column in table.columns if column != key]
    if found := trip_column((table.names[column] for column in others), dataset.layout):
        return f"it has the column {quoted(found)}"
    # Unused nodes must not water down the repeats of those that consumers will see.
    visited = names.filter(names.is_in(used.implode()))
    if len(visited) > MOST_ROWS_FOR_A_NODE * visited.n_unique() + SPARE_ROWS:
        return f"it has {len(visited):,} rows for {visited.n_unique():,} nodes"
    if any(_is_other_end(table, key, column, used) for column in others):
        return "it has both a source and a target"
    for column in others:
        if _holds_edge_times(table, column, dataset):
            return f"{table.title(column).replace('C', 'c', 1)} holds the edges' times"
    return None


def _is_other_end(table: Table, key: int, column: int, used: pl.Series) -> bool:
    sides = {table.name(key).side, table.name(column).side}
    cells = table.sample[column]
    return sides == {"start", "end"} and cells.is_in(used.implode()).sum() > len(cells) / 2


def _holds_edge_times(table: Table, column: int, dataset: Dataset) -> bool:
    """Whatever the column is called. Dates alone and small numbers would match by chance."""
    cells = table.sample[column].drop_nulls()
    if table.kinds[column] == "timestamp":
        wall_clock = cells.str.replace("T", " ").str.replace(r"(Z|[+-]\d\d:?\d\d)$", "")
        try:
            times = wall_clock.str.to_datetime(strict=False).dt.epoch("s").cast(pl.Float64)
        except pl.exceptions.PolarsError:
            return False
    elif table.kinds[column] == "number":
        times = cells.cast(pl.Float64, strict=False)
        times = times.set(times < _LEAST_UNIX_TIME, None)
    else:
        return False
    real = dataset.rows["time"].floor()
    found = real.filter(real.is_in(times.floor().implode())).n_unique()
    return found > max(times.n_unique() / 2, 2)


def _find_nodes(table: Table, used: pl.Series) -> tuple[int, pl.Series]:
    def score(column: int) -> tuple[int, bool]:
        found = used.is_in(_texts(table, column).implode()).sum()
        return int(found), table.name(column).only(ID, PLACE)

    scores = [score(column) for column in table.columns]
    key = scores.index(max(scores))
    if scores[key][0] < len(used) / 2:
        lacking = used.filter(~used.is_in(_texts(table, key).implode())).sort()
        raise table.refusal(
            f"No column holds even half of the dataset's nodes, such as {listed(lacking[:3])}. "
            "Spell them as the edges do."
        )
    return key, _texts(table, key)


def _texts(table: Table, column: int) -> pl.Series:
    return plain_text(whole_numbers(pl.concat(list(table.batches(column)))))


def _attribute(table: Table, column: int, bad_rows: BadRows) -> pl.Series:
    position = table.name(column).has(COORDINATE) and table.kinds[column] == "number"
    if not position and not is_numeric(table, column):
        return pl.concat(list(table.batches(column)))
    # No coordinate runs into the thousands, so the comma in 52,520 is a decimal one.
    commas = bool(table.sample[column].str.contains(",").any()) if position else None
    numbers = read_numbers(table, column, commas)
    bad_rows.unreadable(column, numbers.unreadable, "a number")
    return pl.Series(numbers.values, nan_to_null=True)
