"""How far apart nodes lie, and classes of pairs whose edges take about as long."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.geo import to_km
from tggan.model.core.schema import Nodes
from tggan.model.privacy.noisy import Noisy

KM_CUTS = np.geomspace(0.1, 3000, 31)
PRIOR_SIGMAS = 3.0  # a pair's own count outweighs its distance beyond this


@dataclass(frozen=True)
class Reach:
    """Class 0 holds the loops."""

    count: int = 2
    ranks: list[list[int]] | None = None  # of each pair, from 0; None where all are alike

    @classmethod
    def ranked(cls, lengths: Floats, flows: Floats, classes: int) -> Self:
        """lengths and flows: (nodes, nodes). The classes have about as much flow each."""
        ranks = (_levels(lengths, flows) * classes).astype(np.int64).clip(max=classes - 1)
        return cls(classes + 1, ranks.tolist())

    @classmethod
    def by_pace(cls, paces: Noisy, places: Floats | None, classes: int) -> Self:
        """paces: (nodes, nodes). Slow edges lie under the diagonal, and fast ones above it."""
        slow, fast = np.tril(paces.values, -1), np.triu(paces.values, 1).T
        flows, lead = (each + each.T for each in ((slow + fast).clip(0), slow - fast))
        prior = 0 if places is None else 2 * _levels(distances_between(places), flows) - 1
        weight = PRIOR_SIGMAS * paces.sigma
        return cls.ranked((lead + weight * prior) / (flows + weight), flows, classes)

    def of(self, source: Ints, target: Ints) -> Ints:
        """A node that was not selected counts as the last one."""
        ranks = np.array(self.ranks or [[0]])
        last = len(ranks) - 1
        return np.where(
            source == target, 0, 1 + ranks[source.clip(max=last), target.clip(max=last)]
        )


def public_places(nodes: Nodes) -> Floats | None:
    """(nodes, 2) kilometres north and east, if every node has coordinates."""
    degrees = nodes.coordinates()
    if degrees is None or not (np.abs(degrees) <= 360).all() or not len(degrees):
        return None
    return to_km(degrees, degrees[:, 0].mean())


def distances_between(places: Floats) -> Floats:
    return np.asarray(np.linalg.norm(places - places[:, None], axis=-1))


def distance_bin(places: Floats, source: Ints, target: Ints) -> Ints:
    start, end = (places.take(node, axis=0, mode="clip") for node in (source, target))
    km: Floats = np.linalg.norm(start - end, axis=-1)
    return np.searchsorted(KM_CUTS, km)


def _levels(lengths: Floats, flows: Floats) -> Floats:
    """For each pair, the share of all flow that is on shorter ones."""
    _, rank = np.unique(lengths, return_inverse=True)
    weights = np.bincount(rank.ravel(), flows.ravel() + 1e-9)
    return np.asarray((np.cumsum(weights) - weights / 2)[rank] / weights.sum())
