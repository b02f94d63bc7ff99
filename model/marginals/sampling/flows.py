"""The origin-destination matrix, and drawing a node that is joined to a given one."""

from dataclasses import dataclass

import numpy as np

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.hashing import Keys, uniform
from tggan.model.marginals.binning import Binning
from tggan.model.marginals.sampling.distributions import Distributions, GroupedDistributions, Reals
from tggan.model.marginals.trips import Codes


@dataclass(frozen=True)
class Flows:
    """Expected trips over the whole period."""

    zones: Floats  # (zones, zones) from each to each, with no loops
    departures: Floats  # (nodes,)
    arrivals: Floats
    listed: Floats  # of each listed pair


class Neighbours:
    """Draws a zone by its flow from the given node's, and then a node in it by its size."""

    def __init__(
        self, binning: Binning, flows: Reals, sizes: Floats, pulls: Reals, listed: Floats | None
    ) -> None:
        """flows: ([kinds,] zones, zones). pulls: (kinds, nodes), which multiply the chances.

        One past the last node stands for anywhere.
        """
        zone, zones, nodes = binning.zone, binning.zones, binning.nodes
        self._zone, self._nodes = np.r_[zone, zones], nodes
        size = np.bincount(zone, sizes, zones)
        zone_pulls = np.stack([np.bincount(zone, sizes * pull, zones) for pull in pulls])
        anywhere = np.broadcast_to(size, (*flows.shape[:-2], 1, zones))
        rows = np.concatenate([flows, anywhere], axis=-2, dtype=np.float32)
        self._zones = Distributions(
            rows * (zone_pulls / size.clip(1e-12)).astype(np.float32)[:, None]
        )
        self._members = self._listed = None
        if zones < nodes:
            group = (np.arange(len(pulls))[:, None] * zones + zone).ravel()
            self._members = GroupedDistributions((sizes * pulls).ravel(), group, len(pulls) * zones)
        if listed is not None and len(listed):
            source, self._targets = np.divmod(binning.listed, nodes)
            self._listed = GroupedDistributions(listed, source, nodes)
            self._listed_share = np.bincount(source, listed, nodes + 1)

    def draw(self, kind: Codes | int, node: Codes, keys: Keys, stream: int) -> Ints:
        drawn = self._zones.draw(
            self._zones.row(kind, self._zone.take(node)), uniform(keys, stream)
        )
        if self._members is not None:
            group = kind * self._zones.width + drawn
            drawn = self._members.draw(group, uniform(keys, stream + 100)) % self._nodes
        if self._listed is not None:
            share = uniform(keys, stream + 200) / self._listed_share[node].clip(1e-12)
            at = np.flatnonzero(share < 1)
            drawn[at] = self._targets[self._listed.draw(node[at], share[at])]
        return drawn
