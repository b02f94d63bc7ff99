"""Choose one of several people for each seat, so that together they match the tables.

A few thousand people drawn at random miss a node's total about as far as the noise does.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse

from tggan.model.core.arrays import Floats, Ints
from tggan.model.marginals.binning import TAILS, Known
from tggan.model.marginals.fitting.targets import Targets
from tggan.model.marginals.profiles import Profiles
from tggan.model.marginals.trips import Trips

SWEEPS, BATCHES = 2, 40
# The last axes of the tables that are matched.
OF_TRIPS = ("source", "target", "route", "hour", *TAILS)


def best_variants(
    targets: Targets, variants: Iterable[Iterable[Trips]], seats: int, copies: float
) -> Ints:
    """Each variant is a few draws of a whole roster. Gives the variant to take for each seat."""
    binning, wanted = targets.factors.binning, []
    totals = {name: t.values for name, t in targets.trips.items() if name.split()[-1] in OF_TRIPS}
    for name in (f"value:{number}" for number in binning.schema.fixed_attributes):
        totals[name] = targets.factors.tables[name].astype(float)

    def counted(trips: Trips) -> Iterator[sparse.csr_array]:
        """Tables of (seats, cells)."""
        profiles, known = Profiles(binning, trips), Known()
        for name, counts in totals.items():
            yield _by_seat(trips.unit, binning.cells(name, trips, known), (seats, counts.size))
        for name, table in targets.people.items():
            yield _by_seat(profiles.unit, profiles.cells(name), (seats, table.values.size))

    means = [
        [sum(each) / len(each) for each in zip(*(list(counted(t)) for t in draws), strict=True)]
        for draws in variants
    ]
    tables = [sparse.vstack(each, "csr") for each in zip(*means, strict=True)]
    usuals = (table.sum(0) / len(means) for table in tables)
    for counts, usual in zip(totals.values(), usuals, strict=False):
        wanted.append(counts.ravel() * usual.sum() / max(counts.sum(), 1e-9))
    for table, usual in zip(targets.people.values(), usuals, strict=True):
        trust = (usual + 1e-9) / (usual + 1e-9 + 2 * (table.sigma / copies) ** 2)
        wanted.append(usual + trust * (table.values.ravel() / copies - usual))
    variances: list[Floats] = [table.power(2).sum(0) for table in tables]
    weight = np.concatenate([(each + each.mean() + 1) ** -0.5 for each in variances])
    counts = sparse.hstack(tables, "csr") @ sparse.diags_array(weight)
    return _descend(counts, np.concatenate(wanted) * weight, seats)


def _by_seat(seat: Ints, cell: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    entries = seat[cell >= 0], cell[cell >= 0]
    return sparse.csr_array((np.ones(len(entries[0]), np.float32), entries), shape)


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
