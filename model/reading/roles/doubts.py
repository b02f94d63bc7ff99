"""Find signs of people whom no guarantee would cover: ids with no role, and people as nodes.

Doubts read exact cells, so they only ever cause a refusal to the owner. They decide no layout.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import MISSING, dataclass
from typing import Literal

import polars as pl

from tggan.model.core.layout import Layout
from tggan.model.options.fields import option
from tggan.model.reading.errors import call, quoted
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.column_names import (
    CATEGORY,
    COORDINATE,
    ENROLMENT,
    FREE_TEXT,
    HINT,
    ID,
    MAYBE_PERSON,
    PERIOD,
    PERSON,
    PERSONAL,
    PLACE,
    QUANTITY,
    SAMPLE,
    SECONDS,
    TIME,
    ColumnName,
)
from tggan.model.reading.roles.person_column import (
    EMAIL,
    free_columns,
    looks_personal,
    names_other_people,
)
from tggan.model.reading.table import Table
from tggan.model.reading.values.column_types import determined_by, is_missing
from tggan.model.reading.values.numbers import sample_numbers

_EXPLAINED = frozenset().union(
    *(PLACE, TIME, PERIOD, QUANTITY, CATEGORY, COORDINATE, FREE_TEXT, SAMPLE),
    SECONDS,
    PERSONAL - {"name", "surname", "firstname", "lastname", "ssn"},
    {"temperature", "temp", "humidity", "wind", "weather", "battery", "elevation", "capacity"},
)
# The most different values that a column may have and still be taken for kinds or quantities.
_MOST_CODES, _MOST_PLAIN = 12, 50
_LONG_NUMBER, _LONG_CODE = 1000, 100_000
_SPARSE = 20  # whole numbers this far apart on average are ids
_RECURRING = 0.98  # distinct values for each row, below which they are not the rows' own ids
_LONGEST_ID = 128
_PEOPLES_NODES = {
    "email addresses": EMAIL,
    "phone numbers": r"^(\+\d[\d ()./-]{7,}|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4})$",
    "network addresses": r"^(\d{1,3}(\.\d{1,3}){3}|(?i:[0-9a-f]{2}([:-][0-9a-f]{2}){5}))$",
    "user names": r"^(?i:@\w+|(user|person|member|customer|rider|employee|student)[ _-]?\d+)$",
}
_PHONE_DIGITS, _USUAL_PHONE = r"^(00)?[0-9]{9,13}$", 10
_ANY_NODE = frozenset({"node", "vertex", "address", "addr"})
_OF_TRIPS = frozenset({"origin", "orig", "destination", "dest", "pickup", "dropoff"})
_STREET = (
    r"(?i)^(\d+\w? .*\b(st|street|rd|road|ave|avenue|lane|ln|drive|dr|way|close|court|ct|blvd)\b"
    r"[^&/]*|\D*(strasse|straße|str\.|weg|straat|gasse) ?\d+\w?)$"
)
_STOP = frozenset({"station", "stn", "stop", "dock", "kiosk", "terminal", "hub", "estacion"})


@dataclass(frozen=True)
class Doubt:
    """A sign of people whom a model would not protect."""

    kind: Literal["rider_ids", "people_as_nodes", "addresses_as_nodes"] = option(
        MISSING,
        "rider_ids stops all training but with epsilon null. people_as_nodes bars every release, "
        "and addresses_as_nodes all but that of a private model with public nodes.",
    )
    column: str = option(MISSING, "The column, as an option names it.")
    reason: str = option(MISSING, "What was seen.")

    @property
    def advice(self) -> str:
        if self.kind == "rider_ids":
            return (
                f"If it holds travellers' ids, upload with {call(person=self.column)}. If not, "
                "upload with person=COLUMN, the one that does, or with person=none."
            )
        if self.kind == "addresses_as_nodes":
            return (
                "Only a private model with a public node table is released. Give one before "
                "training, or group the addresses into zones."
            )
        return (
            "No guarantee covers people who are nodes, so a model of them is never released. If "
            "they are places, give them and their columns names that say so."
        )


def find_doubts(table: Table, roles: Roles, rebuilt: Collection[int], asked: bool) -> list[Doubt]:
    """`asked` is whether the owner gave the `person` option, which settles doubts about ids."""
    columns = [] if asked else [c for c in free_columns(table, roles) if c not in rebuilt]
    doubts = [
        Doubt("rider_ids", table.option(column), f"{table.title(column)} may hold travellers' ids.")
        for column in columns
        if column != roles.sample and _may_hold_riders(table, column, roles)
    ]
    ends = (
        node_doubt(table.option(end), table.names[end], table.sample[end]) for end in roles.ends
    )
    if roles.points:
        return doubts
    of_nodes = sorted(filter(None, ends), key=lambda doubt: doubt.kind != "people_as_nodes")
    if roles.person is not None and person_is_node(table, roles):
        reason = f"{table.title(roles.person)} shares its values with the nodes."
        of_nodes.insert(0, Doubt("people_as_nodes", table.option(roles.person), reason))
    elif roles.contacts:
        reason = "The file is laid out as contacts between people are."
        of_nodes.insert(0, Doubt("people_as_nodes", table.option(roles.ends[0]), reason))
    return doubts + of_nodes[:1]


def answers(doubts: Iterable[Doubt], layout: Layout) -> list[dict[str, str]]:
    """The options that would each settle the doubts about ids, the safest first."""
    columns = [doubt.column for doubt in doubts if doubt.kind == "rider_ids"]
    as_it_is = [column.name for column in layout.having("person")] or ["none"]
    return [{"person": column} for column in columns + as_it_is] if columns else []


def doubts_of_nodes(layout: Layout, nodes: pl.Series) -> Iterator[Doubt]:
    """What the columns' names and some of the nodes show, without the upload."""
    for column in () if layout.has_points else layout.having("source", "target"):
        if doubt := node_doubt(column.name, column.name, nodes):
            yield doubt


