"""Without coordinates, place the zones so that their distances explain their travel times.

One pair's time is lost in the noise, but all pairs of a zone together say where it lies.
"""

import numpy as np
from scipy.optimize import minimize

from tggan.model.core.arrays import Floats

STEPS = 150
PLACE_ERROR = 0.45  # of a first place, as a share of the usual distance of a trip
PAIR_SCATTER = 0.15  # of a pair's typical duration about that of its distance, in logs
POWER, NEAREST = 0.8, 0.03  # a duration grows as the distance to this power


def typical_by_places(first: Floats, flows: Floats, seen: Floats, precision: Floats) -> Floats:
    """first: (zones, dimensions). The others, (zones, zones), are symmetric.

    `seen` are logarithms of typical durations. Gives them as the best places explain them.
    """
    usual = np.sqrt(np.average(_squares(first), weights=flows + 1e-12)) + 1e-9
    first, weight = first / usual, 1 / (1 / precision.clip(1e-12) + PAIR_SCATTER**2)

    def explained(places: Floats) -> tuple[Floats, Floats]:
        squares = _squares(places) + NEAREST
        logs = POWER / 2 * np.log(squares)
        return logs + np.average(seen - logs, weights=weight), squares

    def cost(flat: Floats) -> tuple[float, Floats]:
        places = flat.reshape(first.shape)
        logs, squares = explained(places)
        moved, pull = (places - first) / PLACE_ERROR**2, weight * (logs - seen) * POWER / squares
        slope = places * pull.sum(1)[:, None] - pull @ places + moved
        return np.sum(weight * (logs - seen) ** 2) / 4 + np.sum(
            moved * (places - first)
        ) / 2, slope.ravel()

    found = minimize(cost, first.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": STEPS})
    logs = explained(found.x.reshape(first.shape))[0]
    return np.asarray(logs + (seen - logs) * weight * PAIR_SCATTER**2)


def _squares(places: Floats) -> Floats:
    lengths = (places**2).sum(1)
    return np.asarray((lengths + lengths[:, None] - 2 * places @ places.T).clip(0))
