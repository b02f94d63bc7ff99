"""What may be asked about the rows of a dataset with coordinates, and the exact answers."""

import math
from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.core.shards import Shards
from tggan.model.core.totals import by_key
from tggan.model.marginals.noisy import Noisy

T = TypeVar("T")


class Tally(Protocol):
    """Each answer is a sum over units, and takes a `part` of its topic's share of the allowance."""

    size: float  # how much there is to learn from: units over the noise of a head count

    def noise(self, topic: str, part: float) -> float:
        """That of an answer of `count`."""

    def count(
        self,
        topic: str,
        name: str,
        part: float,
        shards: Shards[T],
        cells: Callable[[T], tuple[Ints, Ints]],
        shape: tuple[int, ...],
    ) -> Noisy:
        """In proportion to the rows. `cells` gives their units, and their cells or -1."""

    def select(
        self, topic: str, shards: Shards[T], keys: Callable[[T], tuple[Ints, pl.DataFrame]]
    ) -> tuple[pl.DataFrame, Noisy]:
        """The rows of `keys` that may be named, sorted, with their weights."""


class ExactTally:
    def __init__(self, rows: int) -> None:
        self.size = rows / 4

    def noise(self, topic: str, part: float) -> float:
        return 0.0

    def count(
        self,
        topic: str,
        name: str,
        part: float,
        shards: Shards[T],
        cells: Callable[[T], tuple[Ints, Ints]],
        shape: tuple[int, ...],
    ) -> Noisy:
        size = math.prod(shape)
        counts = shards.total(name, lambda own: np.bincount(cells(own)[1] + 1, None, size + 1)[1:])
        return Noisy(counts.reshape(shape).astype(float), 0)

    def select(
        self, topic: str, shards: Shards[T], keys: Callable[[T], tuple[Ints, pl.DataFrame]]
    ) -> tuple[pl.DataFrame, Noisy]:
        found = shards.total(topic, lambda own: by_key(keys(own)[1])).sort(pl.exclude("weight"))
        return found.drop("weight"), Noisy(found["weight"].to_numpy().astype(float), 0)
