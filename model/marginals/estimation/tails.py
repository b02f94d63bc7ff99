"""The share of trips that last longer than a given time, from tables whose noise differs."""

import numpy as np

from tggan.model.core.arrays import Floats
from tggan.model.marginals.binning import TAILS, Binning
from tggan.model.marginals.noisy import Noisy

# Beyond the last cut that was counted, durations over it and the shares of its trips that are left.
FURTHER, LEFT = np.array([2, 4, 16, 1000]), np.array([0.25, 0.04, 1e-4, 1e-12])
NEXT_SHARE = 0.3


def tail_shares(table: Noisy) -> Floats:
    """Of a histogram whose far end is lost in the noise."""
    tapered, cleaned = table.tapered().values, table.cleaned((0,))
    counts = np.where(tapered == table.values, cleaned, tapered)
    return np.asarray(counts / max(cleaned.sum(), 1e-9) + 1e-9 * 0.5 ** np.arange(len(counts)))


def longer_than(binning: Binning, tables: dict[str, Noisy], durations: Floats) -> Floats:
    """Each table takes over from its first cut on. Between cuts, the share falls as a power."""
    counts = tail_shares(tables["loop duration"].summed(0))
    cuts, shares = binning.coarse_duration_cuts, _from_each_on(counts)
    for name in (name for name in TAILS if name in tables):
        own, seen = getattr(binning, name)[1:], tables[name]
        if len(own):
            earlier, left = cuts < own[0], _from_each_on(_falling(seen))
            cuts, shares = np.r_[cuts[earlier], own], np.r_[shares[earlier], left[1:]]
    cuts = np.r_[cuts, cuts[-1] * FURTHER]
    shares = np.minimum.accumulate(np.r_[shares, shares[-1] * LEFT]).clip(1e-30)
    return np.asarray(np.exp(np.interp(np.log(durations), np.log(cuts + 0.5), np.log(shares))))


def _falling(table: Noisy) -> Floats:
    """A count that is lost in the noise is taken to be a part of the one before it."""
    counts = table.values.clip(1e-9)
    for cell in range(1, len(counts)):
        prior = min(table.sigma, NEXT_SHARE * counts[cell - 1])
        counts[cell] = table.shrunk(np.full(len(counts), prior), 1)[cell]
    return counts


def _from_each_on(counts: Floats) -> Floats:
    return np.asarray(np.cumsum(counts[::-1])[::-1] / counts.sum())