def node_doubt(column: str, title: str, nodes: pl.Series) -> Doubt | None:
    name, nodes = ColumnName.of(title), nodes.drop_nulls().unique()

    def many(pattern: str, share: float) -> bool:
        return bool(nodes.str.contains(pattern).sum() > share * len(nodes))

    where = f"The nodes in column {quoted(title)}"
    if name.names_people_as_nodes:
        return Doubt("people_as_nodes", column, f"{where} are people, to judge by its name.")
    for what, pattern in _PEOPLES_NODES.items():
        if many(pattern, 0.2):
            return Doubt("people_as_nodes", column, f"{where} look like {what}.")
    if _are_bare_phone_numbers(name, nodes):
        return Doubt("people_as_nodes", column, f"{where} look like phone numbers.")
    if not name.has(_STOP) and (name.words & {"address", "addr", "home"} or many(_STREET, 0.5)):
        return Doubt("addresses_as_nodes", column, f"{where} look like addresses.")
    return None


def _are_bare_phone_numbers(name: ColumnName, nodes: pl.Series) -> bool:
    """Codes of places are as long, but end unevenly, as census tracts do, or lie close together."""
    digits = nodes.str.replace_all(r"[ ()./-]", "")
    digits = digits.filter(digits.str.contains(_PHONE_DIGITS) & ~nodes.str.contains(r"^\d+\.\d+$"))
    if len(digits) <= len(nodes) / 2 or name.has(PLACE - _ANY_NODE):
        return False
    commonest = digits.str.slice(-1).unique_counts().top_k(1).item()
    even = commonest <= len(digits) / 10 + len(digits) ** 0.5 + 1
    numbers = digits.cast(pl.Int64)
    if name.words & _OF_TRIPS or (digits.str.len_bytes() < _USUAL_PHONE).all():
        return bool(even and _is_sparse(numbers))
    return bool(even)


