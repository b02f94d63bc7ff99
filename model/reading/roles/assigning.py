"""Assign roles to columns: from the options, then by name or by a known column order."""

from tggan.model.options.reading import ReadOptions
from tggan.model.reading.counts import count_of_matrix
from tggan.model.reading.errors import ReadError
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.end_by_values import find_end_by_values
from tggan.model.reading.roles.headerless import apply_known_order, name_by_role
from tggan.model.reading.roles.node_columns import find_nodes, find_place, has_two_sides
from tggan.model.reading.roles.person_column import check_people, find_person
from tggan.model.reading.roles.point_columns import find_check_ins, find_points, given_points
from tggan.model.reading.roles.proposals import unclear_roles_error
from tggan.model.reading.roles.time_columns import find_times, mark_given_clocks
from tggan.model.reading.table import Table

_OPTIONAL = ("end_time", "person", "sample", "count", "attributes")


def assign_roles(table: Table, options: ReadOptions) -> Roles:
    points, options = given_points(table, options)
    roles = _given(table, options)
    find_points(table, roles, points)
    if table.has_header:
        find_nodes(table, roles)
        _find_sample(table, roles)
        _find_count(table, roles)
        find_times(table, roles)
        find_end_by_values(table, roles, options)
        find_person(table, roles)
        find_place(table, roles)
        if options.place is None:
            find_check_ins(table, roles)
        # Gephi's edge tables say so in a column.
        types = [table.sample[c] for c in table.columns if table.name(c).words == {"type"}]
        roles.directed = not any(set(cells.drop_nulls()) == {"Undirected"} for cells in types)
    else:
        apply_known_order(table, roles)
        mark_given_clocks(table, roles)
    if roles.missing:
        raise unclear_roles_error(table, roles)
    if roles.count is None and "count" not in roles.declined and not roles.ids:
        roles.count = count_of_matrix(table, roles)
    check_people(table, roles)
    if not table.has_header:
        name_by_role(table, roles)
    if options.unit in ("person", "vehicle") and roles.person is None:
        raise table.refusal(f"unit={options.unit} needs a person column. Name it.", "person")
    if options.cell_metres is not None and not roles.points:
        raise table.refusal(
            "cell_metres is for coordinates. Name them, as in source=LAT,LON&target=LAT,LON.",
            "cell_metres",
        )
    if options.directed is not None:
        roles.directed = options.directed
    if not roles.points:
        _settle_sides(table, roles, options)
    elif options.bipartite:
        raise table.refusal("Coordinates have no two sides. Leave bipartite out.", "bipartite")
    return roles


def _given(table: Table, options: ReadOptions) -> Roles:
    roles = Roles()
    given = {
        role: text
        for role in ("source", "target", "place", "time", *_OPTIONAL)
        if (text := getattr(options, role)) is not None
    }
    used: dict[int, str] = {}
    for role, text in given.items():
        if role in _OPTIONAL and text.strip().lower() in ("none", "") and text not in table.names:
            roles.declined.add(role)
            continue
        several = role in ("time", "end_time", "attributes")
        columns = _columns(table, text, role) if several else [table.find(text, role)]
        for column in columns:
            other = used.setdefault(column, role)
            if other != role and not _may_share(other, role, len(columns)):
                raise table.refusal(f"{table.title(column)} is both {other} and {role}.", role)
        if role == "attributes":
            roles.attributes = columns
        elif not several:
            setattr(roles, role, columns[0])
        elif len(columns) <= 2:
            setattr(roles, role, tuple(sorted(columns, key=lambda c: table.kinds[c] == "clock")))
        else:
            raise table.refusal(f"{role} takes one column, or a date and a clock time.", role)
    if "attributes" in roles.declined:
        roles.attributes = []
    if len(roles.time) == len(roles.end_time) == 2 and roles.time[0] == roles.end_time[0]:
        roles.end_time = roles.end_time[1:]
    of_edges = (roles.source, roles.target, roles.count, *roles.end_time)
    if roles.place is not None and any(column is not None for column in of_edges):
        raise ReadError(
            "place is for taps, which have no source, target, end_time or count.", "place"
        )
    return roles


def _may_share(first: str, second: str, width: int) -> bool:
    """A sender is a person too, a person may be a sample, and an end may share a start's date."""
    pair = (first, second)
    shared = (("source", "person"), ("target", "person"), ("person", "sample"))
    return pair in shared or (pair == ("time", "end_time") and width == 2)


def _columns(table: Table, text: str, option: str) -> list[int]:
    names = [text] if text.strip() in table.names else [n for n in text.split(",") if n.strip()]
    return list(dict.fromkeys(table.find(name, option) for name in names or [text]))


def _find_sample(table: Table, roles: Roles) -> None:
    if roles.sample is None and "sample" not in roles.declined:
        found = [c for c in table.columns if c not in roles.taken and table.name(c).is_sample]
        roles.sample = _only(table, found, "sample")


def _find_count(table: Table, roles: Roles) -> None:
    if roles.count is None and "count" not in roles.declined and roles.source is not None:
        named = (c for c in table.columns if c not in roles.taken and table.name(c).is_count)
        roles.count = _only(table, [c for c in named if table.kinds[c] == "number"], "count")


def _only(table: Table, found: list[int], option: str) -> int | None:
    if len(found) > 1:
        raise table.choice(found, option)
    return next(iter(found), None)


def _settle_sides(table: Table, roles: Roles, options: ReadOptions) -> None:
    if options.bipartite and roles.place is not None:
        raise ReadError("Taps lead from place to place, so they are not bipartite.", "bipartite")
    if options.bipartite is not None:
        roles.bipartite = options.bipartite
    elif table.has_header and roles.place is None:
        roles.bipartite = has_two_sides(table, *roles.ends)
    roles.directed |= roles.bipartite  # an edge is written from one side to the other
