"""Give columns their roles: as the options say, then by their names or by a known convention."""

from itertools import combinations

from tggan.model.options.reading import ReadOptions
from tggan.model.reading.cells import TEMPORAL, overlap
from tggan.model.reading.conventions import apply_convention, name_by_role
from tggan.model.reading.finding_nodes import find_nodes, find_place
from tggan.model.reading.finding_people import check_people, find_person
from tggan.model.reading.finding_times import find_times
from tggan.model.reading.numeric_times import find_unit
from tggan.model.reading.refusal import ReadError, call
from tggan.model.reading.roles import Roles
from tggan.model.reading.table import Table

_OPTIONAL = ("end_time", "person", "sample", "attributes")
_MOST_COMPARED = 12


def assign_roles(table: Table, options: ReadOptions) -> Roles:
    roles = _given(table, options)
    if table.headed:
        find_nodes(table, roles)
        _find_sample(table, roles)
        find_times(table, roles)
        find_person(table, roles)
        find_place(table, roles)
        # Gephi's edge tables say so in a column.
        types = [table.sample[c] for c in table.columns if table.name(c).words == {"type"}]
        roles.directed = not any(set(cells.drop_nulls()) == {"Undirected"} for cells in types)
    else:
        apply_convention(table, roles)
    if roles.missing:
        raise _unclear(table, roles)
    if table.headed:
        check_people(table, roles)
    else:
        name_by_role(table, roles)
    if options.unit in ("person", "vehicle") and roles.person is None:
        raise table.refusal(f"unit={options.unit} needs a person column. Name it.", "person")
    if options.directed is not None:
        roles.directed = options.directed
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
    if roles.place is not None and (given.keys() & {"source", "target"} or roles.end_time):
        raise ReadError("place is for taps, which have no source, target or end_time.", "place")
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
        if len(found) > 1:
            raise table.choice(found, "sample")
        roles.sample = next(iter(found), None)


def _unclear(table: Table, roles: Roles) -> ReadError:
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
    if not roles.time and dated:
        guesses["time"] = dated[0 if table.headed else -1]
    dated = [c for c in dated if table.kinds[c] in TEMPORAL or c in guesses.values()]
    free = [column for column in free if column not in dated][:_MOST_COMPARED]

    def likeness(pair: tuple[int, int]) -> float:
        one, other = (table.sample[column] for column in pair)
        fewest = min(one.n_unique(), other.n_unique(), 10)
        row_numbers = one.n_unique() == other.n_unique() == len(one) > 10
        return (overlap(one, other) * (not row_numbers) + 0.01) * fewest + 0.1 / abs(
            pair[1] - pair[0]
        )

    known = [column for column in (roles.source, roles.target) if column is not None]
    nodes = [role for role in roles.missing if role in ("source", "target")]
    pairs = [(known[0], other) for other in free] if known else list(combinations(free, 2))
    if nodes and pairs:
        guesses |= zip(nodes, max(pairs, key=likeness)[len(known) :], strict=True)
    left = [column for column in free if column not in guesses.values()]
    if "person" in roles.missing and left:
        guesses["person"] = max(left, key=lambda column: table.sample[column].n_unique())
    numbers = [c for c in left if table.kinds[c] == "number" and c not in guesses.values()]
    if not roles.time and not dated and numbers:
        guesses["time"] = max(numbers, key=lambda c: (table.sample[c].n_unique(), c))
    proposal = {role: table.option(guesses[role]) for role in roles.missing if role in guesses}
    complete = len(proposal) == len(roles.missing)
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
