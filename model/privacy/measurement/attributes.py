"""Which values of each attribute may be named, how long one lasts, and which column is a sum."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.core.attributes import codes_of
from tggan.model.core.layout import Column, Layout
from tggan.model.core.schema import Attribute, Durations, Schema
from tggan.model.core.shards import Shards
from tggan.model.core.sums import MOST_COLUMNS, first_sum, possible_sums
from tggan.model.marginals.noisy import MINORITY, SURE
from tggan.model.marginals.trips import Trips
from tggan.model.privacy.measurement.curator import Curator
from tggan.model.privacy.measurement.numbers import select_numbers
from tggan.model.privacy.measurement.trips import Travel

MOST_VALUES = 4  # that a unit proposes
SUMS_SHARE, CHANGES_SHARE = 0.1, 0.15
MOSTLY = 0.8  # of the units

Coder = Callable[[pl.Series], Ints]  # gives a column's codes: -1 where a value may not be named


def select_attributes(
    curator: Curator,
    share: float,
    schema: Schema,
    shards: Shards[Travel],
    chains: bool,
    edges: float,
) -> tuple[Schema, Shards[Travel]]:
    """With the attributes, and the trips with their codes and rules.

    `chains` says whether a sample may have several rows. `edges` is a noisy count.
    """
    columns = schema.layout.having("attribute")
    sums = _vote_sum(curator, SUMS_SHARE * share, schema.layout, shards)
    share *= (1 - SUMS_SHARE) / max(len(columns) - len(sums), 1)
    attributes, coders = [], dict[str, Coder]()
    for column in columns:
        if (key := column.key) in sums:
            attributes.append(Attribute(key, [None], sum_of=sums[key]))
            coders[key] = lambda cells: np.zeros(len(cells), np.int64)
            continue
        attribute, coders[key] = _select_values(
            curator, (1 - CHANGES_SHARE) * share, column, shards, edges
        )
        changes = 2
        if chains:
            changes = _vote_changes(curator, CHANGES_SHARE * share, key, coders[key], shards)
        per_person = schema.people_last and changes == 0
        attributes.append(replace(attribute, per_sample=changes < 2, per_person=per_person))
    coded = shards.then(_coded, coders, schema.durations)
    return replace(schema, attributes=tuple(attributes)), coded


def _coded(shard: Travel, coders: dict[str, Coder], rules: Durations | None) -> Travel:
    values = [codes(shard.given.rows[key])[shard.rows] for key, codes in coders.items()]
    return replace(shard, trips=Trips(**vars(shard.trips), values=values, rules=rules))


def _select_values(
    curator: Curator, share: float, column: Column, shards: Shards[Travel], edges: float
) -> tuple[Attribute, Coder]:
    key = column.key
    if column.numeric:
        return select_numbers(curator, share, key, shards, edges)

    def proposed(shard: Travel) -> tuple[Ints, pl.DataFrame]:
        # In the file's order: how one unit's samples are ordered can depend on others' rows.
        return shard.given.unit, shard.given.rows.select(value=key)

    selected, _ = curator.select(f"values of {key}", share, shards, proposed, MOST_VALUES)
    names = selected["value"].drop_nulls().to_list()
    empty = selected["value"].has_nulls() or not names

    def codes(texts: pl.Series) -> Ints:
        code = codes_of(texts, names)
        return np.where((code < len(names)) | (texts.is_null().to_numpy() & empty), code, -1)

    return Attribute(key, [*names, *[None] * empty]), codes


def _vote_changes(
    curator: Curator, share: float, key: str, coder: Coder, shards: Shards[Travel]
) -> int:
    """0 if a unit keeps its value, 1 if a sample does, and otherwise or in doubt 2."""

    def needs(shard: Travel) -> tuple[Ints, Ints]:
        trips, codes = shard.trips, coder(shard.given.rows[key])[shard.rows]
        later = np.flatnonzero(np.diff(trips.unit, prepend=-1) == 0)
        unit, within = trips.unit[later], trips.place[later] > 0
        changes = codes[later] != codes[later - 1]
        changed, tested = (np.bincount(unit, each)[unit] > 0 for each in (changes, within))
        # It never changes; it does, but no sample could show more; between samples; and within.
        return unit, np.where(changes & within, 3, changed * (1 + tested))

    votes = curator.vote(f"changes of {key}", share, shards, needs, 4)
    clear = votes.values > SURE * votes.sigma
    if clear[0] and votes.last_voted() == 0:
        return 0
    return 1 if clear[2] and votes.values[3] < MINORITY * votes.values[2] + 2 * votes.sigma else 2


def _vote_sum(
    curator: Curator, share: float, layout: Layout, shards: Shards[Travel]
) -> dict[str, tuple[str, ...]]:
    """Each unit votes with its first row."""
    keys = [each.key for each in layout.having("attribute") if each.numeric][-MOST_COLUMNS:]
    if len(keys) < 3:
        return {}
    sums = possible_sums(len(keys))

    def choices(shard: Travel) -> tuple[Ints, Ints]:
        voters, firsts = np.unique(shard.given.unit, return_index=True)
        numbers = shard.given.rows.select(pl.col(keys).gather(firsts)).to_numpy()
        return voters, first_sum(numbers, sums)

    votes = curator.vote("sums", share, shards, choices, len(sums) + 1)
    best = int(votes.values[:-1].argmax())
    clear = votes.values[votes.values > SURE * votes.sigma]
    if not len(clear) or votes.values[best] < max(MOSTLY * clear.sum(), SURE * votes.sigma):
        return {}
    return {keys[sums[best].argmin()]: tuple(np.array(keys)[sums[best] > 0].tolist())}
