"""How much of one unit counts in each table, and how finely a table can be cut."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from tggan.model.core.arrays import Ints, Mask
from tggan.model.privacy.measurement.curator import Curator, own_counts
from tggan.model.privacy.measurement.octaves import Octaves
from tggan.model.privacy.noisy import Noisy

# For each kind of table: the usual chance that two of a unit's rows fall in one cell, and how
# eagerly heavy units are scaled down. Light units go to much the same places as heavy ones, but at
# other times. These set only the bound, so a wrong value costs accuracy and never privacy.
BOUNDS = {
    "dates": (0.01, 3),
    "lengths": (0.25, 3),
    "starts": (0.03, 3),
    "gaps": (0.015, 3),
    "clock": (0.06, 8),
    "halves": (0.05, 8),
    "pace": (0.02, 3),
    "departures": (0.05, 4),
    "arrivals": (0.15, 4),
    "returns": (0.04, 4),
    "sources": (0.06, 10),
    "flows": (0.08, 20),
    "distances": (0.3, 10),
    "paces": (0.2, 20),
    "durations": (0.08, 3),
    "overlaps": (0.4, 100),
    "shares": (0.3, 3),
}
MOST_DENSE_NODES = 700  # OpenDP draws about 100,000 cells a second
UNITS_FOR_EACH_CLASS = 400  # of distance, and for each `Cost.noise`
# How much people keep to their habits differs too much to assume, so these bounds are measured.
HABITS, HABITS_SHARE = ("sources", "flows"), 0.02


@dataclass(frozen=True)
class Counter:
    """Counts rows, with each unit bounded as the noisy activity suggests."""

    curator: Curator
    shares: dict[str, float]
    units_per_noise: float
    activity: Octaves  # of the units' numbers of rows
    unit: Ints  # (edges,)

    @classmethod
    def of(
        cls, curator: Curator, shares: dict[str, float], units_per_noise: float, unit: Ints
    ) -> Self:
        activity = Octaves.counted(curator, "activity", shares["activity"], np.bincount(unit))
        return cls(curator, shares, units_per_noise, activity, unit)

    def count_edges(self) -> float:
        """Under a bound that hardly anyone reaches, so that bounding does not shrink the volume."""
        share, cell = self.shares["edges"], np.zeros_like(self.unit)
        # As many units should exceed it as the noise is, and the activity's tail hides some.
        most = self.activity.exceeded_by(self._sigma(share) / 2)
        total = self.curator.count("edges", share, self.unit, cell, (1,), most)
        return float(max(total.values[0], total.sigma) * most)

    def count(
        self,
        name: str,
        cell: Ints,
        shape: tuple[int, ...],
        counted: Mask | None = None,
        share: float | None = None,
    ) -> Noisy:
        """The first word of `name` is the table's kind, which has a share unless one is given."""
        kind = name.split()[0]
        share = share or self.shares[kind]
        repeats, eagerness = BOUNDS[kind]
        # Bias and noise balance when about this many units are scaled down.
        balance = self._sigma(share) * math.sqrt(math.prod(shape))
        most = self.activity.exceeded_by(eagerness * balance)
        bound = math.sqrt(most + repeats * most * (most - 1))
        unit, cell = (self.unit, cell) if counted is None else (self.unit[counted], cell[counted])
        if kind in HABITS:
            owner, _, counts = own_counts(unit, cell, math.prod(shape))
            squares = Octaves.counted(
                self.curator,
                f"bound of {name}",
                HABITS_SHARE * share,
                np.bincount(owner, counts**2),
            )
            bound = min(max(bound, math.sqrt(squares.exceeded_by(eagerness * balance))), most)
            share *= 1 - HABITS_SHARE
        return self.curator.count(name, share, unit, cell, shape, bound)

    def all_pairs(self, nodes: int) -> bool:
        return nodes <= MOST_DENSE_NODES

    def by_direction(self, nodes: int) -> bool:
        """Whether there are units enough to tell each pair's two directions apart."""
        return self.all_pairs(nodes) and self.units_per_noise > nodes**2 / 2

    @property
    def spare(self) -> float:
        """The share that flows by direction leave for the travel times of pairs, if any."""
        classes = self.affordable(UNITS_FOR_EACH_CLASS, 2)
        return self.shares["flows"] / 4 if self.shares["durations"] and classes > 1 else 0.0

    def affordable(self, units_for_each: float, most: int) -> int:
        """Into how many classes a table can be cut."""
        return int(np.clip(self.units_per_noise / units_for_each, 1, most))

    def _sigma(self, share: float) -> float:
        return self.curator.allowance.noise / math.sqrt(share)
