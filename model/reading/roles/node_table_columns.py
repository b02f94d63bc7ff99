"""Find the columns of a node table: its key, its names and its coordinates."""

import numpy as np
import polars as pl

from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.layout import OTHER_SIDE
from tggan.model.core.spellings import SPELLINGS
from tggan.model.options.reading import NodeColumns
from tggan.model.reading.errors import call, listed
from tggan.model.reading.roles import Point
from tggan.model.reading.roles.column_names import ID, ITEM, PLACE, same_name
from tggan.model.reading.roles.point_columns import LATITUDE, LONGITUDE, spelling_of
from tggan.model.reading.table import Table
from tggan.model.reading.values.categories import plain_text, whole_numbers
from tggan.model.reading.values.numbers import sample_numbers

_NAME = frozenset({"name", "label", "title", "nombre", "nome", "nom", "naam", "bezeichnung"})
_MOST = {"lat": 90, "lon": 180}  # degrees
_AXES = frozenset("xy")


def node_texts(table: Table, column: int, dataset: Dataset) -> pl.Series:
    """A column's cells, spelled as the dataset's nodes would be."""
    texts = plain_text(whole_numbers(pl.concat(list(table.batches(column)))))
    source, target = (dataset.layout.having(end)[0].name for end in ("source", "target"))
    name = table.names[column]
    of_targets = same_name(name, target) or (table.name(column).has(ITEM) and name != source)
    if dataset.layout.bipartite and of_targets:
        return OTHER_SIDE + texts.str.strip_prefix(OTHER_SIDE)
    return texts


def find_key(table: Table, dataset: Dataset, used: pl.Series, given: str | None) -> int:
    """The column that holds the most of the nodes in use, unless the owner names it."""
    columns = _by_name(table) if given is None else [table.find(given, "key")]
    held = {c: used.filter(used.is_in(node_texts(table, c, dataset).implode())) for c in columns}
    key = max(columns, key=lambda column: len(held[column]))
    # A table of a bipartite graph may list one side.
    side = used.str.starts_with(OTHER_SIDE) & dataset.layout.bipartite
    found = used.is_in(held[key].implode())
    if not any(2 * found.filter(each).sum() >= each.sum() > 0 for each in (side, ~side)):
        which = "No column holds even" if given is None else f"{table.title(key)} holds less than"
        lacking = listed(used.filter(~found).sort()[:3])
        raise table.refusal(
            f"{which} half of the dataset's nodes, such as {lacking}. Spell them as the edges do.",
            None if given is None else "key",
        )
    return key


def check_key(table: Table, dataset: Dataset, key: int, ends: pl.DataFrame) -> None:
    """Refuse a key unless no file with one person more or less could be accepted with another.

    A person's vote for a column is the share of their edges' ends that it holds. The key needs as
    many votes as each column that ranks later by name, and over one more than each earlier one.
    """
    columns = _by_name(table)
    held = (ends["node"].is_in(node_texts(table, c, dataset).implode()) for c in columns)
    votes, place = (
        np.array([ends["weight"].filter(each).sum() for each in held]),
        columns.index(key),
    )
    lead = (votes[place] - votes).round(6)
    if (lead[:place] <= 1).any() or (lead[place:] < 0).any():
        proposal = {"key": table.option(key)}
        raise table.refusal(
            "A few people's rows would decide which column is the key, and a private model must "
            f"not show that. Add {call(**proposal)} to the call, or name another.",
            options=proposal,
        )


def count_visits(shard: Dataset) -> pl.DataFrame:
    """For each `node`, the `units` that use it, and the `weight` of their votes."""
    by_sample = shard.options.unit == "sample" and "sample" in shard.ids
    ids = shard.ids[:1] if by_sample else shard.ids[-1:]
    unit = pl.col(ids[0]) if ids else pl.int_range(pl.len())
    weight = 0.5 / pl.len().over(unit) if ids else pl.lit(0.5)
    ends = (
        shard.rows.select(node=pl.col(end).cast(pl.String), unit=unit, weight=weight)
        for end in ENDS
    )
    by_node = pl.concat(ends).group_by("node")
    return by_node.agg(pl.col("weight").sum(), units=pl.col("unit").n_unique())


def _by_name(table: Table) -> list[int]:
    return sorted(table.columns, key=lambda column: not table.name(column).only(ID, PLACE))


def find_name(table: Table, key: int, given: str | None) -> int | None:
    if given is not None:
        declined = given.strip().lower() == "none" and given not in table.names
        return None if declined else table.find(given, "name")
    named = [c for c in table.columns if table.name(c).has(_NAME) and table.kinds[c] == "text"]
    # "Station name" before "district name", which many stations share.
    named = [c for c in named if table.sample[c].n_unique() > len(table.sample[c]) / 2]
    named.sort(key=lambda column: (not table.name(column).only(_NAME, PLACE), column == key))
    return next(iter(named), None)


def find_position(table: Table, given: NodeColumns) -> Point | None:
    """Two columns of degrees or, failing those, one of points."""
    lat, lon = (None if (text := getattr(given, a)) is None else table.find(text, a) for a in _MOST)
    if len(named := {lat, lon} - {None}) == 1 and (point := _in_one_column(table, *named)):
        return point
    lat, lon = _find_degrees(table, "lat", lat), _find_degrees(table, "lon", lon)
    if lat is not None and lon is not None:
        return Point("place", lat, lon)
    if named:
        raise table.refusal("Name both lat and lon.", "lon" if given.lat else "lat")
    return next(filter(None, (_in_one_column(table, column) for column in table.columns)), None)


def _in_one_column(table: Table, column: int | None) -> Point | None:
    if column is None or not (spelling := spelling_of(table, column)):
        return None
    return None if SPELLINGS[spelling].is_line else Point("place", column, column, spelling)


def _find_degrees(table: Table, axis: str, given: int | None) -> int | None:
    """`axis` is lat or lon."""
    words, most = LATITUDE if axis == "lat" else LONGITUDE, _MOST[axis]

    def fits(column: int) -> bool:
        cells = table.sample[column]
        numbers = sample_numbers(cells.str.replace(",", ".", literal=True))
        degrees = numbers.abs() <= most
        if given is None and not table.name(column).has(words - _AXES):
            degrees &= numbers.round(2) != numbers  # x and y may be those of any drawing
        return degrees.sum() > cells.count() / 2

    if given is None:
        names = {c: table.name(c) for c in table.columns if table.name(c).has(words) and fits(c)}
        return min(names, key=lambda c: (names[c].has(_AXES), len(names[c].words)), default=None)
    if not fits(given):
        raise table.refusal(
            f"{table.title(given)} holds no degrees from -{most} to {most}. Name another.", axis
        )
    return given
