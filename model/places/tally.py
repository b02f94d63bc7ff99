"""What may be asked about the rows of a dataset with coordinates, and the exact answers."""

import math
from typing import Protocol

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.marginals.noisy import Noisy


class Tally(Protocol):
    """Each answer is a sum over units, and takes a `part` of its topic's share of the allowance."""

    size: float  # how much there is to learn from: units over the noise of a head count

    def noise(self, topic: str, part: float) -> float:
        """That of an answer of `count`."""

    def count(
        self, topic: str, name: str, part: float, unit: Ints, cell: Ints, shape: tuple[int, ...]
    ) -> Noisy:
        """In proportion to the rows. Those whose cell is -1 are not counted."""

    def select(self, topic: str, unit: Ints, keys: pl.DataFrame) -> tuple[pl.DataFrame, Noisy]:
        """The rows of `keys` that may be named, sorted, with their weights."""


class ExactTally:
    def __init__(self, rows: int) -> None:
        self.size = rows / 4

    def noise(self, topic: str, part: float) -> float:
        return 0.0

    def count(
        self, topic: str, name: str, part: float, unit: Ints, cell: Ints, shape: tuple[int, ...]
    ) -> Noisy:
        counts = np.bincount(cell + 1, minlength=math.prod(shape) + 1)[1:]
        return Noisy(counts.reshape(shape).astype(float), 0)

    def select(self, topic: str, unit: Ints, keys: pl.DataFrame) -> tuple[pl.DataFrame, Noisy]:
        found = keys.group_by(keys.columns).len().sort(keys.columns)
        return found.drop("len"), Noisy(found["len"].to_numpy().astype(float), 0)
