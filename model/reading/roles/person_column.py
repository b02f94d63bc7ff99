"""Find the column of people's ids. Privacy depends on it, so a doubtful one is refused."""

from dataclasses import replace

from tggan.model.reading.errors import call
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.column_names import (
    CATEGORY,
    ENROLMENT,
    HINT,
    ID,
    MAYBE_PERSON,
    PERSON,
    PERSONAL,
    PLACE,
    QUANTITY,
    TIME,
    VEHICLE,
    ColumnName,
)
from tggan.model.reading.table import Table
from tggan.model.reading.values.column_types import TEMPORAL, determined_by
from tggan.model.reading.values.numbers import sample_numbers

_FEW = 5  # so few values under a name such as "member" are kinds of people
_KINDS = CATEGORY | {"casual", "is", "has"}
_BARE = frozenset({"id", "uid"})  # if it recurs, it is not the edge's own
_CONTACT = frozenset({"email", "phone", "msisdn", "ssn", "surname", "lastname", "plate"})
_NAME = frozenset({"name", "first", "last", "full", "firstname"})
_UNNAMED = frozenset({"column", "unnamed", "0"})  # a data frame's index
# One person may have several of these.
_MEDIA = frozenset({"card", "smartcard", "farecard", "travelcard", "ticket", "pass", "token"})
_KIND = (
    r"(?i)^(true|false|yes|no|y|n|subscriber|customer|member|casual|registered|guest|adult|child"
    r"|youth|student|senior|concession|unknown|other)$"
)
EMAIL = r"^[^@\s]+@[^@\s]+\.\w+$"
_TOKEN = r"^(?i:[0-9a-f][:-]?){12,}$"  # a hash, a UUID, a MAC address or a card's number


def find_person(table: Table, roles: Roles) -> None:
    """Prefer a person's id to their card's, and either to that of a driver, device or vehicle.

    Names alone rank the columns. If the first does not cover the others, the owner is asked.
    """
    if roles.person is not None or "person" in roles.declined:
        return
    free = free_columns(table, roles)
    named = [column for column in free if _is_person(table, column)]
    people = [column for column in named if not table.name(column).carrier]
    people = [column for column in people if not table.name(column).has(ENROLMENT)] or people
    riders = (c for c in free if _may_be_person(table, c) and not table.name(c).carrier)
    if not people and next(riders, None) is None:
        people = named
        if not any(_may_be_person(table, column) for column in free):
            people = [c for c in free if table.name(c).is_id_of(VEHICLE) and _has_ids(table, c)]
    people.sort(key=lambda column: _preference(table.name(column)))
    if not all(_same_people(table, people[0], other) for other in people[1:]):
        raise table.choice(sorted(people, key=lambda c: table.sample[c].n_unique()), "person")
    roles.person = next(iter(people), None)


def follows_from_names(table: Table, roles: Roles) -> bool:
    """Whether the header alone gives the same person column, or none, as `find_person` did.

    A private model needs that, so that cells can cause a refusal but never another choice.
    """
    others = replace(roles, person=None, sample=None).taken
    ranks = {c: _rank(table.name(c)) for c in table.columns if c not in others}
    ranked = [(rank, _preference(table.name(c)), c) for c, rank in ranks.items() if rank]
    if roles.person != (min(ranked)[-1] if ranked else None):
        return False
    if roles.person is None or not table.keyed:
        return True
    # One record can add a key, but it cannot add it to the others.
    return not any(cells.has_nulls() for cells in table.batches(roles.person))


def _rank(name: ColumnName) -> int | None:
    """From 1 for the surest name. Those such as "member" and "bike" may hold kinds, not ids."""
    sure = name.is_id_of(PERSON) or name.is_id_of_person or name.is_passing_id
    tests = (
        sure and not name.carrier and not name.has(ENROLMENT),
        sure and not name.carrier,
        sure,
        name.is_id_of(VEHICLE) and name.has(ID),
        name.is_id_of(PERSON | MAYBE_PERSON),
        name.is_id_of(VEHICLE),
    )
    return next((rank for rank, passed in enumerate(tests, 1) if passed), None)


def _preference(name: ColumnName) -> tuple[bool, ...]:
    return name.is_passing_id, not name.has(ID), name.has(_MEDIA)


