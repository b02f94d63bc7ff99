"""Weigh simulated people so that they match tables, changing their weights as little as possible.

This is calibration by minimum relative entropy (Deville and Särndal 1992), with each cell's
constraint as loose as its noise.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from tggan.model.core.arrays import Floats, Ints

STEPS = 25
WIDEST = 2.0  # of a weight's logarithm, in one round
SIMULATION_NOISE = 0.1
# What is seen of a person is partly chance, which the next round draws anew. This makes up for it.
OVERSHOOT = 1.4
MEMORY = 0.3  # of the pulls of earlier rounds, so that repeating does not fit the noise


class Weighting:
    def __init__(self) -> None:
        self._pulled: dict[str, Floats] = {}
        self._tables: dict[str, tuple[sparse.csr_array, Floats, Floats]] = {}

    def add(
        self, name: str, person: Ints, cell: Ints, people: int, wanted: Floats, sigma: float
    ) -> None:
        """Each entry of `person` counts once in its `cell`, unless that is -1."""
        counted = cell >= 0
        entries = np.ones(counted.sum()), (cell[counted], person[counted])
        table = sparse.csr_array(entries, (wanted.size, people))
        self._tables[name] = table, wanted.ravel(), np.full(wanted.size, sigma**2)

    def weights(self) -> Floats:
        """For the tables added since the last call. Only their ratios count."""
        names = list(self._tables)
        tables, wanted, variance = zip(*self._tables.values(), strict=True)
        table, goal, noise = (
            sparse.vstack(tables, "csr"),
            np.concatenate(wanted),
            np.concatenate(variance),
        )
        earlier = np.concatenate(
            [self._pulled.get(name, 0 * w) for name, w in zip(names, wanted, strict=True)]
        )
        squares = table.power(2).sum(1)
        # The simulation has noise of its own, but that is new in each round.
        slack, goal = noise + SIMULATION_NOISE * squares + 1, goal - noise * earlier
        scale, transposed = np.sqrt(squares + slack), table.T.tocsr()

        def weights(pull: Floats) -> Floats:
            return np.asarray(np.exp((transposed @ pull).clip(max=WIDEST + 1)))

        def dual(scaled: Floats) -> tuple[float, Floats]:
            pull = scaled / scale
            weight = weights(pull)
            value = weight.sum() - pull @ goal + slack @ pull**2 / 2
            return value, (table @ weight - goal + slack * pull) / scale

        found = minimize(dual, 0 * goal, jac=True, method="L-BFGS-B", options={"maxiter": STEPS})
        pull, self._tables = found.x / scale, {}
        parts = np.split(earlier + MEMORY * pull, np.cumsum([len(each) for each in wanted])[:-1])
        self._pulled = dict(zip(names, parts, strict=True))
        return weights(OVERSHOOT * pull).clip(np.exp(-WIDEST), np.exp(WIDEST))
