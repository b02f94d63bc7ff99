"""Where fresh edges start and end."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from tggan.model.core.arrays import Ints
from tggan.model.privacy.flows import estimate_flows, node_sizes
from tggan.model.privacy.noisy import Noisy
from tggan.model.privacy.reach import distance_bin, public_places
from tggan.model.privacy.standins.drawing import Distributions, choose
from tggan.model.privacy.tables import Tables

DAY_PART_TRUST = 12.0
OFFERS = 32  # targets, of which one is taken by its distance


class Network:
    def __init__(self, tables: Tables) -> None:
        sources, flows, found = tables.counts["sources"], tables.counts["flows"], tables.findings
        sizes = node_sizes(sources, found.node_weights)
        by_part = sources.values.sum(0).clip(sources.sigma)
        usual = np.outer(sizes.values, by_part / by_part.sum())
        self._nodes = len(sizes.values)
        self._sources = Distributions(sources.shrunk(usual, DAY_PART_TRUST).T)
        self._places, self._distances = public_places(found.nodes), tables.counts.get("distances")
        self._anywhere = Distributions(sizes.values[None])
        self._targets = Distributions(
            estimate_flows(flows, sizes).flows
            if found.pairs is None
            else _busiest_pairs(flows, found.pairs, self._nodes)
        )

    def draw_sources(self, day_part: Ints, rng: np.random.Generator) -> Ints:
        return self._sources.draw(day_part, rng)

    def draw_targets(self, source: Ints, rng: np.random.Generator) -> Ints:
        target = self._targets.draw(source, rng)
        others = np.flatnonzero(target == self._nodes)
        if len(others):
            target[others] = self._draw_others(source[others], rng)
        return target

    def _draw_others(self, source: Ints, rng: np.random.Generator) -> Ints:
        """By how busy each node is and, with public coordinates, by how far edges go."""
        offers = 1 if self._places is None else OFFERS
        offered = self._anywhere.draw(np.zeros(len(source) * offers, np.int64), rng).reshape(
            -1, offers
        )
        offered = (offered + (offered == source[:, None])) % self._nodes  # a loop is no flow
        if self._places is None or self._distances is None:
            return np.asarray(offered[:, 0])
        bins, wanted = (
            distance_bin(self._places, source[:, None], offered),
            self._distances.shares((0,)),
        )
        chosen = choose(
            (wanted / np.bincount(bins.ravel(), minlength=len(wanted)).clip(1))[bins], rng
        )
        return np.asarray(offered[np.arange(len(source)), chosen])


def _busiest_pairs(flows: Noisy, pairs: list[tuple[int, int]], nodes: int) -> csr_array:
    """The column after the last node stands for all of a source's other targets."""
    source, target = np.array(pairs, np.int64).reshape(-1, 2).T
    cells = np.r_[source, np.arange(nodes)], np.r_[target, np.full(nodes, nodes)]
    return coo_array((flows.values.clip(flows.sigma / 4), cells), (nodes, nodes + 1)).tocsr()
