"""Whose each row is, and which rows are read at all."""

from dataclasses import replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints, Mask
from tggan.model.core.dataset import Dataset, UnitRows
from tggan.model.core.hashing import Keys, combine
from tggan.model.core.pseudonyms import id_keys, row_keys
from tggan.model.options.reading import Unit
from tggan.model.time.window_options import public_windows

AUDITED_EVERY = 10  # stored tables rely on it to say who was held out


def measured_rows(dataset: Dataset, unit: Unit, audit_key: int | None) -> UnitRows:
    kept = usable(dataset)
    if audit_key is not None:
        kept = kept & ~held_out(dataset, unit, audit_key)
    return UnitRows(replace(dataset, pseudonyms=None), unit_of_rows(dataset, unit)).only(kept)


def usable(dataset: Dataset) -> Mask:
    """Rows that have both nodes, a finite time, and a person if there is such a column."""
    whole = pl.all_horizontal(pl.col("^(source|target|person|sample)$").is_not_null())
    finite = pl.col("time").is_finite().fill_null(False)
    return dataset.rows.select(whole & finite).to_series().to_numpy()


def unit_of_rows(dataset: Dataset, unit: Unit) -> Ints:
    """Numbered from 0. The numbers say only which rows belong together."""
    rows = dataset.rows
    if unit == "row":
        return np.arange(len(rows))
    key = pl.col("sample" if unit == "sample" else "person").fill_null(-1)
    if unit == "sample" and "sample" not in rows.columns:
        key = pl.struct(pl.col("^person$"), public_windows(dataset))
    return rows.select(key.rank("dense").cast(pl.Int64) - 1).to_series().to_numpy()


def held_out(dataset: Dataset, unit: Unit, key: int) -> Mask:
    """By a keyed hash of each unit's pseudonym, so the same units in any shard or later load."""
    if dataset.pseudonyms is None:  # format 1 never changes, so its units' numbers will do
        numbers = unit_of_rows(dataset, unit)
        hashes = np.random.Philox(key=key).random_raw(int(numbers.max(initial=0)) + 1)[numbers]
    else:
        keys = row_keys(dataset) if unit == "row" else unit_keys(dataset, unit == "sample")
        hashes = combine(np.array([key >> 64], np.uint64), keys, np.array([key % 2**64], np.uint64))
    return np.asarray(hashes % AUDITED_EVERY == 0)


def unit_keys(dataset: Dataset, by_sample: bool) -> Keys:
    """(rows,) of each row's person or sample. Unlike its number, it is the same in any load."""
    if not by_sample or "sample" in dataset.rows:
        return id_keys(dataset, "sample" if by_sample else "person")
    people = id_keys(dataset, "person") if "person" in dataset.rows else 0
    return combine(people, public_windows(dataset).to_numpy().astype(np.int64))
