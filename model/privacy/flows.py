"""Estimates of how busy each node and each pair is."""

import numpy as np

from tggan.model.privacy.gravity import Gravity, fit_gravity
from tggan.model.privacy.noisy import Noisy

SIZE_TRUST, PAIR_TRUST, DIRECTION_TRUST = 12.0, 3.0, 0.3
USERS_POWER = 1.1  # a node with more users also has more edges for each
RAKINGS = 2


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
    if directed:
        one_way = flows.values * (1 - np.eye(nodes))
        both_ways = Noisy(one_way + one_way.T, flows.sigma * np.sqrt(2))
        totals = both_ways.summed(1)
        totals = Noisy(totals.values.clip(totals.sigma / 2), totals.sigma)
    else:
        one_way = np.zeros((nodes, nodes))
        one_way[np.tril_indices(nodes, -1)] = flows.values
        both_ways = Noisy(one_way + one_way.T, flows.sigma)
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
