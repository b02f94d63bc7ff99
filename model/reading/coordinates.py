"""Read the columns of a file whose places are coordinates, and describe them in its layout."""

import numpy as np
import polars as pl

from tggan.model.core import cells as grid
from tggan.model.core.arrays import Floats
from tggan.model.core.dataset import ENDS
from tggan.model.core.layout import Column, Layout, Role
from tggan.model.options.reading import ReadOptions
from tggan.model.reading.bad_rows import BadRows
from tggan.model.reading.errors import counted
from tggan.model.reading.roles import Point, Roles
from tggan.model.reading.table import Table
from tggan.model.reading.values.categories import read_categories
from tggan.model.reading.values.column_types import is_missing
from tggan.model.reading.values.numbers import parse_numbers
from tggan.model.reading.values.points import parse_point

_POINT: dict[str, Role] = {"source": "source_point", "target": "target_point"}
_STATION: tuple[Role, Role] = ("source_station", "target_station")


def read_coordinates(
    table: Table, roles: Roles, options: ReadOptions, bad_rows: BadRows
) -> dict[str, pl.Series]:
    """Under the keys of `Dataset.rows`. Until a model chooses its nodes, they are cells."""
    points = [_read_point(table, point, bad_rows) for point in roles.points[:2]]
    known = np.isfinite(np.stack(points)[..., 0])
    metres = options.cell_metres
    resolution = grid.nearest_resolution(metres) if metres else grid.FLOOR
    found = grid.parents(grid.cells_at(np.stack(points)[known]), resolution)
    cells, code = np.unique(found, return_inverse=True)
    codes = np.full(known.shape, len(cells))
    codes[known] = code
    names = grid.names_of(cells)
    nodes = pl.Series([*names, None], dtype=pl.Enum(names))
    columns = {end: nodes.gather(own) for end, own in zip(ENDS, codes, strict=True)}
    for end, degrees in zip(ENDS, points, strict=True):
        columns[f"{end}_lat"], columns[f"{end}_lon"] = map(pl.Series, degrees.T)
    if lost := int((~known.all(0)).sum()):
        table.notes.append(
            f"{counted(lost, 'row')} with a position that is empty, 0,0 or off the globe "
            f"({table.line_list(np.flatnonzero(~known.all(0)))}) will not be modelled."
        )
    for column, described in _companions(table, roles).items():
        if described.role == "distance":
            comma = (
                table.separator == ";" if options.decimal_comma is None else options.decimal_comma
            )
            columns[described.key] = pl.concat(
                parse_numbers(each, comma).fill_null(parse_numbers(each, not comma))
                for each in table.batches(column)
            )
        else:
            labels = read_categories(table, column)
            columns[described.key] = labels.set(is_missing(labels.cast(pl.String)), None)
    return columns


def coordinate_columns(table: Table, roles: Roles) -> dict[int, list[Column]]:
    """By their places in the file. The nodes are there too, and are not written."""
    columns: dict[int, list[Column]] = {
        column: [each] for column, each in _companions(table, roles).items()
    }
    for number, point in enumerate(roles.points):
        axes = {"lat": point.lat, "lon": point.lon} if not point.spelling else {"point": point.lat}
        if number < len(ENDS):
            role: Role = "target" if number else "source"
            node = Column(table.unused_name(f"{role}_cell"), role, role, written=False)
            columns.setdefault(point.lat, []).append(node)
        for axis, column in axes.items():
            name, own = table.names[column], columns.setdefault(column, [])
            if roles.place is not None:
                name = table.unused_name(f"{point.end}_{name}")
            if not any(each.name == name for each in own):  # a line holds both ends
                key = f"{point.end}_{axis}"
                own.append(Column(name, _POINT[point.end], key, spelling=point.spelling))
    return columns


def coordinate_notes(layout: Layout, options: ReadOptions) -> list[str]:
    notes = []
    if not layout.having("person") and options.unit is None:
        unit = "sample" if layout.having("sample") else "row"
        notes.append(
            f"Coordinates are personal, so training is private by {unit}, and a release needs your "
            "confirmation of that. If a column says whose trip it is, add person=COLUMN."
        )
    personal = layout.having("person") and not layout.person_is_vehicle
    personal = personal and options.unit in (None, "person")
    if layout.having(*_STATION) and not personal:
        notes.append(
            "A model that names stations is released only if it protects people. To release one "
            "without them, add attributes=none, or name there the other columns that you need."
        )
    narrow = options.cell_metres and grid.nearest_resolution(options.cell_metres) > grid.FLOOR
    if narrow and not personal:
        notes.append(
            f"A private model's cells will be {grid.WIDTHS[grid.FLOOR]:.0f} m wide, and not "
            f"{options.cell_metres:g} m: unless it protects people, none is narrower than "
            f"{grid.LEAST_METRES} m."
        )
    return notes


def _companions(table: Table, roles: Roles) -> dict[int, Column]:
    columns = {
        column: Column(table.names[column], role, f"{role}_{slot}")
        for slot, pair in enumerate(roles.stations)
        for column, role in zip(pair, _STATION, strict=True)
    }
    if roles.distance is not None:
        columns[roles.distance] = Column(table.names[roles.distance], "distance", "distance")
    return columns


def _read_point(table: Table, point: Point, bad_rows: BadRows) -> Floats:
    batches = zip(table.batches(point.lat), table.batches(point.lon), strict=True)
    parsed = [parse_point(lats, lons, point) for lats, lons in batches]
    degrees, unreadable = (np.concatenate(each) for each in zip(*parsed, strict=True))
    bad_rows.empty(point.lat, np.isnan(degrees[:, 0]) & ~unreadable)
    if unreadable.any():
        lats = pl.concat(table.batches(point.lat))
        in_lat = parse_point(lats, lats, point)[1]
        for column, rows in ((point.lat, in_lat), (point.lon, ~in_lat)):
            bad_rows.unreadable(column, unreadable & rows, point.spelling or "a number of degrees")
    return degrees
