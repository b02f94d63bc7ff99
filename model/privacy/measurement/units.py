"""Whose each row is, and which rows are read at all."""

from fractions import Fraction

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints, Mask
from tggan.model.core.dataset import Dataset
from tggan.model.core.timeline import DAY
from tggan.model.options.reading import Unit
from tggan.model.time.window_options import day_start, declared_window

AUDITED_EVERY = 10  # stored tables rely on it to say who was held out


def usable(dataset: Dataset) -> Mask:
    """Rows that have both nodes, a finite time, and a person if there is such a column."""
    whole = pl.all_horizontal(pl.col("^(source|target|person|sample)$").is_not_null())
    finite = pl.col("time").is_finite().fill_null(False)
    return dataset.rows.select(whole & finite).to_series().to_numpy()


def public_window(dataset: Dataset) -> Fraction | None:
    """As declared, or the fixed default. Plain times have none."""
    declared = declared_window(dataset.options, dataset.layout.axis)
    defaults = {"calendar": Fraction(DAY), "months": Fraction(1), "plain": None}
    return declared if isinstance(declared, Fraction) else defaults[dataset.layout.axis]


def public_origin(dataset: Dataset) -> int:
    return day_start(dataset.options) if dataset.layout.axis == "calendar" else 0


def unit_of_rows(dataset: Dataset, unit: Unit) -> Ints:
    """Numbered from 0. The numbers say only which rows belong together."""
    rows = dataset.rows
    if unit == "row":
        return np.arange(len(rows))
    key = pl.col("sample" if unit == "sample" else "person").fill_null(-1)
    if unit == "sample" and "sample" not in rows.columns:
        window = (pl.col("time") - public_origin(dataset)) // float(public_window(dataset) or 1)
        key = pl.struct(pl.col("^person$"), window)
    return rows.select(key.rank("dense").cast(pl.Int64) - 1).to_series().to_numpy()


def held_out(unit: Ints, key: int) -> Mask:
    """By a keyed hash of each unit's number, so each is held out independently of all others."""
    hashes = np.random.Philox(key=key).random_raw(int(unit.max(initial=0)) + 1)
    return np.asarray(hashes[unit] % AUDITED_EVERY == 0)
