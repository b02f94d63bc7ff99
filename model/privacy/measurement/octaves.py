"""Noisy quantiles of a size that each unit has, from which bounds are chosen."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tggan.model.core.arrays import Floats, Ints
from tggan.model.privacy.measurement.curator import Curator

OCTAVES = 24
MOST_EXCEEDING = 0.75  # of the units


@dataclass(frozen=True)
class Octaves:
    """How many units have the size 1, 2 to 3, 4 to 7, and so on."""

    units: Floats

    @classmethod
    def counted(cls, curator: Curator, name: str, share: float, sizes: Ints | Floats) -> Self:
        """sizes: (units,). A unit whose size is 0 is not counted."""
        units = np.flatnonzero(sizes)
        octave = np.log2(sizes[units]).astype(np.int64).clip(max=OCTAVES - 1)
        table = curator.vote(name, share, units, octave, OCTAVES)
        return cls(table.values[: table.extent()].clip(1e-3 * table.sigma))

    def quantiles(self, shares: Floats) -> Floats:
        below = np.r_[0, np.cumsum(self.units)] / self.units.sum()
        return np.asarray(np.interp(shares, below, np.r_[1, 2.0 ** np.arange(1, len(below)) - 1]))

    def exceeded_by(self, units: float) -> float:
        return float(self.quantiles(np.array(1 - min(units / self.units.sum(), MOST_EXCEEDING))))
