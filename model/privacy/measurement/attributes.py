"""Which values of an attribute may be named, and whether it is constant within a sample."""

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.core.attributes import codes_of
from tggan.model.core.layout import Column
from tggan.model.core.schema import Attribute, Value
from tggan.model.privacy.measurement.curator import Curator

MOST_VALUES = 8  # for each unit
DIGITS = (3, 1)  # of the ranges that take the numbers which too few units share exactly
MOST_DECIMALS = 6
EXTREME = 1e15


def select_values(
    curator: Curator, share: float, column: Column, values: pl.Series, unit: Ints
) -> tuple[Attribute, Ints]:
    """The attribute, and each row's code: -1 where its value may not be named."""
    if column.numeric:
        return _select_numbers(curator, share, column, values, unit)
    texts = values.alias("value")
    selected, _ = curator.select(
        f"values of {column.key}", share, unit, texts.to_frame(), MOST_VALUES
    )
    names = selected["value"].drop_nulls().to_list()
    empty = selected["value"].has_nulls() or not names
    codes = codes_of(texts, names)
    named = (codes < len(names)) | (texts.is_null().to_numpy() & empty)
    return Attribute(column.key, [*names, *[None] * empty]), np.where(named, codes, -1)


def vote_constant(
    curator: Curator, share: float, key: str, codes: Ints, unit: Ints, later: Mask
) -> bool:
    """Rows are in sample order, and `later` marks all but each sample's first."""
    changes = (codes != np.roll(codes, 1))[later].astype(np.int64)
    return curator.vote(f"changes of {key}", share, unit[later], changes, 2).last_voted() == 0


def _select_numbers(
    curator: Curator, share: float, column: Column, values: pl.Series, unit: Ints
) -> tuple[Attribute, Ints]:
    """Common numbers exactly, then ever wider ranges on a fixed grid for the rows still left."""
    numbers = values.to_numpy().clip(-EXTREME, EXTREME).round(MOST_DECIMALS) + 0.0
    decimals = _vote_decimals(curator, share / 10, column.key, numbers, unit)
    numbers = numbers.round(decimals) + 0.0  # adding zero turns -0.0 into 0.0
    codes = np.full(len(numbers), -1)
    lows: list[Value] = []
    highs: list[float | None] = []
    for digits in (None, *DIGITS):
        left = np.flatnonzero(codes < 0)
        ranges = _ranges(numbers[left], digits, decimals)
        name = f"ranges ({digits} digits) of {column.key}" if digits else f"values of {column.key}"
        selected, _ = curator.select(name, share * 0.3, unit[left], ranges, MOST_VALUES)
        coded = selected.with_row_index("code", len(lows)).cast({"code": pl.Int64})
        matched = ranges.join(
            coded, ["low", "high"], "left", nulls_equal=True, maintain_order="left"
        )
        codes[left] = matched["code"].fill_null(-1).to_numpy()
        lows += selected["low"].to_list()
        highs += selected["high"].to_list()
    exact = lows == highs
    return Attribute(column.key, lows or [None], False, None if exact else highs, decimals), codes


def _vote_decimals(curator: Curator, share: float, key: str, numbers: Floats, unit: Ints) -> int:
    need = sum(np.abs(numbers - numbers.round(d)) > 1e-9 for d in range(MOST_DECIMALS))
    return curator.vote(
        f"decimals of {key}", share, unit, np.asarray(need), MOST_DECIMALS + 1
    ).last_voted()


def _ranges(numbers: Floats, digits: int | None, decimals: int) -> pl.DataFrame:
    """The lowest and highest number that shares each one's leading digits."""
    low = high = numbers
    if digits is not None:
        least = 10.0**-decimals
        size = np.abs(numbers)
        width = np.maximum(10 ** (np.floor(np.log10(size.clip(least))) + 1 - digits), least)
        near = np.floor(size / width + 1e-9) * width
        far = near + width - least
        low, high = np.where(numbers < 0, [-far, -near], [near, far]).round(decimals) + 0.0
    return pl.DataFrame({"low": low, "high": high}, nan_to_null=True)
