"""Make the nodes of a dataset with coordinates, and find the node of any point."""

import heapq
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from tggan.model.core import cells as grid
from tggan.model.core.arrays import Floats, Ints, sum_by
from tggan.model.core.attributes import texts
from tggan.model.core.dataset import ENDS, POINT_KEYS, Dataset, UnitRows
from tggan.model.core.geo import from_xyz, to_xyz
from tggan.model.core.places import Places
from tggan.model.core.schema import Nodes
from tggan.model.core.shards import Shards
from tggan.model.marginals.estimation.geography import MOST_ZONES
from tggan.model.places import zones
from tggan.model.places.refining import FINEST_KEYS, choose_cells, finest_cells, position_in
from tggan.model.places.tally import Tally

PLACE_KEYS = ("source_place", "target_place")  # in the rows: positions in `Places.node`
USUAL_FINEST = 10
SIZE_FOR_A_NODE, FEWEST_NODES, MOST_NODES = 40, 8, 600
NEAR_KM = 2.0  # an end this near to a cell that was kept counts as in it


def points_of(rows: pl.DataFrame) -> Floats:
    """(rows, 2, 2): the source and the target, as latitude and longitude."""
    return rows.select(POINT_KEYS).to_numpy().reshape(-1, 2, 2)


def choose_places(
    tally: Tally, shards: Shards[UnitRows], finest: int = grid.FINEST
) -> tuple[Shards[UnitRows], Nodes, Places]:
    """The rows get these nodes and their `PLACE_KEYS`, or null and -1 for an end that is in none.

    No cell is finer than `finest`.
    """
    table, metres = shards.outline.dataset.zones, shards.outline.dataset.options.cell_metres
    if table is not None:
        nodes, places = zones.choose_zones(tally, table, shards)
        return shards.then(_placed_rows, nodes, places), nodes, places
    finest = min(grid.nearest_resolution(metres) if metres else USUAL_FINEST, finest)
    shards = shards.then(_with_finest_cells)
    cells, weights = choose_cells(tally, shards, finest, fixed=metres is not None)
    wanted = int(np.clip(tally.size / SIZE_FOR_A_NODE, FEWEST_NODES, MOST_NODES))
    if metres is not None and len(cells) <= MOST_ZONES:
        wanted = MOST_ZONES
    groups, node = np.unique(_grouped(cells, weights, wanted), return_inverse=True)
    order = np.argsort(node, kind="stable")
    cells, weights, node = cells[order], weights[order], node[order]
    sums = [sum_by(node, axis * weights) for axis in to_xyz(grid.centres(cells)).T]
    lat, lon = from_xyz(np.stack(sums, -1)).round(5).T
    nodes = Nodes(grid.names_of(groups), {"lat": lat.tolist(), "lon": lon.tolist()})
    places = Places(node.tolist(), weights.tolist(), cells.tolist())
    return shards.then(_placed_rows, nodes, places), nodes, places


def on_nodes(dataset: Dataset, nodes: Nodes, places: Places) -> Dataset:
    """As a model sees it. An end in none of its nodes keeps the cell that it was read in."""
    rows = placed(dataset.rows, nodes, places).drop(PLACE_KEYS)
    ends = [rows[end].cast(pl.String).fill_null(dataset.rows[end].cast(pl.String)) for end in ENDS]
    kind = pl.Enum(pl.concat(ends).unique().sort())
    table = pl.DataFrame({"node": nodes.names} | nodes.attributes, strict=False)
    return replace(dataset, rows=rows.with_columns(end.cast(kind) for end in ends), nodes=table)


def placed(rows: pl.DataFrame, nodes: Nodes, places: Places) -> pl.DataFrame:
    """As `choose_places` gives them."""
    points = points_of(rows).reshape(-1, 2)
    if places.zones:
        place = zones.zone_of(places.zones, points)
    else:
        ends = finest_cells(rows) if FINEST_KEYS[0] in rows else grid.cells_at(points)
        place = _cell_of(np.array(places.cells, np.int64), points, ends)
    names: list[str | None] = [*nodes.names, None]
    node, columns = np.array([*places.node, len(nodes.names)]), {}
    for end, key, own in zip(ENDS, PLACE_KEYS, place.reshape(-1, 2).T, strict=True):
        columns[end], columns[key] = texts(names, node[own]), pl.Series(own)
    return rows.drop(FINEST_KEYS, strict=False).with_columns(**columns)


def _placed_rows(shard: UnitRows, nodes: Nodes, places: Places) -> UnitRows:
    return shard.having(placed(shard.rows, nodes, places))


def _with_finest_cells(shard: UnitRows) -> UnitRows:
    ends = grid.cells_at(points_of(shard.rows).reshape(-1, 2)).reshape(-1, 2).T
    return shard.having(shard.rows.with_columns(map(pl.Series, FINEST_KEYS, ends)))


def _cell_of(cells: Ints, points: Floats, ends: Ints) -> Ints:
    order, place = np.argsort(cells), np.full(len(ends), -1)
    for resolution in np.unique(grid.resolutions(cells)).tolist():
        at = position_in(cells[order], grid.parents(ends, resolution))
        place = np.where(at < 0, place, order[at])
    if len(cells) and len(lost := np.flatnonzero(place < 0)):
        km, nearest = KDTree(to_xyz(grid.centres(cells))).query(to_xyz(points[lost]))
        reach = NEAR_KM + grid.WIDTHS[grid.resolutions(cells[nearest])] / 2000
        place[lost] = np.where(km < reach, nearest, -1)
    return place


def _grouped(cells: Ints, weights: Floats, wanted: int) -> Ints:
    """The ancestor of each cell that is its node. The busiest and widest are split first."""
    group = grid.parents(cells, 0)
    queue: list[tuple[float, int, Ints]] = []

    def add(members: Ints) -> int:
        order = members[np.argsort(group[members], kind="stable")]
        parts = np.split(order, np.flatnonzero(np.diff(group[order])) + 1) if len(order) else []
        for part in parts:
            if len(part) == 1:
                group[part] = cells[part]
            else:
                width = grid.WIDTHS[grid.resolutions(group[part[0]])]
                heapq.heappush(queue, (-weights[part].sum() * width, group[part[0]], part))
        return len(parts)

    count = add(np.arange(len(cells)))
    while queue and count < wanted:
        _, cell, members = heapq.heappop(queue)
        group[members] = grid.parents(cells[members], int(grid.resolutions(np.array(cell))) + 1)
        count += add(members) - 1
    return group
