"""Find the columns of coordinates, and those that go with them: stations and a distance."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Mask
from tggan.model.core.dataset import ENDS
from tggan.model.core.spellings import SPELLINGS
from tggan.model.options.reading import ReadOptions
from tggan.model.reading.roles import Point, Roles
from tggan.model.reading.roles.column_names import COORDINATE, DURATION, ID, PLACE, ColumnName
from tggan.model.reading.table import Table
from tggan.model.reading.values.column_types import TEMPORAL, is_missing
from tggan.model.reading.values.points import parse_point

LATITUDE = frozenset({"lat", "latitude", "latitud", "latitudine", "breite", "breitengrad", "y"})
LONGITUDE = frozenset(
    {"lon", "lng", "long", "longitude", "longitud", "longitudine", "laenge", "lange", "x"}
    | {"langengrad", "laengengrad"}
)
_SHAPES = frozenset(
    {"geom", "point", "position", "coordinates", "coords", "wkt", "geolocation", "latlng", "gps"}
    | {"route", "path", "polyline", "line", "shape", "track", "trajectory"}
)
_STATION = frozenset({"station", "stn", "dock", "kiosk", "hub", "estacion"})
_DISTANCE = frozenset({"distance", "dist", "distancia", "distanz", "strecke", "mileage"})
_LENGTHS = frozenset({"km", "kilometres", "kilometers", "m", "meters", "metres", "mi", "miles"})
_PLAIN = frozenset({"in", "total", "length", "traveled", "travelled", "driven", "ridden"})
_SIDES = {"source": {"1", "a", "o"}, "target": {"2", "b", "d", "stop"}}  # besides the usual words
_CELLS_TO_TELL = 21
# Nodes stay the places unless this share of the rows has a position and lacks a node.
_MOST_GAPS = 0.02
_FEWEST_NODES, _SCATTERED = 10, 0.002  # degrees from a node's middle, or about 200 metres


def given_points(table: Table, options: ReadOptions) -> tuple[list[Point], ReadOptions]:
    """The points that the options name, and the options without them."""
    points: list[Point] = []
    for role in (*ENDS, "place"):
        if (text := getattr(options, role)) is None:
            continue
        parts = [text] if text.strip() in table.names else text.split(",")
        if len(parts) > 2:
            raise table.refusal(f"{role} takes one column, or a latitude and a longitude.", role)
        lat, lon = (table.find(part, role) for part in (parts[0], parts[-1]))
        if table.name(lat).has(LONGITUDE) and table.name(lon).has(LATITUDE):
            lat, lon = lon, lat
        point = Point(role, lat, lon, spelling_of(table, lat) if lat == lon else "")
        if len(parts) == 1 and not point.spelling:
            _refuse_half_a_point(table, role, lat)
            continue
        if not _known(table, point).any():
            raise table.refusal(
                f"{role}={text} is not a latitude from -90 to 90 and a longitude from -180 to 180. "
                "Give the latitude first, and convert projected coordinates to WGS 84 degrees.",
                role,
            )
        points.append(point)
        options = replace(options, **{role: None})  # type: ignore[arg-type]
    return points, options


def _refuse_half_a_point(table: Table, role: str, column: int) -> None:
    """As nodes, real latitudes would be shown, and would escape the rules for coordinates."""
    for point in _candidates(table, Roles()):
        if column in (point.lat, point.lon) and not point.spelling:
            both = f"{table.option(point.lat)},{table.option(point.lon)}"
            raise table.refusal(
                f"{table.title(column)} is half of a position. Give both, as in {role}={both}.",
                role,
            )


def find_points(table: Table, roles: Roles, given: list[Point]) -> None:
    """Coordinates become the places if they are given, or if no column of nodes is as complete."""
    named = [role for role in (*ENDS, "place") if getattr(roles, role) is not None]
    if named and not given:
        return None
    ends = [point.end for point in given]
    if ends == ["place"] and not named:
        return _as_check_ins(roles, given[0])
    found = [each for each in _candidates(table, roles) if each.end in ENDS]
    points = given + [each for each in found if each.end not in ends]
    first = [next((each for each in points if each.end == end), None) for end in ENDS]
    if named or "place" in ends or first[0] is None or first[1] is None:
        if given:
            raise table.refusal(
                "Give both source and target as coordinates, as in source=LAT,LON&target=LAT,LON, "
                "or only place.",
                "target" if "source" in ends else "source",
            )
        return None
    roles.points = (first[0], first[1])
    if not given and _nodes_suffice(table, roles, found):
        roles.points = ()
        return None
    taken = roles.taken
    roles.points += tuple(each for each in found if each.spelling and each.lat not in taken)
    roles.source, roles.target = first[0].lat, first[1].lat
    return _find_companions(table, roles)


def find_check_ins(table: Table, roles: Roles) -> None:
    """A person, a position and a time, unless a column names nearly every place."""
    if roles.points or roles.person is None or (roles.source, roles.target) != (None, None):
        return
    point = next((each for each in _candidates(table, roles) if each.end == "place"), None)
    if point is None or roles.end_time:
        return
    named = np.zeros(1, bool) if roles.place is None else _filled(table, roles.place)
    if roles.place == point.lat or (_known(table, point) & ~named).mean() > _MOST_GAPS:
        _as_check_ins(roles, point)


def _as_check_ins(roles: Roles, point: Point) -> None:
    roles.place, roles.points = point.lat, tuple(replace(point, end=end) for end in ENDS)


def _candidates(table: Table, roles: Roles) -> list[Point]:
    """Those that hold degrees: pairs of columns first, and the most complete of them first."""
    taken = roles.taken - {roles.place}
    free = [c for c in table.columns if c not in taken and table.kinds[c] not in TEMPORAL]
    names = {column: table.name(column) for column in free}
    longitudes = {name.words - LONGITUDE: c for c, name in names.items() if name.has(LONGITUDE)}
    points = [
        Point(_end(name), column, longitudes[rest])
        for column, name in names.items()
        if name.has(LATITUDE) and longitudes.get(rest := name.words - LATITUDE, column) != column
    ]
    for column, name in names.items():
        placed = name.side or name.has(PLACE | COORDINATE | _SHAPES)
        if placed and (spelling := spelling_of(table, column)):
            ends = ENDS if SPELLINGS[spelling].is_line else (_end(name),)
            points += [Point(end, column, column, spelling) for end in ends]
    if not any(each.end == "source" for each in points):  # "stop_lat" alone is where a stop is
        points = [replace(p, end="place") if not names[p.lat].side else p for p in points]
    shares = {each: _known(table, each).mean() for each in points if _is_degrees(table, each)}
    return sorted(shares, key=lambda each: (bool(each.spelling), shares[each] < 0.5))


def _end(name: ColumnName) -> str:
    if name.side:
        return "source" if name.side == "start" else "target"
    return next((end for end, words in _SIDES.items() if name.words & words), "place")


def spelling_of(table: Table, column: int) -> str:
    cells = table.sample[column].drop_nulls()
    found = Counter(
        next((name for name, each in SPELLINGS.items() if re.search(each.sign, cell, re.S)), "")
        for cell in cells.gather_every(len(cells) // _CELLS_TO_TELL + 1).to_list()
        if len(cell) > len("<null>")
    )
    return found.most_common(1)[0][0] if found else ""


def _sample(table: Table, point: Point) -> np.ndarray:
    return parse_point(table.sample[point.lat], table.sample[point.lon], point)[0]


def _known(table: Table, point: Point) -> Mask:
    return np.asarray(np.isfinite(_sample(table, point)[:, 0]))


def _filled(table: Table, column: int) -> Mask:
    return np.asarray(~is_missing(table.sample[column]).to_numpy())


def _is_degrees(table: Table, point: Point) -> bool:
    """Whole numbers named x and y are the squares of some other grid."""
    fractions = (_sample(table, point) % 1 > 0).any(1)
    return bool(fractions.sum() > _filled(table, point.lat).sum() / 2)


def _nodes_suffice(table: Table, roles: Roles, found: list[Point]) -> bool:
    shapes = {column for each in found for column in (each.lat, each.lon)}
    gaps = np.zeros(len(table.sample[0]), bool)
    for point, side in zip(roles.points, ("start", "end"), strict=True):
        nodes = [
            _filled(table, column)
            for column in set(table.columns) - shapes - roles.taken
            if (name := table.name(column)).side == side
            and (name.is_node or name.is_sided_place)
            and not name.words & {"address", "addr"}
            and table.kinds[column] not in TEMPORAL
            and not _is_coarse(table, column, point)
        ]
        gaps |= ~max(nodes, key=np.sum, default=np.zeros(1, bool)) & _known(table, point)
    return bool(gaps.mean() <= _MOST_GAPS)


def _is_coarse(table: Table, column: int, point: Point) -> bool:
    """A few cities, or yes and no, say far less than the positions that are scattered in them."""
    if table.sample[column].n_unique() >= _FEWEST_NODES:
        return False
    spots = pl.DataFrame(_sample(table, point), ["lat", "lon"], orient="row").fill_nan(None)
    axes, nodes = pl.col("lat", "lon"), table.sample[column].alias("node")
    off = spots.with_columns(nodes).select((axes - axes.median().over("node")).abs().median())
    return bool(np.hypot(*off.fill_null(0).row(0)) > _SCATTERED)


def _find_companions(table: Table, roles: Roles) -> None:
    """With `attributes`, only those that it names."""
    chosen = roles.attributes
    free = chosen if chosen is not None else [c for c in table.columns if c not in roles.taken]
    if table.keyed:  # a key is a column only if many records have it
        free = sorted((c for c in free if _filled(table, c).any()), key=table.names.__getitem__)
    names = {column: table.name(column) for column in free}
    sides = [
        {
            name.sideless: column
            for column, name in names.items()
            if name.side == side
            and name.has(_STATION)
            and name.sideless <= _STATION | ID | {"name"}
        }
        for side in ("start", "end")
    ]
    roles.stations = tuple((c, sides[1][rest]) for rest, c in sides[0].items() if rest in sides[1])
    distances = (
        column
        for column, name in names.items()
        if (name.has(_DISTANCE) or (name.has(_LENGTHS) and not name.has(DURATION - {"length"})))
        and name.only(_DISTANCE, _LENGTHS, _PLAIN)
        and table.kinds[column] == "number"
    )
    roles.distance = next(distances, None)
    if chosen is not None:
        rebuilt = {roles.distance, *(column for pair in roles.stations for column in pair)}
        roles.attributes = [column for column in chosen if column not in rebuilt]
