"""Propose options for a table whose columns are not recognised."""

from itertools import combinations

import polars as pl

from tggan.model.reading.counts import likely_count
from tggan.model.reading.errors import ReadError, call, quoted
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.column_names import (
    CATEGORY,
    COORDINATE,
    ID,
    PERIOD,
    PERSONAL,
    PLACE,
    QUANTITY,
)
from tggan.model.reading.table import Table
from tggan.model.reading.times.colonless_clocks import colonless_clock_by_values
from tggan.model.reading.times.numeric import find_unit
from tggan.model.reading.values.column_types import TEMPORAL, overlap
from tggan.model.reading.values.numbers import sample_numbers

_MOST_COMPARED = 12
_FEWEST_TO_RECUR = 50  # rows


def unclear_roles_error(table: Table, roles: Roles) -> ReadError:
    """A refusal with the likeliest call, judged by the values."""
    if len(table.names) < 3:
        return table.refusal(
            "An edge list needs a source, a target and a time, but there are fewer than three "
            "columns. If that is a misreading, name the separator, as in separator=tab.",
        )
    guesses: dict[str, int] = {}
    taken = roles.taken - ({roles.person} if len(table.names) - len(roles.taken) < 3 else set())
    free = [c for c in table.columns if c not in taken and table.kinds[c] != "empty"]
    dated = [c for c in free if table.kinds[c] in TEMPORAL or find_unit(table, c) != "plain"]
    times = {} if roles.time else _times(table, dated)
    timed = {column for columns in times.values() for column in columns}
    free = [c for c in free if table.kinds[c] not in TEMPORAL and c not in timed][:_MOST_COMPARED]

    if refusal := _as_taps(table, roles, free):
        return refusal
    names = [column for column in free if _may_be_nodes(table, column)]
    names = [column for column in names if len(free) == 2 or not _is_index(table, column)]

    def likeness(pair: tuple[int, int]) -> float:
        one, other = (table.sample[column] for column in pair)
        fewest = min(one.n_unique(), other.n_unique(), 10)
        return (overlap(one, other) + 0.01) * fewest + 0.1 / abs(pair[1] - pair[0])

    known = [column for column in (roles.source, roles.target) if column is not None]
    nodes = [role for role in roles.missing if role in ("source", "target")]
    pairs = [(known[0], other) for other in names] if known else list(combinations(names, 2))
    # Two columns with no value in common are a guess only if there is no other.
    alone = len(pairs) == 1 and not any(_never_recurs(table, column) for column in pairs[0])
    pairs = [p for p in pairs if alone or overlap(*(table.sample[c] for c in p)) > 0]
    if nodes and pairs:
        pair = max(pairs, key=likeness)[len(known) :]
        sides = [table.name(column).side for column in pair]
        out_first = "out" in table.name(pair[0]).words  # as a bike goes, though a rider does not
        if sides in (["end", None], [None, "start"]) or (
            sides == ["end", "start"] and not out_first
        ):
            pair = pair[::-1]
        guesses |= zip(nodes, pair, strict=True)
    left = [column for column in free if column not in guesses.values()]
    if "person" in roles.missing and (ids := [column for column in left if column in names]):
        guesses["person"] = max(ids, key=lambda column: table.sample[column].n_unique())
    numbers = [c for c in left if c not in guesses.values() and _may_be_time(table, c)]
    if not roles.time and not times and numbers:
        guesses["time"] = max(numbers, key=lambda c: (table.sample[c].n_unique(), c))
    proposal = {role: table.option(guesses[role]) for role in roles.missing if role in guesses}
    proposal |= {role: ",".join(map(table.option, columns)) for role, columns in times.items()}
    complete = proposal.keys() >= set(roles.missing)
    if complete and len(nodes) == 2 and "time" in times and roles.count is None and not roles.ids:
        keys = [guesses["source"], guesses["target"], *times["time"]]
        if (count := likely_count(table, keys, [c for c in left if c not in keys])) is not None:
            proposal["count"] = table.option(count)
    taps = " For taps or check-ins, name place and person instead." * (len(nodes) == 2)
    if len(nodes) == 2 and sum(_is_measured(table, column) for column in free) >= 4:
        taps = " For coordinates, give source=LAT,LON&target=LAT,LON, in WGS 84 degrees."
    person = " If a column says whose edge it is, add person=COLUMN." * (
        roles.person is None and len(table.names) > 3
    )
    fix = f"If this is right, add {call(**proposal)} to" if complete else "Name it in"
    return table.refusal(
        f"It is not clear which column is the {' or the '.join(roles.missing)}. "
        f"{fix} the call.{taps}{person}",
        roles.missing[0],
        proposal if complete else None,
    )


