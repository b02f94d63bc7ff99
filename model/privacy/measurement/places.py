"""Answer with noise the questions about a dataset's coordinates."""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import polars as pl

from tggan.model.core import cells as grid
from tggan.model.core.arrays import Ints
from tggan.model.core.shards import Shards
from tggan.model.marginals.noisy import Noisy
from tggan.model.options.reading import Unit
from tggan.model.privacy.measurement.curator import Curator
from tggan.model.privacy.measurement.octaves import Octaves

T = TypeVar("T")

MOST_KEYS = {"regions": 4, "stations": 32}  # for each unit
UNCLIPPED = 0.6  # the share of the units whose rows all have their full weight, about


def finest_resolution(unit: Unit) -> int:
    """A row or a vehicle hides no regular traveller, so a cell must be too wide to be a house."""
    return grid.FINEST if unit == "person" else grid.FLOOR


class NoisyTally:
    def __init__(self, curator: Curator, shares: dict[str, float], activity: Octaves) -> None:
        self._curator, self._shares = curator, shares
        self._rows = float(activity.quantiles(np.array(UNCLIPPED)))
        self.size = float(activity.units.sum()) / curator.allowance.noise

    def noise(self, topic: str, part: float) -> float:
        return self._curator.allowance.noise / math.sqrt(part * self._shares[topic])

    def count(
        self,
        topic: str,
        name: str,
        part: float,
        shards: Shards[T],
        cells: Callable[[T], tuple[Ints, Ints]],
        shape: tuple[int, ...],
    ) -> Noisy:
        def counted(shard: T) -> tuple[Ints, Ints]:
            unit, cell = cells(shard)
            return unit[cell >= 0], cell[cell >= 0]

        bound = math.sqrt(self._rows * (2 if topic == "cells" else 1))  # a trip has two ends
        return self._curator.count(name, part * self._shares[topic], shards, counted, shape, bound)

    def select(
        self, topic: str, shards: Shards[T], keys: Callable[[T], tuple[Ints, pl.DataFrame]]
    ) -> tuple[pl.DataFrame, Noisy]:
        def in_order(shard: T) -> tuple[Ints, pl.DataFrame]:
            """Since how one unit's rows are ordered can depend on others' rows."""
            unit, own = keys(shard)
            order = own.select(pl.arg_sort_by(own.columns)).to_series().to_numpy()
            return unit[order], own[order]

        return self._curator.select(topic, self._shares[topic], shards, in_order, MOST_KEYS[topic])
