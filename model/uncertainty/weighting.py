"""Weigh synthetic edges so that they add up to the estimates that a measurement gives."""

import numpy as np

from tggan.model.core.arrays import Floats
from tggan.model.marginals.fitting.targets import Targets
from tggan.model.marginals.noisy import Noisy
from tggan.model.marginals.survey.counter import Marginals
from tggan.model.marginals.trips import Trips

ROUNDS = 3
TRUST = 4.0  # in the edges' own counts, against a noisy table's
CLOCK = "rest_day hour"
SLACK = 0.5  # edges added to a cell, so that a rare one does not run away


def weights(marginals: Marginals, trips: Trips, total: float) -> Floats:
    """By iterative proportional fitting. The weights add up to `total`."""
    if not len(trips.tick):
        return np.zeros(0)
    binning, weight = marginals.binning, np.full(len(trips.tick), total / len(trips.tick))
    scale, slack = total / marginals.volume.sum(), SLACK * weight.max()
    targets, steps = Targets(marginals).trips, []
    wanted = {name: targets[name] for name in ("route",) if name in targets}
    wanted |= {n: t for n, t in targets.items() if n.split()[-1] in ("source", "target")}
    wanted |= {n: t for n, t in marginals.tables.items() if n == CLOCK or n.startswith("value:")}
    for name, table in (wanted | {"date": Noisy(marginals.volume, 0)}).items():
        cells = binning.cells(name, trips) + 1
        own = np.bincount(cells, weight, table.values.size + 1)[1:]
        counts = table.shrunk(own.reshape(table.values.shape) / scale, TRUST).ravel()
        steps.append((cells, counts.clip(0)))
    for cells, counts in steps * ROUNDS:
        own = np.bincount(cells, weight, len(counts) + 1)[1:]
        # The edges of a cell cannot stand for those of an empty one.
        counts = counts * own.sum() / max(counts.sum(), 1e-9)
        weight = weight * np.r_[1, (counts + slack) / (own + slack)][cells]
    return np.asarray(weight * total / weight.sum())
