"""Assign roles in files with no header, by known column orders such as SNAP's and KONECT's."""

import re

from tggan.model.reading.roles import Roles
from tggan.model.reading.table import Table
from tggan.model.reading.times.numeric import find_unit
from tggan.model.reading.values.column_types import TEMPORAL, overlap
from tggan.model.reading.values.numbers import sample_numbers

_SNAP = ("source", "target", "time")
_KONECT = ("source", "target", "weight", "time")
_PAPER = ("sample", "source", "target", "time")
_CONTACTS = ("time", "source", "target")
_CLASSES = (*_CONTACTS, "source_class", "target_class")
_CHECKINS = ("person", "time", "latitude", "longitude", "place")
_CONTACT_STEP = 20  # seconds, in the data of SocioPatterns
_PEOPLE = ("person", "source", "target", "sample")  # what a given person column may be
_ROLES = ("source", "target", "place", "person", "sample", "count")


def apply_known_order(table: Table, roles: Roles) -> None:
    """Fill in the roles from the one convention that fits, if it agrees with the options."""
    roles.directed = _konect_kind(table) != "sym"
    roles.bipartite = _konect_kind(table) == "bip" and roles.place is None
    names = _convention(table)
    if names is None or roles.points or ("place" in names and "person" in roles.declined):
        return
    given = {role: getattr(roles, role) for role in _ROLES} | {"time": next(iter(roles.time), None)}
    for role, column in given.items():
        if column is not None and role not in ("person", "count") and names[column] != role:
            return
    if roles.end_time or (roles.person is not None and names[roles.person] not in _PEOPLE):
        return
    for column, name in enumerate(names):
        table.names[column] = name
        if name == "time":
            roles.time = roles.time or (column,)
        elif name in _ROLES and name not in roles.declined:
            setattr(roles, name, column)
    if names[0] == "time" and _are_contacts(table):
        roles.directed, roles.contacts = False, True
        table.notes.append(
            "The file is laid out as SocioPatterns lays out contacts, which have no direction. If "
            "these edges have one, add directed=true."
        )


def name_by_role(table: Table, roles: Roles) -> None:
    """The output has a header, even where the upload had none."""
    named = {getattr(roles, role): role for role in reversed(_ROLES)}
    for point in roles.points[: 1 if roles.place is not None else 2]:
        side = "" if roles.place is not None else f"{point.end}_"
        axes = {point.lat: "point"} if point.spelling else {point.lat: "lat", point.lon: "lon"}
        named |= {column: side + axis for column, axis in axes.items()}
    named |= zip(reversed(roles.time), ("time", "date"), strict=False)
    named |= zip(reversed(roles.end_time), ("end_time", "end_date"), strict=False)
    for column in table.columns:
        table.names[column] = named.get(column, table.names[column])


def _convention(table: Table) -> tuple[str, ...] | None:
    width = len(table.names)
    if width not in (3, 4, 5):
        return None
    unix = [column for column in table.columns if _is_unix(table, column)]
    # Several columns of such numbers are long ids.
    dated = [c for c in table.columns if table.kinds[c] in TEMPORAL] or unix * (len(unix) == 1)
    timed = dated or [column for column in table.columns if table.kinds[column] == "number"]
    first, last = 0 in timed, width - 1 in timed
    if width == 5 and _are_checkins(table):
        return _CHECKINS
    if width == 5:
        fits = first and dated in ([], [0]) and table.kinds[3:] == ["text", "text"]
        return _CLASSES if fits and _are_contacts(table) else None
    early, late = (overlap(table.sample[c], table.sample[c + 1]) for c in (0, 1))
    if _konect_kind(table):  # a third column without a fourth is a weight
        return _KONECT if width == 4 and last else _SNAP if dated == [2] and last else None
    if width == 3:
        if first and last:  # all numbers: the nodes are the two columns that share their values
            first = _is_sorted(table, 0) and late >= early and not _is_sorted(table, 2)
            return _SNAP if not first else _CONTACTS if _are_contacts(table) else None
        return _SNAP if last else _CONTACTS if first and late > 0 else None
    if not last:
        return None
    if late >= early and _is_like_the_papers(table):
        return _PAPER
    # Person, source, target and time would also fit, and privacy depends on that.
    return _KONECT if dated == [3] and table.kinds[2] == "number" and early > 2 * late else None


def _konect_kind(table: Table) -> str | None:
    found = (re.match(r"%\s*(sym|asym|bip)\b[a-z ]*$", comment) for comment in table.comments)
    return next((match[1] for match in found if match), None)


def _are_checkins(table: Table) -> bool:
    degrees = (sample_numbers(cells).drop_nulls() for cells in table.sample[2:4])
    placed = all((each.abs() <= 180).all() and (each % 1 != 0).any() for each in degrees)
    return table.kinds[1:4] == ["timestamp", "number", "number"] and placed


def _is_unix(table: Table, column: int) -> bool:
    return table.kinds[column] == "number" and find_unit(table, column) != "plain"


def _is_sorted(table: Table, column: int) -> bool:
    return sample_numbers(table.sample[column]).drop_nulls().is_sorted()


def _are_contacts(table: Table) -> bool:
    times = sample_numbers(table.sample[0]).drop_nulls()
    return times.n_unique() > 2 and bool((times.diff() % _CONTACT_STEP == 0).all())


def _is_like_the_papers(table: Table) -> bool:
    """Whole numbers for samples, in runs, and times from 0 to 1 or all written as floats."""
    if any(kind != "number" for kind in table.kinds):
        return False
    samples, times = (sample_numbers(table.sample[column]).drop_nulls() for column in (0, 3))
    in_runs = samples.rle().len() == samples.n_unique()
    as_floats = table.sample[0].str.contains(r"e[-+]\d").all()
    whole = all((sample_numbers(cells) % 1 == 0).all() for cells in table.sample[:3])
    return bool(whole and in_runs + as_floats + times.is_between(0, 1).all() >= 2)
