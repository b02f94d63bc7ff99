"""Encode attribute columns as integer codes, and decode them."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.bins import fit_bins
from tggan.model.core.grid import find_grid
from tggan.model.core.schema import Attribute

NUMBER_BINS = 64
MOST_DECIMALS = 22


def encode(column: pl.Series, starts: Ints, every: pl.Series) -> tuple[Attribute, Ints]:
    """Describe a column whose rows are in sample order, and give each row's code.

    `every` has each category of the whole dataset, and a null if any cell is empty.
    """
    changes = column.ne_missing(column.shift()).to_numpy().copy()
    changes[starts] = False
    attribute, present = Attribute(column.name, [], not changes.any()), column.drop_nulls()
    empty: list[None] = [None] if every.has_nulls() else []
    if not column.dtype.is_numeric():
        names = every.drop_nulls().cast(pl.String).sort().to_list()
        attribute = replace(attribute, values=[*names, *empty])
    elif present.is_empty():
        attribute = replace(attribute, values=[None])
    else:
        lows, highs = fit_bins(present.to_numpy(), NUMBER_BINS)
        attribute = replace(attribute, values=[*lows.tolist(), *empty])
        if (lows != highs).any():
            step = float(find_grid(present.to_numpy(), calendar=False)[1])
            decimals = _decimals(np.r_[lows, highs, step])
            attribute = replace(
                attribute, highs=[*highs.tolist(), *empty], decimals=decimals, step=step
            )
    return attribute, codes_by(attribute, column)


def codes_by(attribute: Attribute, column: pl.Series) -> Ints:
    """A number outside all ranges counts as the nearest below it."""
    known: list[Any] = [value for value in attribute.values if value is not None]
    if not column.dtype.is_numeric():
        return codes_of(column, known)
    codes = (np.searchsorted(known, column.to_numpy(), side="right") - 1).clip(0)
    return np.where(column.is_null().to_numpy(), len(known), codes)


def codes_of(column: pl.Series, names: list[str]) -> Ints:
    """The position of each row's text among `names`, and `len(names)` for an empty cell."""
    codes = column.cast(pl.Enum(names), strict=False).to_physical().cast(pl.Int64)
    return codes.fill_null(len(names)).to_numpy()


def texts(names: list[str] | list[str | None], codes: Ints) -> pl.Series:
    """The name of each code, as an Enum, so that no text is copied."""
    return _as_enum(tuple(names))[codes]


@lru_cache(maxsize=16)
def _as_enum(names: tuple[str | None, ...]) -> pl.Series:
    known = pl.Series(names, dtype=pl.String)
    return known.cast(pl.Enum(known.drop_nulls().unique(maintain_order=True)))


def decode(
    attribute: Attribute, numeric: bool, codes: Ints, shares: NDArray[np.floating[Any]]
) -> pl.Series:
    """The value of each code. A range gives the number at that share of it."""
    if not numeric:
        return texts([None if value is None else str(value) for value in attribute.values], codes)
    numbers = np.array(attribute.values, dtype=float)[codes]
    if attribute.highs is not None:
        unit = attribute.step or 10.0**-attribute.decimals
        choices = np.rint((np.array(attribute.highs, dtype=float)[codes] - numbers) / unit) + 1
        numbers += np.floor(shares * choices) * unit
        numbers = (
            numbers.round(attribute.decimals) if attribute.decimals < MOST_DECIMALS else numbers
        )
    column = pl.Series(numbers, nan_to_null=True)
    return column.cast(pl.Int64) if _whole(attribute) else column


def _whole(attribute: Attribute) -> bool:
    ends = np.array([*attribute.values, *(attribute.highs or [])], dtype=float)
    ends = ends[~np.isnan(ends)]
    return attribute.decimals == 0 and bool(((ends % 1 == 0) & (np.abs(ends) < 2**53)).all())


def _decimals(numbers: Floats) -> int:
    enough = (d for d in range(MOST_DECIMALS) if (numbers.round(d) == numbers).all())
    return next(enough, MOST_DECIMALS)