def check_people(table: Table, roles: Roles) -> None:
    """Refuse to pass over a column that may identify people, unless the owner says so."""
    for column in roles.attributes or ():
        if _is_person(table, column):
            raise table.refusal(
                f"{table.title(column)} holds people's ids, which no output may show. Leave it out "
                "of the attributes.",
                "attributes",
            )
    if roles.person is not None or "person" in roles.declined:
        return
    doubtful = [
        column
        for column in free_columns(table, roles)
        if (_may_be_person if column == roles.sample else looks_personal)(table, column)
        and not _describes_node(table, column, roles)
    ]
    doubtful.sort(key=lambda c: (bool(table.name(c).carrier), not table.name(c).has(ID)))
    if doubtful:
        first, *others = ({"person": table.option(column)} for column in doubtful)
        raise table.refusal(
            f"{table.title(doubtful[0])} may identify a person or a vehicle. If it does, add "
            f"{call(**first)} and models will be private. If no column does, add person=none "
            "instead.",
            options=first,
            others=[*others, {"person": "none"}],
        )


def _describes_node(table: Table, column: int, roles: Roles) -> bool:
    """Whether the column describes a node, as "sender name" does."""
    side = table.name(column).side
    end = roles.ends[side == "end"]
    return side is not None and determined_by(table.sample[column], table.sample[end])


def looks_personal(table: Table, column: int) -> bool:
    name = table.name(column)
    vehicle = name.has(VEHICLE) and _identifies(table, column)
    cells = table.sample[column].drop_nulls()
    bare = table.names[column].lower() in _BARE or ("name" in name.words and name.only(_NAME))
    bare |= table.has_header and table.kinds[column] == "text" and name.only(_UNNAMED)
    unexplained = not name.has(PLACE | TIME | QUANTITY | CATEGORY) and cells.n_unique() > _FEW
    tokens = unexplained and _mostly(table, column, _TOKEN)
    nameless = (bare or tokens) and 1 < cells.n_unique() < 0.9 * len(cells)
    return _is_person(table, column) or _may_be_person(table, column) or vehicle or nameless


def names_other_people(table: Table, column: int, person: int) -> bool:
    """Whether it may hold ids that span several of the person column's, as an account's may."""
    name, cells = table.name(column), table.sample[column].drop_nulls()
    detail = name.has(PERSONAL - _CONTACT | _NAME | {"surname", "lastname"})
    if name.carrier or detail or not _may_be_person(table, column):
        return False
    recurs = _FEW < cells.n_unique() < len(cells)
    return recurs and not determined_by(table.sample[person], table.sample[column])


def free_columns(table: Table, roles: Roles) -> list[int]:
    usable = [c for c in table.columns if table.kinds[c] not in (*TEMPORAL, "empty")]
    # A sample may be a person too.
    return [column for column in usable if column not in roles.taken - {roles.sample}]


def _is_person(table: Table, column: int) -> bool:
    name = table.name(column)
    if name.is_id_of(PERSON):
        return not table.sample[column].str.contains(_KIND).all()
    vague = name.is_id_of(PERSON | MAYBE_PERSON) and _has_ids(table, column)
    return name.is_id_of_person or name.is_passing_id or vague


def _may_be_person(table: Table, column: int) -> bool:
    """Such as "rider name", "anonymous user ref" and a column of email addresses."""
    name = table.name(column)
    named = name.has(PERSON | MAYBE_PERSON | HINT) or (name.has(ENROLMENT) and name.has(ID))
    if named and _identifies(table, column):
        return True
    return name.has(_CONTACT) or _mostly(table, column, EMAIL)


def _mostly(table: Table, column: int, pattern: str) -> bool:
    return table.sample[column].str.contains(pattern).sum() > table.sample[column].count() / 2


def _identifies(table: Table, column: int) -> bool:
    name = table.name(column)
    described = name.has(_KINDS | PERSONAL - {"name", "surname", "lastname", "address"})
    if not name.has(ID):
        described |= name.has(QUANTITY) or (sample_numbers(table.sample[column]) % 1 != 0).any()
    return not described and (name.has(_CONTACT | {"name"}) or _has_ids(table, column))


def _has_ids(table: Table, column: int) -> bool:
    return table.name(column).has(ID) or table.sample[column].n_unique() > _FEW


def _same_people(table: Table, column: int, other: int) -> bool:
    """Whether protecting `column` protects `other`, as a rider's id does for their cards."""
    first, second = table.sample[column], table.sample[other]
    return (
        second.n_unique() < len(second) and determined_by(first, second) and not first.has_nulls()
    )
