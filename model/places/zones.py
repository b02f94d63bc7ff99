"""An owner's zones, which take the place of the grid."""

import numpy as np
import polars as pl
import shapely

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.dataset import GEOMETRY, POINT_KEYS, UnitRows
from tggan.model.core.geo import KM_PER_DEGREE
from tggan.model.core.places import Places
from tggan.model.core.schema import Nodes
from tggan.model.core.shards import Shards
from tggan.model.marginals.sampling.distributions import GroupedDistributions
from tggan.model.places.tally import Tally

FALSE_ZONES = 0.03  # the share of the kept zones that noise alone may give


def choose_zones(
    tally: Tally, table: pl.DataFrame, shards: Shards[UnitRows]
) -> tuple[Nodes, Places]:
    """Those in which trips start or end."""

    def ends(shard: UnitRows) -> tuple[Ints, Ints]:
        points = shard.rows.select(POINT_KEYS).to_numpy().reshape(-1, 2)
        return shard.unit.repeat(2), zone_of(table[GEOMETRY].to_list(), points)

    counts = tally.count("cells", "zones", 1.0, shards, ends, (len(table),))
    kept = counts.discoveries(FALSE_ZONES)
    used = table.filter(kept)
    nodes = Nodes(used["node"].to_list(), used.drop("node", GEOMETRY).to_dict(as_series=False))
    weights = counts.values[kept].tolist()
    return nodes, Places(list(range(len(used))), weights, zones=used[GEOMETRY].to_list())


def zone_of(zones: list[str], points: Floats) -> Ints:
    """The first zone that holds each of (points, 2), or -1."""
    tree = shapely.STRtree(shapely.points(points[:, ::-1]))
    zone, point = tree.query(shapely.from_wkt(zones), "intersects")
    found = np.full(len(points), len(zones))
    np.minimum.at(found, point, zone)
    return np.where(found < len(zones), found, -1)


def widths(zones: list[str]) -> Floats:
    """In metres, of the widest circle that fits in each."""
    shapes = shapely.from_wkt(zones)
    latitude = shapely.bounds(shapes)[:, 1].repeat(shapely.get_num_coordinates(shapes))
    east = np.cos(np.radians(latitude))
    flat = shapely.transform(shapes, lambda xy: xy * np.column_stack([east, np.ones(len(xy))]))
    return np.asarray(2000 * KM_PER_DEGREE * shapely.length(shapely.maximum_inscribed_circle(flat)))


def points_in(zones: list[str], zone: Ints, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A uniform point in each given zone, and a distance in km by which it can move and stay in."""
    cut = shapely.constrained_delaunay_triangles(shapely.from_wkt(zones))
    triangles, owner = shapely.get_parts(cut, return_index=True)
    chosen = GroupedDistributions(shapely.area(triangles) * 1e9, owner, len(zones))
    at = chosen.draw(zone, rng.random(len(zone)))
    corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[at, :3, ::-1]
    shares = rng.dirichlet(np.ones(3), len(zone))
    points = (shares[..., None] * corners).sum(1)
    opposite = np.linalg.norm(np.roll(corners, 1, 1) - np.roll(corners, 2, 1), axis=-1)
    degrees = (shares * 2 * shapely.area(triangles)[at, None] / opposite).min(1)
    return points, degrees * KM_PER_DEGREE * np.cos(np.radians(points[:, 0]))