def _times(table: Table, dated: list[int]) -> dict[str, list[int]]:
    """A date with its clock time, a start with its end, or one column."""
    dated = [column for column in dated if table.kinds[column] in TEMPORAL] or dated[-2:]
    kinds = [table.kinds[column] for column in dated[:2]]
    if sorted(kinds) == ["clock", "date"]:
        return {"time": dated[:2]}
    if kinds == ["date"] and _holds_hours(table, dated[0] + 1):
        return {"time": [dated[0], dated[0] + 1]}
    if len(dated) == 2 and kinds[0] == kinds[1]:
        first, second = (table.sample[column] for column in dated)
        if (first <= second).sum() > 0.9 * len(first):
            return {"time": dated[:1], "end_time": dated[1:]}
    return {"time": dated[-1:] if "number" in kinds else dated[:1]} if dated else {}


def _holds_hours(table: Table, column: int) -> bool:
    """Small numbers are nodes instead, if another column of several values shares most of them."""
    if column not in table.columns or table.name(column).has(ID | PLACE | QUANTITY):
        return False
    cells, others = table.sample[column], [c for c in table.columns if c != column]
    texts = sum(table.kinds[other] == "text" for other in others)
    shared = texts < 2 and any(overlap(cells, table.sample[other]) > 0.5 for other in others)
    return len(others) >= 3 and not shared and bool(colonless_clock_by_values(cells))


def _is_index(table: Table, column: int) -> bool:
    steps = table.sample[column].cast(pl.Int64, strict=False).diff().slice(1)
    return len(steps) > 10 and (steps > 0).sum() == len(steps)


def _never_recurs(table: Table, column: int) -> bool:
    cells = table.sample[column].drop_nulls()
    return cells.n_unique() == len(cells) > _FEWEST_TO_RECUR


def _is_measured(table: Table, column: int) -> bool:
    name, cells = table.name(column), table.sample[column]
    fractions = (sample_numbers(cells) % 1 != 0).any()
    return fractions and (name.has(COORDINATE) or 4 * cells.n_unique() > len(cells))


def _may_be_nodes(table: Table, column: int) -> bool:
    """Not a coordinate, a quantity or a kind."""
    name = table.name(column)
    if _is_measured(table, column):
        return False
    described = QUANTITY | CATEGORY | PERIOD | PERSONAL - {"name"}
    return name.has(PLACE) or not name.has(described)


def _may_be_time(table: Table, column: int) -> bool:
    """Of a column of plain numbers."""
    name = table.name(column)
    described = name.has(QUANTITY | CATEGORY | COORDINATE | PERSONAL | PLACE | ID)
    return table.kinds[column] == "number" and not described


def _as_taps(table: Table, roles: Roles, free: list[int]) -> ReadError | None:
    """One column of places, as in a timetable, where a run's id does for a person's."""
    places = [column for column in free if table.name(column).is_place]
    ids = [column for column in free if column not in places and table.name(column).has(ID)]
    ids = [column for column in ids if table.sample[column].is_duplicated().any()]
    if roles.missing != ["source", "target"] or len(places) != 1 or not ids:
        return None
    proposal = {"place": table.option(places[0]), "person": table.option(ids[0])}
    return table.refusal(
        "There is a column of places, but no source or target. To make edges between the "
        f"consecutive places of each {quoted(table.names[ids[0]])}, add {call(**proposal)} to the "
        "call. Otherwise name source and target.",
        "source",
        proposal,
    )
