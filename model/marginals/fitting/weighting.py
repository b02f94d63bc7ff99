"""Weigh simulated people so that they match tables, changing their weights as little as possible.

This is calibration by minimum relative entropy (Deville and Särndal 1992), with each cell's
constraint as loose as its noise.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from tggan.model.core.arrays import Floats, Ints

STEPS = 25
WIDEST = 2.0  # of a weight's logarithm, in one round
SIMULATION_NOISE = 0.1  # of a cell's own variance
# What is seen of a person is partly chance, which the next round draws anew. This makes up for it.
OVERSHOOT = 1.4


class Constraint(NamedTuple):
    """Each entry of `person` counts once in its `cell`, unless that is -1."""

    person: Ints
    cell: Ints
    wanted: Floats
    sigma: float

    def table(self, people: int) -> sparse.csr_array:
        counted = self.cell >= 0
        entries = np.ones(counted.sum()), (self.cell[counted], self.person[counted])
        return sparse.csr_array(entries, (self.wanted.size, people))


def calibrated_weights(constraints: list[Constraint], people: int) -> Floats:
    """Only their ratios count."""
    table = sparse.vstack([each.table(people) for each in constraints], "csr")
    goal = np.concatenate([each.wanted.ravel() for each in constraints])
    noise = np.concatenate([np.full(each.wanted.size, each.sigma**2) for each in constraints])
    squares, transposed = table.power(2).sum(1), table.T.tocsr()
    slack = noise + SIMULATION_NOISE * squares + 1
    scale = np.sqrt(squares + slack)

    def dual(scaled: Floats) -> tuple[float, Floats]:
        pull = scaled / scale
        weight = np.exp((transposed @ pull).clip(max=WIDEST + 1))
        value = weight.sum() - pull @ goal + slack @ pull**2 / 2
        return value, (table @ weight - goal + slack * pull) / scale

    found = minimize(dual, 0 * goal, jac=True, method="L-BFGS-B", options={"maxiter": STEPS})
    return np.asarray(np.exp((OVERSHOOT * (transposed @ (found.x / scale))).clip(-WIDEST, WIDEST)))