def person_is_node(table: Table, roles: Roles) -> bool:
    """Whether people's ids also name nodes, more often than two numberings would by chance."""
    if roles.person is None or roles.person in roles.ends:
        return roles.person is not None
    people = table.sample[roles.person]
    ids = people.filter(~is_missing(people)).unique()
    numbers = ids.cast(pl.Float64, strict=False).drop_nulls()
    counted = len(numbers) > len(ids) / 2 and not _is_sparse(numbers)
    for end in roles.ends:
        nodes = table.sample[end]
        same, chance = (people == nodes).sum(), (people == nodes.shuffle(seed=0)).sum()
        if same > 0.9 * len(people) or same > max(0.1 * len(people), 4 * chance + 10):
            return True
        if not counted and nodes.is_in(ids.implode()).sum() > 0.3 * len(nodes):
            return True
    return False


def may_name_ids(name: ColumnName) -> bool:
    """Whether the name leaves it open that the column holds travellers' ids."""
    return not (name.has(_EXPLAINED) or name.side or name.carrier or name.is_id_of_thing)


def _may_hold_riders(table: Table, column: int, roles: Roles) -> bool:
    name = table.name(column)
    if roles.person is not None and not table.name(roles.person).carrier:
        return names_other_people(table, column, roles.person)
    if name.carrier:
        return False
    if looks_personal(table, column) and not name.is_id_of_thing:
        suspect = True
    else:
        open_name = may_name_ids(name) or _has_codes_of_people(table, column)
        suspect = open_name and _is_shaped_like_ids(table, column)
    return suspect and _recurs(table, column) and not _follows_nodes(table, column, roles)


def _has_codes_of_people(table: Table, column: int) -> bool:
    """Such as "fare media": one word explains the column, but another and its cells do not."""
    name, values = table.name(column), table.sample[column].drop_nulls().unique()
    if not name.has(PERSON | MAYBE_PERSON | ENROLMENT | HINT) or name.has(PERSONAL | FREE_TEXT):
        return False
    if table.kinds[column] == "number":
        codes = (sample_numbers(values) >= _LONG_CODE).sum()
    else:
        codes = values.str.contains(r"\d").sum()
    return codes > max(len(values) / 2, _MOST_PLAIN)


def _is_shaped_like_ids(table: Table, column: int) -> bool:
    values = table.sample[column].drop_nulls().unique()
    most = _MOST_CODES
    if table.kinds[column] == "number":
        numbers = sample_numbers(values).drop_nulls()
        if not table.name(column).has(ID):
            if ((numbers % 1 != 0) | (numbers < -1)).any():
                return False
            coded = _is_sparse(numbers) or (numbers >= _LONG_NUMBER).all()
            most = _MOST_CODES if coded else _MOST_PLAIN
    elif (values.str.len_chars() > _LONGEST_ID).sum() > len(values) / 2:
        return False
    elif not table.name(column).has(ID) and values.str.contains(r"\d").sum() < len(values) / 2:
        most = _MOST_PLAIN
    return len(values) > most


def _is_sparse(numbers: pl.Series) -> bool:
    if len(numbers) <= _MOST_CODES:
        return False
    return bool((numbers.sort().diff() >= _SPARSE).sum() > len(numbers) / 3)


def _recurs(table: Table, column: int) -> bool:
    """In the whole file, since a sample of a large one holds few riders twice."""
    cells = table.sample[column].drop_nulls()
    if cells.n_unique() >= _RECURRING * len(cells) and len(cells) < table.height:
        cells = pl.concat(batch.drop_nulls().hash() for batch in table.batches(column))
    return 1 < cells.n_unique() < _RECURRING * len(cells)


def _follows_nodes(table: Table, column: int, roles: Roles) -> bool:
    """Whether it describes a node or a route, which takes rows that share them to tell."""
    source, target = (table.sample[end] for end in roles.ends)
    return any(
        nodes.n_unique() < len(nodes) / 3 and determined_by(table.sample[column], nodes)
        for nodes in (source, target, source + "\n" + target)
    )
