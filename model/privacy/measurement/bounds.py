"""Choose a table's contribution bound, so that its noise and its bias together are least.

This reads only noisy results, so a wrong guess here costs accuracy and never privacy.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri

from tggan.model.core.arrays import Floats, Ints
from tggan.model.marginals.noisy import Noisy
from tggan.model.privacy.measurement.curator import MARGIN, WHOLE
from tggan.model.privacy.measurement.octaves import Octaves

SIZES = np.r_[np.arange(0.5, 40) / 41, 0.982, 0.99, 0.998]  # quantiles of the units' rows
SCORES = ndtri(np.arange(0.5, 15) / 15) * 1.1
# Before a vote, in logs: how far the guess is off, and how much units of one size differ.
GUESS_ERROR, SPREAD, SPREAD_ERROR = 0.6, 0.3, 0.25
ROWS, LEAST_KEPT = (50, 400), (0.25, 0.8)  # of all rows' weight, by the rows of a unit
PEOPLE_REPEAT, VEHICLES_REPEAT = 0.02, 0.002  # first guesses at `repeats`
KEPT_ERROR = 0.15  # in that share, since the lengths are not quite lognormal
TURN = 1.2  # radians for each unit of a logarithm, in a vote


@dataclass(frozen=True)
class VectorLengths:
    """How long the units' vectors are: about a guess from their rows, times a lognormal ratio."""

    activity: Octaves
    repeats: float  # the chance that two of a unit's rows fall in one cell
    scatter: float  # the squared length of one row's vector
    rare: float  # the length of a row in a cell where none is expected
    mean: float = 0.0
    spread: float = SPREAD
    error: float = GUESS_ERROR  # of the mean

    @classmethod
    def guessed(cls, activity: Octaves, usual: Floats | None, cells: int, vehicles: bool) -> Self:
        """`usual` is what a row is expected to add, if anything is known about that."""
        repeats = VEHICLES_REPEAT if vehicles else PEOPLE_REPEAT
        if usual is None:
            return cls(activity, repeats + min(4 / cells, 0.9), 1.0, 1.0)
        if not usual.any() or usual.min() < 0:
            return cls(activity, repeats, 0.7, 0.0)
        alike = float(usual @ usual)
        scatter = max(float(usual.sum()) - alike, 0.02)
        return cls(activity, repeats * (1 + 5 * alike), scatter, (1 + alike) ** 0.5)

    def ballots(self, rows: Ints, lengths: Floats) -> Ints:
        """(2,) the sum of each unit's ratio as a direction. Light units count for less."""
        angle = (TURN * np.log((lengths + 1e-9) / self._guess(rows.clip(1)))).clip(-2.6, 2.6)
        own = np.stack([np.cos(angle), np.sin(angle)]) * self._say(rows) * WHOLE * (1 - MARGIN)
        return np.asarray(own.astype(np.int64).sum(1))

    def voted(self, ballots: Noisy) -> Self:
        rows, units = self._units()
        voters, size = units @ self._say(rows), float(np.hypot(*ballots.values))
        error = ballots.sigma / max(size, ballots.sigma) / TURN
        mean = np.arctan2(*ballots.values[::-1]) / TURN / (1 + (error / GUESS_ERROR) ** 2)
        # The less the units agree, the shorter is their sum.
        variance = -2 * np.log(np.clip(size / voters, 0.2, 1)) / TURN**2
        trust = 1 / (1 + (2 * np.hypot(error, 0.03) / SPREAD_ERROR) ** 2)
        spread = np.sqrt(trust * variance + (1 - trust) * SPREAD**2)
        error = (error**-2 + GUESS_ERROR**-2) ** -0.5 if error else 0
        return replace(self, mean=float(mean), spread=float(spread), error=error)

    def kept(self, bound: float) -> Noisy:
        """The share of all rows' weight that should be left under a bound."""
        rows, units = self._units()
        means = self.mean + self.error * SCORES[:, None, None]
        lengths = self._guess(rows) * np.exp(means + self.spread * SCORES[:, None])
        kept = (bound / lengths).clip(max=1).mean(1) @ (units * rows) / (units @ rows)
        return Noisy(kept.mean(), float(np.hypot(kept.std(), KEPT_ERROR)))

    def best_bound(self, noise: float, coherence: float) -> tuple[float, float]:
        """The bound, and the length for each row of a heavy unit.

        `noise` is the length of the whole table's noise under a bound of 1. `coherence` is how far
        the vectors of the units that are scaled down point one way.
        """
        rows, units = self._units()
        usual = self._guess(rows) * np.exp(self.mean)
        lengths = usual * np.exp(self.spread * SCORES)[:, None]
        bounds = np.geomspace(lengths.min(), lengths.max() * 1.1, 60)
        weights = (bounds[:, None, None] / lengths).clip(max=1)
        kept = weights.mean(1) @ (units * rows) / (units @ rows)
        moved = np.abs(weights / kept[:, None, None] - 1) * lengths
        bias = (moved**2).mean(1) @ units + (coherence * moved.mean(1) @ units) ** 2
        # Units with many rows each differ in kind, as the bikes of two towns do, and are few.
        least = np.interp(np.log(units @ rows / units.sum()), np.log(ROWS), LEAST_KEPT)
        errors = np.where(kept < least, np.inf, (noise * bounds / kept) ** 2 + bias)
        # A shorter one would scale down just the rare rows, which are what a table is counted for.
        bound = max(float(bounds[errors.argmin()]), self.rare)
        most = max(float(np.interp(bound, usual, rows)), self._heavy)
        return bound, float(np.interp(most, rows, usual)) / most

    @property
    def _heavy(self) -> float:
        return float(self.activity.quantiles(np.array(0.8)))

    def _say(self, rows: Ints | Floats) -> Floats:
        return np.asarray((rows / self._heavy).clip(max=1))

    def _units(self) -> tuple[Floats, Floats]:
        """Numbers of rows, and how many units have about that many."""
        edges = np.r_[0, (SIZES[1:] + SIZES[:-1]) / 2, 1]
        return self.activity.quantiles(SIZES), np.diff(edges) * self.activity.units.sum()

    def _guess(self, rows: Ints | Floats) -> Floats:
        return np.asarray(np.sqrt(self.scatter * rows * (1 + self.repeats * (rows - 1.0))))
