"""Noisy quantiles of a size that each unit has, from which bounds are chosen."""

from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.dataset import UnitRows
from tggan.model.core.shards import Shards
from tggan.model.marginals.trips import Trips
from tggan.model.privacy.measurement.curator import Curator

OCTAVES = 24
BEYOND_DOUBT = 6.0  # standard deviations; one false octave far out would spoil every bound
BEYOND_BOUND = 3.0  # units that exceed the bound of a total, in standard deviations of its noise
MOST_EXCEEDING = 0.75  # of the units


@dataclass(frozen=True)
class Octaves:
    """How many units have the size 1, 2 to 3, 4 to 7, and so on."""

    units: Floats

    @classmethod
    def counted(
        cls, curator: Curator, name: str, share: float, shards: Shards[UnitRows] | Shards[Trips]
    ) -> Self:
        """Of the units' numbers of rows."""

        def octaves(shard: UnitRows | Trips) -> tuple[Ints, Ints]:
            sizes = np.bincount(shard.unit)
            units = np.flatnonzero(sizes)
            return units, np.log2(sizes[units]).astype(np.int64).clip(max=OCTAVES - 1)

        table = curator.vote(name, share, cast(Shards[Any], shards), octaves, OCTAVES)
        return cls(table.values[: table.extent(BEYOND_DOUBT)].clip(1e-3 * table.sigma))

    def quantiles(self, shares: Floats) -> Floats:
        below = np.r_[0, np.cumsum(self.units)] / self.units.sum()
        return np.asarray(np.interp(shares, below, np.r_[1, 2.0 ** np.arange(1, len(below)) - 1]))

    def exceeded_by(self, units: float) -> float:
        return float(self.quantiles(np.array(1 - min(units / self.units.sum(), MOST_EXCEEDING))))

    def bound_of_total(self, noise: float) -> tuple[float, float]:
        """The most rows that a unit adds to a total, and about how many all have beyond that."""
        most, lows = self.exceeded_by(BEYOND_BOUND * noise), 2.0 ** np.arange(len(self.units))
        each = (np.linspace(lows, 2 * lows - 1, 16) - most).clip(0).mean(0)
        return most, float(each @ self.units) / 2  # most of an octave's units lie at its lower end
