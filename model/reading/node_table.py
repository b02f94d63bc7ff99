"""Read the optional node table: names, coordinates and other attributes."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from tggan.model.core.dataset import Dataset
from tggan.model.options.reading import ReadOptions
from tggan.model.reading import limits
from tggan.model.reading.bad_rows import BadRows
from tggan.model.reading.errors import ReadError, listed
from tggan.model.reading.formats.opening import open_table
from tggan.model.reading.roles.column_names import COORDINATE, ID, PLACE
from tggan.model.reading.roles.other_columns import is_numeric
from tggan.model.reading.table import Table
from tggan.model.reading.values.categories import whole_numbers
from tggan.model.reading.values.numbers import read_numbers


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
    return whole_numbers(pl.concat(list(table.batches(column)))).str.normalize("NFC")


def _attribute(table: Table, column: int, bad_rows: BadRows) -> pl.Series:
    position = table.name(column).has(COORDINATE) and table.kinds[column] == "number"
    if not position and not is_numeric(table, column):
        return pl.concat(list(table.batches(column)))
    # No coordinate runs into the thousands, so the comma in 52,520 is a decimal one.
    commas = bool(table.sample[column].str.contains(",").any()) if position else None
    numbers = read_numbers(table, column, commas)
    bad_rows.unreadable(column, numbers.unreadable, "a number")
    return pl.Series(numbers.values, nan_to_null=True)
