"""Answer with noise the questions about a dataset's coordinates."""

import math

import numpy as np
import polars as pl

from tggan.model.core import cells as grid
from tggan.model.core.arrays import Ints
from tggan.model.marginals.noisy import Noisy
from tggan.model.options.reading import Unit
from tggan.model.privacy.measurement.curator import Curator
from tggan.model.privacy.measurement.octaves import Octaves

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
        self, topic: str, name: str, part: float, unit: Ints, cell: Ints, shape: tuple[int, ...]
    ) -> Noisy:
        bound = math.sqrt(self._rows * (2 if topic == "cells" else 1))  # a trip has two ends
        share, counted = part * self._shares[topic], cell >= 0
        return self._curator.count(name, share, unit[counted], cell[counted], shape, bound)

    def select(self, topic: str, unit: Ints, keys: pl.DataFrame) -> tuple[pl.DataFrame, Noisy]:
        # Sorted, since how one unit's rows are ordered can depend on others' rows.
        order = keys.select(pl.arg_sort_by(keys.columns)).to_series().to_numpy()
        share = self._shares[topic]
        return self._curator.select(topic, share, unit[order], keys[order], MOST_KEYS[topic])
