"""Read an owner's zones: the polygons of a GeoJSON file, as a node table."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import shapely

from tggan.model.core.dataset import GEOMETRY, Dataset
from tggan.model.reading import limits
from tggan.model.reading.errors import ReadError
from tggan.model.reading.roles.column_names import ID, ColumnName

MOST_ZONES, MOST_CORNERS = 20_000, 1_000_000
# What a GIS adds to each shape, and portals publish as text.
_MEASURE = re.compile(
    r"(?i)^(shape|st)[_.]+(st)?(area|len)|^(perimeter|[as]q_?(km|mi)|a(land|water))"
)
_FIX = (
    "The places of this dataset are coordinates, so its node table is a GeoJSON FeatureCollection "
    "with a polygon for each zone, in WGS 84 degrees."
)


def read_zones(path: Path, dataset: Dataset) -> pl.DataFrame:
    """`node`, a point within it and its outline. A zone's other properties are not kept."""
    features = _features(path)
    limits.check(len(features), MOST_ZONES, "There are more than {} zones", "Merge some.")
    texts = [json.dumps(each.get("geometry")) for each in features]
    shapes = shapely.force_2d(shapely.from_geojson(texts, on_invalid="ignore"))
    corners = int(shapely.get_num_coordinates(shapes).sum())
    limits.check(corners, MOST_CORNERS, "The zones have more than {} corners", "Simplify them.")
    on_globe = (np.abs(shapely.bounds(shapes)) <= [180, 90, 180, 90]).all(1)
    shapes = shapely.make_valid(
        np.where(on_globe, shapes, None), method="structure", keep_collapsed=False
    )
    polygons = np.isin(shapely.get_type_id(shapes), (3, 6)) & (shapely.area(shapes) > 0)
    if not polygons.all():
        raise ReadError(f"Feature {polygons.argmin() + 1} is not a polygon on the globe. {_FIX}")
    some = dataset.rows.gather_every(len(dataset.rows) // 10_000 + 1)
    starts = shapely.points(some["source_lon"].to_numpy(), some["source_lat"].to_numpy())
    inside = np.unique(shapely.STRtree(starts).query(shapes, "intersects")[1])
    if len(inside) < len(starts) / 2:
        raise ReadError(
            f"Only {len(inside) / len(starts):.0%} of the trips start in these zones. Give zones "
            "that cover the trips, with each longitude before its latitude."
        )
    lon, lat = shapely.get_coordinates(shapely.point_on_surface(shapes)).round(5).T
    outlines = shapely.to_wkt(shapes, rounding_precision=-1).tolist()
    return pl.DataFrame({"node": _names(features), "lat": lat, "lon": lon, GEOMETRY: outlines})


def _features(path: Path) -> list[dict[str, Any]]:
    size = path.stat().st_size
    limits.check(size, limits.JSON_DOCUMENT, "The zones take more than {} bytes", "Simplify them.")
    try:
        features = json.loads(path.read_bytes())["features"]
    except (ValueError, TypeError, KeyError, RecursionError):
        features = None
    if not isinstance(features, list) or {type(each) for each in features} != {dict}:
        raise ReadError(f"This file has no list of features. {_FIX}")
    return features


def _names(features: list[dict[str, Any]]) -> list[str]:
    """The first property that tells all zones apart, ids and names first; or else their numbers."""
    records = [
        (own if isinstance(own := each.get("properties"), dict) else {}) | {"": each.get("id")}
        for each in features
    ]
    keys = [key for key in records[0] if not _MEASURE.search(key)]
    for key in sorted(keys, key=lambda key: not ColumnName.of(key).has(ID | {"name"})):
        names = [each.get(key) for each in records]
        if all(type(name) in (str, int) for name in names):
            texts = [str(name).encode(errors="replace").decode() for name in names]
            if len(set(texts)) == len(texts):
                return texts
    return [str(number + 1) for number in range(len(features))]
