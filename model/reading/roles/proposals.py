"""Propose options for a table whose columns are not recognised."""

from itertools import combinations

import polars as pl

from tggan.model.reading.errors import ReadError, call, quoted
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.column_names import COORDINATE, ID
from tggan.model.reading.table import Table
from tggan.model.reading.times.numeric import find_unit
from tggan.model.reading.values.column_types import TEMPORAL, overlap
from tggan.model.reading.values.numbers import sample_numbers

_MOST_COMPARED = 12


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
    names = names if len(names) >= 2 else free

    def likeness(pair: tuple[int, int]) -> float:
        one, other = (table.sample[column] for column in pair)
        fewest = min(one.n_unique(), other.n_unique(), 10)
        return (overlap(one, other) + 0.01) * fewest + 0.1 / abs(pair[1] - pair[0])

    known = [column for column in (roles.source, roles.target) if column is not None]
    nodes = [role for role in roles.missing if role in ("source", "target")]
    pairs = [(known[0], other) for other in names] if known else list(combinations(names, 2))
    if nodes and pairs:
        pair = max(pairs, key=likeness)[len(known) :]
        if [table.name(column).side for column in pair] == ["end", None]:
            pair = pair[::-1]
        guesses |= zip(nodes, pair, strict=True)
    left = [column for column in free if column not in guesses.values()]
    if "person" in roles.missing and left:
        guesses["person"] = max(left, key=lambda column: table.sample[column].n_unique())
    numbers = [c for c in left if table.kinds[c] == "number" and c not in guesses.values()]
    if not roles.time and not times and numbers:
        guesses["time"] = max(numbers, key=lambda c: (table.sample[c].n_unique(), c))
    proposal = {role: table.option(guesses[role]) for role in roles.missing if role in guesses}
    proposal |= {role: ",".join(map(table.option, columns)) for role, columns in times.items()}
    complete = proposal.keys() >= set(roles.missing)
    taps = " For taps or check-ins, name place and person instead." * (len(nodes) == 2)
    person = " If a column says whose edge it is, add it as person." * (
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
    if len(dated) == 2 and kinds[0] == kinds[1]:
        first, second = (table.sample[column] for column in dated)
        if (first <= second).sum() > 0.9 * len(first):
            return {"time": dated[:1], "end_time": dated[1:]}
    return {"time": dated[-1:] if "number" in kinds else dated[:1]} if dated else {}


def _may_be_nodes(table: Table, column: int) -> bool:
    """Neither a data frame's index nor a coordinate."""
    steps = table.sample[column].cast(pl.Int64, strict=False).diff().slice(1)
    counts_rows = len(steps) > 10 and (steps > 0).sum() == len(steps)
    fractions = (sample_numbers(table.sample[column]) % 1 != 0).any()
    return not counts_rows and not (fractions and table.name(column).has(COORDINATE))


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
