"""Find the source, target or place columns by their names."""

from itertools import product

import numpy as np
import polars as pl

from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.column_names import (
    ACTOR,
    COORDINATE,
    ID,
    ITEM,
    PLACE,
    QUANTITY,
    Side,
)
from tggan.model.reading.table import Table
from tggan.model.reading.values.column_types import TEMPORAL, determined_by, is_missing, overlap

_PAIRS = (
    ("1", "2"),
    ("a", "b"),
    ("u", "v"),
    ("i", "j"),
    ("source", "target"),
    ("from", "to"),
    ("o", "d"),
)
_FULLER = 0.05  # of the rows, which another column must fill to be taken instead
_WEAK = frozenset({"start", "begin", "end", "finish", "in", "out", "on", "off"})  # or a time's


def find_nodes(table: Table, roles: Roles) -> None:
    if roles.place is not None or (roles.source is not None and roles.target is not None):
        return
    given = roles.source is not None or roles.target is not None
    free = [c for c in table.columns if c not in roles.taken - {roles.person}]
    free = [column for column in free if table.kinds[column] not in (*TEMPORAL, "empty")]
    sources = _columns_for_side(table, free, "start") if roles.source is None else [roles.source]
    targets = _columns_for_side(table, free, "end") if roles.target is None else [roles.target]
    if not sources and not targets:
        roles.source, roles.target = _paired_columns(table, free) or _actor_and_item(table, free)
    elif not sources or not targets:
        # One side alone is no edge list: a table of taps may say from which "source" they came.
        return
    else:
        pairs = list(product(sources, targets))
        shared = [
            (s, t) for s, t in pairs if overlap(table.sample[s], table.sample[t]) > 0
        ] or pairs
        shared = _fullest(table, shared)
        sources, targets = (list(dict.fromkeys(side)) for side in zip(*shared, strict=True))
        roles.source = _finest(table, sources, "source")
        twins = [t for t in targets if (roles.source, t) in shared]
        same = [t for t in twins if table.name(t).sideless == table.name(roles.source).sideless]
        roles.target = _finest(table, same or twins, "target")
        # Riders go in and then out, but bikes go out and then in.
        if not given and roles.target < roles.source and "out" in table.name(roles.target).words:
            roles.source = roles.target = None


def find_place(table: Table, roles: Roles) -> None:
    """A person, a place and a time, with no other nodes, are taps."""
    if roles.person is None or (roles.source, roles.target, roles.place) != (None, None, None):
        return
    places = [c for c in table.columns if c not in roles.taken and table.name(c).is_place]
    names = [table.name(column) for column in table.columns]
    # Such as "station 2", which is also what a second "station" is called.
    second = any(name.has(PLACE) and any(map(str.isdecimal, name.words)) for name in names)
    if places and not (roles.end_time or second or any(name.is_node for name in names)):
        roles.place = _finest(table, places, "place")


def _columns_for_side(table: Table, free: list[int], side: Side) -> list[int]:
    sided = [column for column in free if table.name(column).side == side]
    if any("station" in table.name(column).words for column in sided):  # which has many docks
        sided = [column for column in sided if table.name(column).sideless - ID != {"dock"}]
    found = [column for column in sided if table.name(column).is_node]
    strong = [column for column in found if not table.name(column).only(_WEAK)]
    places = [column for column in sided if table.name(column).is_sided_place]
    return strong or places or found


def _paired_columns(table: Table, free: list[int]) -> tuple[int, int] | None:
    """Two columns that share values, and whose names differ in one word."""
    plain = [column for column in free if not table.name(column).has(COORDINATE | QUANTITY)]
    words = {table.name(column).words: column for column in plain}
    found = [
        (column, words[twin])
        for one, other in _PAIRS
        for name, column in words.items()
        if one in name
        and (twin := name - {one} | {other}) in words
        and overlap(table.sample[column], table.sample[words[twin]]) > 0
    ]
    return found[0] if len(found) == 1 else None


def _actor_and_item(table: Table, free: list[int]) -> tuple[int, int] | tuple[None, None]:
    """Such as "user id" and "item id". Beside a place, they are part of a tap."""
    names = {column: table.name(column) for column in free}
    letters = {name.words: column for column, name in names.items()}
    if (u := frozenset("u")) in letters and (i := frozenset("i")) in letters:
        return letters[u], letters[i]
    actors, items = ([c for c in free if names[c].is_id_of(side)] for side in (ACTOR, ITEM))
    if not actors or not items or any(name.is_place for name in names.values()):
        return None, None
    return _finest(table, actors, "source"), _finest(table, items, "target")


def has_two_sides(table: Table, source: int, target: int) -> bool:
    """Whether the same id means different nodes in the two columns."""
    names = table.name(source), table.name(target)
    if [name.words for name in names] == [{"u"}, {"i"}]:
        return _are_numbered_apart(table.sample[source], table.sample[target])
    return any(one.is_id_of(ACTOR) and other.is_id_of(ITEM) for one, other in (names, names[::-1]))


def _are_numbered_apart(source: pl.Series, target: pl.Series) -> bool:
    """DyGLib writes u and i for any graph, and numbers all its nodes in one run.

    Two runs start together. They end apart, or else they meet in a row as often as by chance.
    """
    ends = pl.DataFrame({"u": source, "i": target}).cast(pl.Int64, strict=False).drop_nulls()
    if ends.is_empty():
        return False
    u, i = ends.to_numpy().T
    shorter, longer = sorted([int(u.max()), int(i.max())])
    if max(u.min(), i.min()) > 1 + shorter / 10:
        return False
    loops, chance = (u == i).sum(), (u == np.random.default_rng(0).permutation(i)).sum()
    return bool(shorter < longer / 2 or (loops > 0 and chance / 3 <= loops <= 3 * chance + 3))


def _fullest(table: Table, pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Without those that would lose many more rows than the best pair, as masked tracts do."""
    lost = [(is_missing(table.sample[s]) | is_missing(table.sample[t])).sum() for s, t in pairs]
    most = int(min(lost)) + _FULLER * len(table.sample_rows)
    return [pair for pair, rows in zip(pairs, lost, strict=True) if rows <= most]


def _finest(table: Table, columns: list[int], role: str) -> int:
    """The column from which the others follow: a station's id, and not its name or its zone."""
    sample = table.sample
    ranked = sorted(columns, key=lambda c: (not table.name(c).has(ID), table.kinds[c] != "number"))
    for column in ranked:
        if all(
            other == column or determined_by(sample[other], sample[column]) for other in columns
        ):
            return column
    raise table.choice(ranked, role)
