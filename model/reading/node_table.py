"""Read the optional node table: names, coordinates and other attributes."""

from collections.abc import Iterable
from dataclasses import MISSING, dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from tggan.model.core.dataset import ENDS, Dataset, NodeList
from tggan.model.core.layout import OTHER_SIDE, Layout
from tggan.model.core.schema import LATITUDES, LONGITUDES
from tggan.model.options.fields import option
from tggan.model.options.reading import NodeColumns, ReadOptions
from tggan.model.reading import limits
from tggan.model.reading.bad_rows import BadRows
from tggan.model.reading.errors import ReadError, quoted
from tggan.model.reading.formats.opening import open_table
from tggan.model.reading.listed_people import ListedPeople
from tggan.model.reading.roles.column_names import (
    COORDINATE,
    PERSON,
    ColumnName,
    same_name,
)
from tggan.model.reading.roles.node_table_columns import (
    check_key,
    count_visits,
    find_key,
    find_name,
    find_position,
    node_texts,
)
from tggan.model.reading.roles.other_columns import is_numeric
from tggan.model.reading.table import Table
from tggan.model.reading.values.numbers import read_numbers
from tggan.model.reading.values.points import parse_point

MOST_ROWS_FOR_A_NODE, SPARE_ROWS = 3, 5  # a public table may list a node again when it moves
PREVIEW_ROWS = 5
_CONTACT = frozenset({"phone", "email"})  # of a station, as often as of a person
_LEAST_UNIX_TIME = 10**8
_USUAL = {"lat": LATITUDES, "lon": LONGITUDES}
_CHANCE_PAIRS = 10  # so few may match a column of small numbers
_LIKELY_ENDS = 4  # columns, since numbered people and plain times can also hold every node's name


@dataclass(frozen=True)
class NodeTable:
    """What a table of nodes holds. Consumers can get every column of it."""

    columns: list[str] = option(MISSING, "The key, as `node`, and then the attributes.")
    preview: list[dict[str, str | float | None]] = option(MISSING, "Its first rows.")
    taken_from: NodeColumns | None = option(
        None, "The file's columns that gave the key, the names and the coordinates, or null."
    )

    @classmethod
    def of(cls, listed: NodeList) -> "NodeTable":
        return cls(listed.nodes.columns, listed.nodes.head(PREVIEW_ROWS).to_dicts(), listed.columns)


def read_nodes(
    path: Path,
    dataset: Dataset,
    public: bool = False,
    given: NodeColumns | None = None,
    shards: Iterable[Dataset] | None = None,
    secret: bytes | None = None,
) -> Dataset:
    """Operators list a station again when it moves, so a node's last row counts.

    Where `dataset` has only a sketch of the rows, `shards` has them all. With the `secret` of
    their pseudonyms, a public table is searched for people's ids.
    """
    given = given or NodeColumns()
    if dataset.layout.has_points:
        from tggan.model.reading.zones import read_zones  # few uploads need shapely

        if given != NodeColumns():
            raise ReadError("Zones have no columns to name. Leave out key, name, lat and lon.")
        return replace(dataset, nodes=read_zones(path, dataset), nodes_public=public)
    used = pl.concat([dataset.rows[end].unique() for end in ENDS]).unique().cast(pl.String)
    with TemporaryDirectory(prefix="tggan-") as scratch:
        table = _open(path, Path(scratch), dataset, used)
        limits.check(table.height, limits.NODE_ROWS, "There are more than {} nodes", "")
        people = ListedPeople(table, secret) if public and secret else None
        if public:
            visits = _look_through(shards or [dataset], people)
            _check_header(path, table, dataset, visits)
        key = find_key(table, dataset, used, given.key)
        names = node_texts(table, key, dataset)
        if public and (sign := _sign_of_trips(table, key, names, used, dataset, people)):
            raise table.refusal(
                f"This table looks like trips, and cannot be public: {sign}. Give one row for "
                "each node, with only what anyone may know about it, such as its position.",
                "public",
            )
        if public and given.key is None:
            check_key(table, dataset, key, visits)
        point = find_position(table, given)
        degrees = {"lat": point.lat, "lon": point.lon} if point else {}
        bad_rows = BadRows(table)
        bad_rows.empty(key, names.is_null().to_numpy())
        columns = {"node": names}
        for column, name in _headings(table, key, degrees).items():
            columns[name] = _attribute(table, column, column in degrees.values(), bad_rows)
        if point and point.spelling:
            cells = pl.concat(table.batches(point.lat))
            axes = zip(_USUAL, parse_point(cells, cells, point)[0].T, strict=True)
            columns |= {axis: pl.Series(each, nan_to_null=True) for axis, each in axes}
        try:
            usable = bad_rows.usable(skip_bad_rows=False)
        except ReadError as error:  # this call has no such option
            message = str(error).replace(", or add skip_bad_rows=true to the call", "")
            raise ReadError(message, lines=error.lines) from None
        found = {"key": key, "name": find_name(table, key, given.name)} | degrees
    nodes = pl.DataFrame(columns).filter(usable).unique("node", keep="last", maintain_order=True)
    taken = NodeColumns(**{role: table.names[c] for role, c in found.items() if c is not None})
    return replace(dataset, nodes=nodes, nodes_public=public, node_columns=taken)


