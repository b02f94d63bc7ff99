"""Which values of each attribute may be named, how long one lasts, and which column is a sum."""

from dataclasses import replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.core.attributes import codes_of
from tggan.model.core.dataset import Dataset
from tggan.model.core.layout import Column
from tggan.model.core.schema import Attribute
from tggan.model.core.sums import MOST_COLUMNS, first_sum, possible_sums
from tggan.model.marginals.noisy import MINORITY, SURE
from tggan.model.marginals.trips import Trips
from tggan.model.privacy.measurement.curator import Curator
from tggan.model.privacy.measurement.numbers import select_numbers

MOST_VALUES = 4  # that a unit proposes
SUMS_SHARE, CHANGES_SHARE = 0.1, 0.15
MOSTLY = 0.8  # of the units


def select_attributes(
    curator: Curator,
    share: float,
    dataset: Dataset,
    trips: Trips,
    rows: Ints,
    chains: bool,
    lasting: bool,
) -> tuple[tuple[Attribute, ...], list[Ints]]:
    """The attributes, and each trip's codes.

    `chains` says whether a sample may have several rows, and `lasting` a unit several samples.
    """
    columns = dataset.layout.having("attribute")
    # In the file's order: how one unit's samples are ordered can depend on others' rows.
    unit = np.empty_like(trips.unit)
    unit[rows] = trips.unit
    sums = _vote_sum(curator, SUMS_SHARE * share, dataset, unit)
    share *= (1 - SUMS_SHARE) / max(len(columns) - len(sums), 1)
    attributes, values = [], []
    for column in columns:
        if column.key in sums:
            attributes.append(Attribute(column.key, [None], sum_of=sums[column.key]))
            values.append(np.zeros(len(rows), np.int64))
            continue
        attribute, codes = _select_values(
            curator, (1 - CHANGES_SHARE) * share, column, dataset, unit
        )
        changes = 2
        if chains:
            changes = _vote_changes(curator, CHANGES_SHARE * share, column.key, codes[rows], trips)
        attributes.append(
            replace(attribute, per_sample=changes < 2, per_person=lasting and changes == 0)
        )
        values.append(codes[rows])
    return tuple(attributes), values


def _select_values(
    curator: Curator, share: float, column: Column, dataset: Dataset, unit: Ints
) -> tuple[Attribute, Ints]:
    """The attribute, and each row's code: -1 where its value may not be named."""
    if column.numeric:
        return select_numbers(curator, share, column.key, dataset.rows[column.key], unit)
    texts = dataset.rows[column.key].alias("value")
    selected, _ = curator.select(
        f"values of {column.key}", share, unit, texts.to_frame(), MOST_VALUES
    )
    names = selected["value"].drop_nulls().to_list()
    empty = selected["value"].has_nulls() or not names
    codes = codes_of(texts, names)
    named = (codes < len(names)) | (texts.is_null().to_numpy() & empty)
    return Attribute(column.key, [*names, *[None] * empty]), np.where(named, codes, -1)


def _vote_changes(curator: Curator, share: float, key: str, codes: Ints, trips: Trips) -> int:
    """0 if a unit keeps its value, 1 if a sample does, and otherwise or in doubt 2."""
    later = np.flatnonzero(np.diff(trips.unit, prepend=-1) == 0)
    unit, within, changes = (
        trips.unit[later],
        trips.place[later] > 0,
        codes[later] != codes[later - 1],
    )
    changed, tested = (np.bincount(unit, each)[unit] > 0 for each in (changes, within))
    # It never changes; it does, but no sample could show more; it does between samples; and within.
    need = np.where(changes & within, 3, changed * (1 + tested))
    votes = curator.vote(f"changes of {key}", share, unit, need, 4)
    clear = votes.values > SURE * votes.sigma
    if clear[0] and votes.last_voted() == 0:
        return 0
    return 1 if clear[2] and votes.values[3] < MINORITY * votes.values[2] + 2 * votes.sigma else 2


def _vote_sum(
    curator: Curator, share: float, dataset: Dataset, unit: Ints
) -> dict[str, tuple[str, ...]]:
    """Each unit votes with its first row."""
    keys = [each.key for each in dataset.layout.having("attribute") if each.numeric][-MOST_COLUMNS:]
    if len(keys) < 3:
        return {}
    voters, firsts = np.unique(unit, return_index=True)
    sums = possible_sums(len(keys))
    choice = first_sum(dataset.rows.select(pl.col(keys).gather(firsts)).to_numpy(), sums)
    votes = curator.vote("sums", share, voters, choice, len(sums) + 1)
    best = int(votes.values[:-1].argmax())
    clear = votes.values[votes.values > SURE * votes.sigma]
    if not len(clear) or votes.values[best] < max(MOSTLY * clear.sum(), SURE * votes.sigma):
        return {}
    return {keys[sums[best].argmin()]: tuple(np.array(keys)[sums[best] > 0].tolist())}
