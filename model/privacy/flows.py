"""Estimates of how busy each node and each pair is, and of how far apart nodes lie."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tggan.model.arrays import Floats, Ints
from tggan.model.privacy.gravity import Gravity, fit_gravity
from tggan.model.privacy.noisy import Noisy
from tggan.model.schema import Nodes

SIZE_TRUST, PAIR_TRUST, DIRECTION_TRUST = 12.0, 3.0, 0.3
USERS_POWER = 1.1  # a node with more users also has more edges for each
RAKINGS = 2
DISTANCES = 4


def node_sizes(sources: Noisy, node_weights: list[float]) -> Noisy:
    """Edges that leave each node. How many units use it is the prior."""
    seen = sources.summed(1)
    users = np.array(node_weights) ** USERS_POWER
    prior = users / users.sum() * max(seen.values.sum(), seen.sigma)
    return Noisy(seen.shrunk(prior, SIZE_TRUST), seen.sigma)


def estimate_flows(flows: Noisy, sizes: Noisy) -> Gravity:
    """`flows` is a square, or the triangle under its diagonal with both directions together."""
    nodes, directed = len(sizes.values), flows.values.ndim == 2
    if nodes == 1:
        return Gravity(np.ones((1, 1)), np.zeros((1, 1)))
    one_way = flows.values if directed else np.zeros((nodes, nodes))
    if not directed:
        one_way[np.tril_indices(nodes, -1)] = flows.values
    both_ways = Noisy(one_way + one_way.T, flows.sigma * np.sqrt(1 + directed))
    scale = max(both_ways.values.sum(), flows.sigma * nodes) / sizes.values.sum()
    totals = Noisy(sizes.values * scale, sizes.sigma * scale)
    gravity = fit_gravity(both_ways, totals)
    estimate = both_ways.shrunk(gravity.flows, PAIR_TRUST)
    for _ in range(RAKINGS):
        lacking = np.sqrt(totals.values / estimate.sum(1))
        estimate *= np.outer(lacking, lacking)
    if directed:
        estimate = flows.shrunk(estimate / 2, DIRECTION_TRUST)
    np.fill_diagonal(estimate, 0)
    return Gravity(estimate, gravity.places)


@dataclass(frozen=True)
class Reach:
    """Classes of edges that take about as long: loops, and then the others by distance."""

    places: list[list[float]]
    cuts: list[float]

    @classmethod
    def fitted(cls, nodes: Nodes, flows: Noisy, sizes: Noisy) -> Self:
        """By public coordinates if every node has them, else by the places that flows imply."""
        estimate, degrees = estimate_flows(flows, sizes), nodes.coordinates()
        places = estimate.places
        if degrees is not None and np.isfinite(degrees).all():
            places = degrees * [1, np.cos(np.radians(degrees[:, 0].mean()))]
        distances = np.linalg.norm(places - places[:, None], axis=-1)
        levels = np.arange(1, DISTANCES) / DISTANCES
        cuts = np.quantile(distances, levels, weights=estimate.flows, method="inverted_cdf")
        return cls(places.tolist(), cuts.tolist())

    @property
    def classes(self) -> int:
        return len(self.cuts) + 2

    def of(self, source: Ints, target: Ints) -> Ints:
        """A node that has no place counts as the last one."""
        places: Floats = np.array(self.places or [[0.0]])
        start, end = (places.take(node, axis=0, mode="clip") for node in (source, target))
        distance = np.searchsorted(self.cuts, np.linalg.norm(start - end, axis=1))
        return np.where(source == target, 0, 1 + distance)
