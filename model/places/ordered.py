"""Trips between coordinates, as the questions about their points need them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints
from tggan.model.places.nodes import PLACE_KEYS, points_of


@dataclass(frozen=True)
class Ordered:
    """The rows are in order of unit and time. `values` has their codes for each attribute."""

    rows: pl.DataFrame
    unit: Ints
    window: Ints
    values: list[Ints]

    @cached_property
    def points(self) -> Floats:
        return points_of(self.rows)

    @cached_property
    def place(self) -> Ints:
        """(trips, 2)"""
        return self.rows.select(PLACE_KEYS).to_numpy()

    @cached_property
    def seconds(self) -> Floats:
        """NaN where unknown."""
        if "end_time" not in self.rows:
            return np.full(len(self.rows), np.nan)
        return (self.rows["end_time"] - self.rows["time"]).to_numpy()
