"""Tilt distributions by factors of a node or pair, without a distribution for each of those.

A bike at a rail station leaves in the morning, and one among offices in the evening. Trips from a
park are slow.
"""

import numpy as np

from tggan.model.core.arrays import Ints
from tggan.model.marginals.binning import Binning
from tggan.model.marginals.sampling.distributions import Reals
from tggan.model.marginals.trips import Codes


class Tilt:
    def __init__(self, weights: Reals, classes: Codes, pulls: Reals) -> None:
        """weights: (..., choices). Their `classes` rise along them. pulls: (classes, keys)."""
        classes = classes.clip(0, len(pulls) - 1)
        inside = ((classes == each).astype(weights.dtype) for each in range(len(pulls)))
        sums = [np.einsum("...c,...c", weights, each).ravel() for each in inside]
        chances = np.stack(sums, dtype=np.float64)
        self._chances = (chances / chances.sum(0).clip(1e-300)).astype(np.float32)
        self._pulls = (pulls + 1e-6).astype(np.float32)

    def share(self, row: Ints, key: Ints, share: Reals) -> Reals:
        """The share of each plain distribution that stands for this share of the tilted one."""
        pulls = self._pulls.take(key, axis=1)
        weights = self._chances.take(row, axis=1) * pulls
        left, plain = share * weights.sum(0), np.zeros(len(share), np.float32)
        for weight, pull in zip(weights, pulls, strict=True):
            passed = np.minimum(left, weight)
            plain += passed / pull
            left -= passed
        return np.minimum(plain, 1 - 2**-20)


def by_part(binning: Binning, pulls: Reals, weights: Reals, weekday: Codes, tick: Ints) -> Tilt:
    """pulls: (parts, nodes). A key is `rest_day * nodes + node`."""
    parts = binning.part - binning.part[:, :1]
    pulls = pulls / np.exp(np.median(np.log(pulls + 1e-9), axis=1, keepdims=True))
    own = (binning.part[:, 0] + np.arange(parts.max() + 1)[:, None]).clip(max=len(pulls) - 1)
    classes = parts[binning.rest_day(weekday), (tick * 24 // binning.ticks).clip(0, 23)]
    return Tilt(weights, classes, pulls[own].reshape(len(own), -1))
