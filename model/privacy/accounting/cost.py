"""Privacy costs in zCDP, and their conversion to (epsilon, delta) by OpenDP."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Self

from opendp.combinators import make_zCDP_to_approxDP
from opendp.domains import atom_domain
from opendp.measurements import make_gaussian
from opendp.metrics import absolute_distance
from opendp.mod import Measurement, binary_search, enable_features

enable_features("contrib")

# A budget is two caps, each fixed beforehand, as adaptive composition needs (Whitehouse et al.
# 2023): the rho that converts to it at CONVERSION_DELTA, and a sum of the selections' deltas.
CONVERSION_DELTA = 5e-6
SELECTION_DELTA, FOR_EACH_BUDGET = 5e-6, 15  # that sum, for each 15 of the budget or part of it
LIFETIME_DELTA = CONVERSION_DELTA + SELECTION_DELTA  # the least at which a total is stated
SELECTION_SHARE = 0.25  # of a request's delta; the rest converts rho to epsilon


@dataclass(frozen=True)
class Cost:
    """rho-zCDP, except with the chance `selection_delta` that a selection reveals a lone key."""

    rho: float
    selection_delta: float

    @classmethod
    def allowed_by(cls, epsilon: float, delta: float) -> Self:
        """The most that a measurement may cost and still be (epsilon, delta)-private."""
        selection_delta = delta * SELECTION_SHARE
        return cls(_largest_rho(epsilon, delta - selection_delta), selection_delta)

    @classmethod
    def total(cls, costs: Iterable["Cost"]) -> Self:
        listed = list(costs)
        return cls(
            math.fsum(cost.rho for cost in listed),
            math.fsum(cost.selection_delta for cost in listed),
        )

    def epsilon(self, delta: float) -> float:
        """Infinite where the selections leave nothing of `delta`."""
        left = delta - self.selection_delta
        return _epsilon(self.rho, left) if left > delta * 1e-9 else math.inf

    @property
    def stated_delta(self) -> float:
        """At which a total is given."""
        return max(LIFETIME_DELTA, float(f"{CONVERSION_DELTA + self.selection_delta:.12g}"))

    @property
    def stated_epsilon(self) -> float:
        return self.epsilon(self.stated_delta)

    @property
    def least_budget(self) -> float:
        """The smallest whose two caps both hold it."""
        steps = math.ceil(round(self.selection_delta / SELECTION_DELTA, 9))
        for_selections = math.nextafter((steps - 1) * FOR_EACH_BUDGET, math.inf) if steps > 1 else 0
        return max(_epsilon(self.rho, CONVERSION_DELTA), for_selections)

    @property
    def noise(self) -> float:
        """In people: the standard deviation of a head count that took the whole cost."""
        return 1 / math.sqrt(2 * self.rho) if self.rho else math.inf


def delta_of_budget(budget: float) -> float:
    """At which a budget holds, however its measurements were chosen."""
    return float(f"{CONVERSION_DELTA + SELECTION_DELTA * math.ceil(budget / FOR_EACH_BUDGET):.12g}")


@lru_cache(maxsize=1024)
def _epsilon(rho: float, delta: float) -> float:
    if rho == 0:
        return 0.0
    return float(_conversion().map(math.sqrt(2 * rho)).epsilon(delta))


@cache
def _conversion() -> Measurement:
    """OpenDP converts measurements, not numbers. At the distance sqrt(2 rho), this costs rho."""
    gaussian = make_gaussian(atom_domain(T=float, nan=False), absolute_distance(T=float), 1.0)
    return make_zCDP_to_approxDP(gaussian)


@lru_cache(maxsize=256)
def _largest_rho(epsilon: float, delta: float) -> float:
    def fits(rho: float) -> bool:
        return _epsilon(rho, delta) <= epsilon

    least = 1e-9  # would take over two million people
    return float(binary_search(fits, (least, float(epsilon)))) if fits(least) else 0.0