def _open(path: Path, scratch: Path, dataset: Dataset, nodes: pl.Series) -> Table:
    written = nodes.str.strip_prefix(OTHER_SIDE * dataset.layout.bipartite)
    return open_table(path, ReadOptions(), scratch, nodes={*nodes, *written})


def _look_through(shards: Iterable[Dataset], people: ListedPeople | None) -> pl.DataFrame:
    counts = []
    for shard in shards:
        counts.append(count_visits(shard))
        if people:
            people.look_in(shard)
    return pl.concat(counts).group_by("node").sum()


def _check_header(path: Path, table: Table, dataset: Dataset, visits: pl.DataFrame) -> None:
    """The nodes tell a table's rows from its header, and one person's must not."""
    shared = visits["node"].filter(visits["units"] > 1)
    if len(shared) in (0, len(visits)):
        return
    with TemporaryDirectory(prefix="tggan-") as scratch:
        other = _open(path, Path(scratch), dataset, shared)
    if (other.names, other.height) != (table.names, table.height):
        raise table.refusal(
            "A node that only one person uses decides whether this table's first row is a header. "
            "Give it a header whose cells are no nodes.",
            "public",
        )


def _headings(table: Table, key: int, degrees: dict[str, int]) -> dict[int, str]:
    """Of the attributes. The coordinates alone have one of their usual names."""
    headings, points = {}, {degrees["lat"]} & {degrees["lon"]} if degrees else set()
    for column in table.columns:
        name = table.names[column]
        for axis, chosen in degrees.items():
            if (name.strip().lower() in _USUAL[axis]) != (column == chosen):
                name = axis if column == chosen else f"{name}_"
                if column == chosen:
                    break
        if column not in {key, *points} and table.kinds[column] != "empty":
            headings[column] = "node_" if name == "node" else name
    return headings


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
    table: Table,
    key: int,
    names: pl.Series,
    used: pl.Series,
    dataset: Dataset,
    people: ListedPeople | None,
) -> str | None:
    others = [column for column in table.columns if column != key]
    if found := trip_column((table.names[column] for column in others), dataset.layout):
        return f"it has the column {quoted(found)}"
    # Unused nodes must not water down the repeats of those that consumers will see.
    visited = names.filter(names.is_in(used.implode()))
    if len(visited) > MOST_ROWS_FOR_A_NODE * visited.n_unique() + SPARE_ROWS:
        return f"it has {len(visited):,} rows for {visited.n_unique():,} nodes"
    sided = any(_is_other_end(table, key, column, used) for column in others)
    if sided or _holds_edges(table, dataset):
        return "it has both a source and a target"
    for column in others:
        if _holds_edge_times(table, column, dataset):
            return f"{table.title(column).replace('C', 'c', 1)} holds the edges' times"
    if people and (ids := people.column(key, names)) is not None:
        return f"{table.title(ids).replace('C', 'c', 1)} holds people's ids"
    return None


def _is_other_end(table: Table, key: int, column: int, used: pl.Series) -> bool:
    sides = {table.name(key).side, table.name(column).side}
    cells = table.sample[column]
    return sides == {"start", "end"} and cells.is_in(used.implode()).sum() > len(cells) / 2


def _holds_edges(table: Table, dataset: Dataset) -> bool:
    """Whether two columns, whatever they are called, have most of the dataset's pairs."""
    pairs = dataset.rows.select(ENDS).unique().cast(pl.String)
    pairs = pairs.filter(pl.col("source") != pl.col("target"))
    if len(pairs) <= _CHANCE_PAIRS:
        return False
    texts, likeliest = partial(node_texts, table, dataset=dataset), []
    for end in ENDS:
        nodes = pairs[end].unique()
        found = [nodes.is_in(texts(column).implode()).sum() for column in table.columns]
        columns = sorted(table.columns, key=found.__getitem__)[-_LIKELY_ENDS:]
        likeliest.append([texts(column).cast(pl.String).alias(end) for column in columns])
    return any(
        len(pairs.join(pl.DataFrame(ends), ENDS, "semi")) > len(pairs) / 2
        for ends in product(*likeliest)
    )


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


def _attribute(table: Table, column: int, position: bool, bad_rows: BadRows) -> pl.Series:
    position |= table.name(column).has(COORDINATE) and table.kinds[column] == "number"
    if not position and not is_numeric(table, column):
        return pl.concat(list(table.batches(column)))
    # No coordinate runs into the thousands, so the comma in 52,520 is a decimal one.
    commas = bool(table.sample[column].str.contains(",").any()) if position else None
    numbers = read_numbers(table, column, commas)
    bad_rows.unreadable(column, numbers.unreadable, "a number")
    return pl.Series(numbers.values, nan_to_null=True)
