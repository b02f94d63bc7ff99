"""Build an upload's `Layout` from the roles and formats of its columns."""

from tggan.model.core.layout import Column, Layout, Role, TimeForm
from tggan.model.options.reading import ReadOptions
from tggan.model.reading.coordinates import coordinate_columns
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.doubts import person_is_node
from tggan.model.reading.roles.other_columns import OtherColumn
from tggan.model.reading.table import Table
from tggan.model.reading.times.edge_times import EdgeTimes

_START: tuple[Role, Role] = ("time", "time_part")
_END: tuple[Role, Role] = ("end_time", "end_time_part")


def build_layout(
    table: Table,
    roles: Roles,
    edge_times: EdgeTimes,
    other_columns: dict[int, OtherColumn],
    options: ReadOptions,
) -> Layout:
    """A column with two roles is there twice, and only the first is written."""
    held: list[tuple[int | None, Role]] = [
        (roles.ends[0], "source"),
        (roles.ends[1], "target"),
        (roles.person, "person"),
        (roles.sample, "sample"),
        (roles.count, "count"),
        *zip(reversed(roles.time), _START, strict=False),
        *zip(reversed(roles.end_time), _END, strict=False),
    ]
    columns, of_points = [], coordinate_columns(table, roles)
    for place, name in enumerate(table.names):
        if place in of_points:
            columns += of_points[place]
            continue
        if described := other_columns.get(place):
            columns.append(
                Column(name, described.role, key_of(place), described.form, described.numeric)
            )
            if described.role == "duration" and edge_times.ends is None:
                columns.append(implied_end(edge_times.forms[roles.time[0]]))
        for count, role in enumerate(role for column, role in held if column == place):
            key = key_of(place) if role.endswith("_part") else role
            if place == roles.place:
                columns.append(Column(table.unused_name(f"{role}_{name}"), role, key))
            else:
                columns.append(
                    Column(name, role, key, edge_times.forms.get(place), written=not count)
                )
    return Layout(
        tuple(columns),
        edge_times.axis,
        edge_times.local.timezone,
        roles.directed,
        edge_times.local.utc_offset,
        _is_vehicle(table, roles, options),
        person_is_node(table, roles),
        unsettled=tuple(dict.fromkeys(table.unsettled)),
        bipartite=roles.bipartite,
    )


def implied_end(form: TimeForm | None) -> Column:
    return Column("end_time", "end_time", "end_time", form, written=False)


def key_of(column: int) -> str:
    return f"column_{column}"


def _is_vehicle(table: Table, roles: Roles, options: ReadOptions) -> bool:
    if roles.person is None or options.unit in ("person", "vehicle"):
        return options.unit == "vehicle"
    name = table.name(roles.person)
    return bool(name.carrier) or name.is_id_of_thing or name.is_passing_id
