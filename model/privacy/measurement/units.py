"""Whose each row is, and how much of one unit counts."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import polars as pl

from tggan.model.arrays import Floats, Ints, Mask
from tggan.model.dataset import Dataset
from tggan.model.options.reading import Unit
from tggan.model.privacy.noisy import Noisy
from tggan.model.timeline import DAY
from tggan.model.window_options import day_start, declared_window

HELD_OUT_EVERY = 10
OCTAVES = 21
MOST_SCALED = 0.75  # of the units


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
    keys = [pl.col("sample" if unit == "sample" else "person")]
    if unit == "sample" and "sample" not in rows.columns:
        window = (pl.col("time") - public_origin(dataset)) // float(public_window(dataset) or 1)
        keys = [pl.col("^person$"), window]
    return rows.select(pl.struct(keys).rank("dense").cast(pl.Int64) - 1).to_series().to_numpy()


def held_out(unit: Ints, key: int) -> Mask:
    """By a keyed hash of each unit's number, so each is held out independently of all others."""
    hashes = np.random.Philox(key=key).random_raw(int(unit.max(initial=0)) + 1)
    return np.asarray(hashes[unit] % HELD_OUT_EVERY == 0)


def octave_of_units(unit: Ints) -> tuple[Ints, Ints]:
    """Each unit, and the base-two logarithm of its number of rows."""
    units, rows = np.unique(unit, return_counts=True)
    return units, np.log2(rows).astype(np.int64).clip(max=OCTAVES - 1)


@dataclass(frozen=True)
class Activity:
    """How many units have 1 row, 2 to 3, 4 to 7 and so on, from a noisy table."""

    units: Floats

    @classmethod
    def of(cls, octaves: Noisy) -> "Activity":
        return cls(octaves.values[: octaves.extent()].clip(1e-3 * octaves.sigma))

    def rows_exceeded_by(self, units: float) -> float:
        below = np.r_[0, np.cumsum(self.units)]
        within = max(below[-1] - units, (1 - MOST_SCALED) * below[-1])
        # Each octave's units are spread over it, and the first holds only units with one row.
        return float(np.interp(within, below, np.r_[1, 2.0 ** np.arange(1, len(below)) - 1]))
