"""How far a model's count is from the real one, as a function of the count."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tggan.model.core.arrays import Floats, sum_by

STEPS = 40


@dataclass(frozen=True)
class Variance:
    """Noise is constant, chance among people is linear, and a model's own error is quadratic."""

    constant: float = 0.0
    linear: float = 0.0
    quadratic: float = 0.0

    def at(self, count: Floats) -> Floats:
        return self.constant + count * (self.linear + count * self.quadratic)

    def scaled(self, factor: float) -> "Variance":
        return Variance(self.constant * factor, self.linear * factor, self.quadratic * factor)

    def __add__(self, other: "Variance") -> "Variance":
        return Variance(
            self.constant + other.constant,
            self.linear + other.linear,
            self.quadratic + other.quadratic,
        )

    @classmethod
    def fitted(cls, count: Floats, error: Floats) -> Self:
        """By maximum likelihood for Gaussian errors, with each group weighted by its count."""
        if not len(count):
            return cls()
        # Groups of nearly one size are pooled, so that the fit's cost does not grow with them.
        size = np.rint(8 * np.log1p(count)).astype(np.int64)
        size = np.unique(size, return_inverse=True)[1]
        weight, mean, square = (sum_by(size, (count + 1e-9) * x) for x in (1, count, error**2))
        mean, square = mean / weight, square / weight + 1e-9
        terms = mean[:, None] ** np.arange(3) + 1e-12
        sizes = weight @ square / (weight @ terms) / 3
        for _ in range(STEPS):
            variance = terms @ sizes
            sizes = (
                sizes * ((weight * square / variance**2) @ terms) / ((weight / variance) @ terms)
            )
        return cls(*sizes.tolist())
