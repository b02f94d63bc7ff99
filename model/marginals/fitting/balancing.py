"""Choose one of several variants of each person, so that together they match the tables.

A few thousand people with places drawn at random miss a node's total as far as noise does.
"""

import numpy as np
from scipy import sparse

from tggan.model.core.arrays import Floats, Ints
from tggan.model.marginals.binning import Binning
from tggan.model.marginals.trips import Trips

SWEEPS, BATCHES = 3, 40


def own_counts(binning: Binning, tables: list[str], trips: Trips, people: int) -> sparse.csr_array:
    """(people, cells of all the tables)"""
    parts = []
    for table in tables:
        cell = binning.cells(table, trips)
        entries = np.ones((cell >= 0).sum(), np.float32), (trips.unit[cell >= 0], cell[cell >= 0])
        parts.append(sparse.csr_array(entries, (people, int(np.prod(binning.shape(table))))))
    return sparse.hstack(parts, "csr")


def best_variants(variants: list[sparse.csr_array], wanted: Floats) -> Ints:
    """By coordinate descent on the chi-squared distance, a batch of people at a time."""
    people, weight = variants[0].shape[0], 1 / np.sqrt(wanted + np.mean(wanted) + 1)
    counts = sparse.vstack(variants, "csr") @ sparse.diags_array(weight)
    chosen = np.zeros(people, np.int64)
    miss = counts[:people].sum(0) - wanted * weight
    squares = counts.power(2).sum(1)
    for batch in np.array_split(np.random.default_rng(0).permutation(people), BATCHES) * SWEEPS:
        own = counts[chosen[batch] * people + batch]
        costs = []
        for first in range(0, counts.shape[0], people):
            other = counts[first + batch]
            costs.append(2 * (other @ miss - other.multiply(own).sum(1)) + squares[first + batch])
        chosen[batch] = np.argmin(costs, axis=0)
        miss += counts[chosen[batch] * people + batch].sum(0) - own.sum(0)
    return chosen
