"""Drawing from many discrete distributions at once."""

import numpy as np
from scipy.sparse import csr_array

from tggan.model.core.arrays import Floats, Ints


def choose(weights: Floats, rng: np.random.Generator) -> Ints:
    """weights: (draws, choices). One choice for each row."""
    totals = weights.cumsum(1)
    return np.asarray((totals <= rng.random((len(totals), 1)) * totals[:, -1:]).sum(1)).clip(
        max=weights.shape[1] - 1
    )


class Distributions:
    """One distribution for each row of a matrix. No row may be empty."""

    def __init__(self, weights: Floats | csr_array) -> None:
        matrix = csr_array(weights)
        self._columns, self._ends = matrix.indices.astype(np.int64), matrix.indptr
        shares = matrix.data / np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
        self._totals = np.cumsum(shares)

    def draw(self, rows: Ints, rng: np.random.Generator) -> Ints:
        """The draws from each row are stratified, so that chance adds little to the noise."""
        order = rng.permutation(len(rows))
        order = order[np.argsort(rows[order], kind="stable")]
        row = rows[order]
        draws = np.bincount(row)
        rank = np.arange(len(row)) - (np.cumsum(draws) - draws)[row]
        spot = np.searchsorted(self._totals, row + (rank + rng.random(len(row))) / draws[row])
        drawn = np.empty_like(rows)
        drawn[order] = self._columns[spot.clip(self._ends[row], self._ends[row + 1] - 1)]
        return drawn


def within(cuts: Ints, bins: Ints, rng: np.random.Generator) -> Ints:
    """Any whole number in each bin."""
    return cuts[bins] + (rng.random(bins.shape) * np.diff(cuts)[bins]).astype(np.int64)
