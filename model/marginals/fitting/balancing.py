"""Choose one of several people for each seat, so that together they match the tables.

A few thousand people drawn at random miss a node's total about as far as the noise does.
"""

import numpy as np
from scipy import sparse

from tggan.model.core.arrays import Floats, Ints
from tggan.model.marginals.binning import TAILS
from tggan.model.marginals.fitting.targets import Targets
from tggan.model.marginals.profiles import Profiles
from tggan.model.marginals.trips import Trips

SWEEPS, BATCHES = 2, 40
# The last axes of the tables that are matched.
OF_TRIPS = ("source", "target", "route", "hour", *TAILS)


def best_variants(targets: Targets, variants: list[Trips], seats: int, copies: float) -> Ints:
    """Each variant is the trips of a whole roster. Gives the variant to take for each seat."""
    binning, tables, wanted = targets.factors.binning, [], []
    profiles = [Profiles(binning, trips) for trips in variants]

    def stacked(entries: list[tuple[Ints, Ints]], cells: int) -> Floats:
        """Add a table of (variants * seats, cells), and give its mean over the variants."""
        row = np.concatenate(
            [n * seats + seat[cell >= 0] for n, (seat, cell) in enumerate(entries)]
        )
        column = np.concatenate([cell[cell >= 0] for _, cell in entries])
        shape = len(variants) * seats, cells
        tables.append(sparse.csr_array((np.ones(len(row), np.float32), (row, column)), shape))
        return np.asarray(tables[-1].sum(0) / len(variants))

    totals = {name: t.values for name, t in targets.trips.items() if name.split()[-1] in OF_TRIPS}
    for name in (f"value:{number}" for number in binning.schema.fixed_attributes):
        totals[name] = targets.factors.tables[name].astype(float)
    for name, counts in totals.items():
        usual = stacked(
            [(trips.unit, binning.cells(name, trips)) for trips in variants], counts.size
        )
        wanted.append(counts.ravel() * usual.sum() / max(counts.sum(), 1e-9))
    for name, table in targets.people.items():
        usual = stacked([(each.unit, each.cells(name)) for each in profiles], table.values.size)
        trust = (usual + 1e-9) / (usual + 1e-9 + 2 * (table.sigma / copies) ** 2)
        wanted.append(usual + trust * (table.values.ravel() / copies - usual))
    variances: list[Floats] = [table.power(2).sum(0) for table in tables]
    weight = np.concatenate([(each + each.mean() + 1) ** -0.5 for each in variances])
    counts = sparse.hstack(tables, "csr") @ sparse.diags_array(weight)
    return _descend(counts, np.concatenate(wanted) * weight, seats)


def _descend(counts: sparse.csr_array, wanted: Floats, seats: int) -> Ints:
    """Coordinate descent on the squared distance, a batch of seats at a time."""
    chosen, squares = np.zeros(seats, np.int64), counts.power(2).sum(1)
    miss, firsts = counts[:seats].sum(0) - wanted, np.arange(0, counts.shape[0], seats)
    batches = np.array_split(np.random.default_rng(0).permutation(seats), min(BATCHES, seats))
    for batch in batches * SWEEPS:
        rows = (firsts[:, None] + batch).ravel()
        others, own = counts[rows], counts[np.tile(firsts[chosen[batch]] + batch, len(firsts))]
        costs = 2 * (others @ miss - others.multiply(own).sum(1)) + squares[rows]
        chosen[batch] = costs.reshape(len(firsts), -1).argmin(0)
        miss += counts[firsts[chosen[batch]] + batch].sum(0) - own.sum(0) / len(firsts)
    return chosen
