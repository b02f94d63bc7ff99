"""Where fresh edges start and end, from the noisy tables of nodes, sources and flows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array, csr_array

from tggan.model.arrays import Floats, Ints
from tggan.model.privacy.gravity import fit_gravity
from tggan.model.privacy.noisy import Noisy
from tggan.model.privacy.standins.drawing import Distributions
from tggan.model.privacy.tables import Tables

FLOW_TRUST = 2.0
PART_TRUST = 12.0
SIZE_TRUST = 6.0


@dataclass(frozen=True)
class Network:
    sources: Floats  # (day parts, nodes) each node's share of departures
    flows: Distributions  # by source; the column after the last node stands for any busy node

    @classmethod
    def of(cls, tables: Tables) -> Self:
        by_part = tables.counts["sources"]
        sizes = _sizes(tables)
        usual = np.outer(sizes.values, by_part.values.sum(0).clip(by_part.sigma))
        sources = by_part.shrunk(usual / usual.sum() * sizes.values.sum(), PART_TRUST).T
        dense = tables.findings.pairs is None
        flows = _all_pairs(tables.counts["flows"], sizes) if dense else _busiest_pairs(tables)
        return cls(sources, Distributions(flows))

    def draw_sources(self, day_part: Ints, rng: np.random.Generator) -> Ints:
        return Distributions(self.sources).draw(day_part, rng)

    def draw_targets(self, source: Ints, rng: np.random.Generator) -> Ints:
        target = self.flows.draw(source, rng)
        anywhere = np.flatnonzero(target == self.sources.shape[1])
        overall = Distributions(self.sources.sum(0, keepdims=True))
        target[anywhere] = overall.draw(np.zeros_like(anywhere), rng)
        return target


def _sizes(tables: Tables) -> Noisy:
    """Departures from each node. How many units use it is a prior, where that was measured."""
    by_part = tables.counts["sources"]
    seen = Noisy(by_part.values.sum(1), by_part.sigma * np.sqrt(by_part.values.shape[1]))
    users = np.array(tables.findings.node_weights) ** POWER
    prior = users / users.sum() * max(seen.values.sum(), seen.sigma)
    return Noisy(seen.shrunk(prior, SIZE_TRUST), seen.sigma)

POWER = 1.2

def _all_pairs(flows: Noisy, sizes: Noisy) -> Floats:
    nodes = len(sizes.values)
    if nodes == 1:
        return np.ones((1, 1))
    if flows.values.ndim == 2:
        both_ways = Noisy(flows.values + flows.values.T, flows.sigma * np.sqrt(2))
    else:
        lower = np.zeros((nodes, nodes))
        lower[np.tril_indices(nodes, -1)] = flows.values
        both_ways = Noisy(lower + lower.T, flows.sigma)
    scale = max(both_ways.values.sum(), flows.sigma * nodes) / sizes.values.sum()
    smooth = fit_gravity(both_ways, Noisy(sizes.values * scale, sizes.sigma * scale))
    estimate = both_ways.shrunk(smooth, FLOW_TRUST)
    if flows.values.ndim == 2:
        estimate = flows.shrunk(estimate / 2, 0.5)
    np.fill_diagonal(estimate, 0)
    return estimate


def _busiest_pairs(tables: Tables) -> csr_array:
    flows, nodes = tables.counts["flows"], len(tables.findings.nodes.names)
    source, target = np.array(tables.findings.pairs, np.int64).reshape(-1, 2).T
    cells = np.r_[source, np.arange(nodes)], np.r_[target, np.full(nodes, nodes)]
    return coo_array((flows.values.clip(flows.sigma / 4), cells), (nodes, nodes + 1)).tocsr()
