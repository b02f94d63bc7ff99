"""The seven snapshot measures.

The window is cut into equal snapshots, each a simple graph without loops. A path takes at most one
hop in each snapshot, in order, and may wait in between.
"""

from collections import defaultdict
from typing import get_args

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import spsolve

from tggan.model.core.arrays import Floats
from tggan.model.core.samples import Samples
from tggan.model.options.measures import SnapshotMeasure

SNAPSHOT_MEASURES: tuple[SnapshotMeasure, ...] = get_args(SnapshotMeasure)

SNAPSHOTS = 5


class Snapshots:
    """All samples side by side, as one block-diagonal matrix for each snapshot.

    Each measure is a method that gives (samples, width). Paths cost time and memory in proportion
    to the pairs of nodes that they connect.
    """

    def __init__(
        self,
        samples: Samples,
        nodes: int,
        ticks: int,
        snapshots: int = SNAPSHOTS,
        directed: bool = True,
    ) -> None:
        self.samples, self.nodes = samples, nodes
        keys = samples.sample * nodes + np.stack([samples.source, samples.target])
        self._used, ends = np.unique(keys.ravel(), return_inverse=True)
        source, target = ends.reshape(2, -1)
        size = len(self._used)
        self._identity = eye_array(size, format="csr")
        snapshot = np.where(source == target, -1, samples.tick * snapshots // ticks)
        self._graphs: list[csr_array] = []
        for now in snapshot == np.arange(snapshots)[:, None]:
            graph = csr_array((np.ones(now.sum()), (source[now], target[now])), (size, size))
            self._graphs.append((graph if directed else graph + graph.T).sign())

    def measure(self, name: SnapshotMeasure) -> Floats:
        rows: Floats = getattr(self, name)()
        return rows

    def betweenness(self) -> Floats:
        """For each node, its share of the best paths between each ordered pair of others, summed.

        The best paths span the fewest snapshots and, among those, take the fewest hops.
        """
        graphs, count = self._graphs, len(self._graphs)
        # walks[span, hops][first]: their number by pair, with a hop in the first and last snapshot.
        walks: dict[tuple[int, int], dict[int, csr_array]] = defaultdict(dict)
        walks[0, 1] = dict(enumerate(graphs))
        for span in range(1, count):
            for (_, hops), shorter in list(walks.items()):
                longer = walks[span, hops + 1]
                for first in range(count - span):
                    longer[first] = shorter[first] @ graphs[first + span] + longer.get(first, 0)

        reached, worth = self._identity, {}
        for kind in sorted(walks):
            number = sum(walks[kind].values(), 0 * self._identity)
            best = number - number.multiply(reached)
            reached = reached + best.sign()
            best.data = 1 / best.data
            worth[kind] = best

        # Backwards: `onward` is what a walk gains from all the best paths that continue it.
        passes = np.zeros(len(self._used))
        for first in range(count):
            onward = dict.fromkeys(range(count + 1), 0 * self._identity)
            for span, hops in sorted(walks, key=lambda kind: (-kind[0], kind[1])):
                if first + span < count:
                    passes += walks[span, hops][first].multiply(onward[hops]).sum(0)
                    onward[hops - 1] += (worth[span, hops] + onward[hops]) @ graphs[first + span].T
        return self._by_node(passes)

    def broadcast(self) -> Floats:
        """For each node, the damped walks that start there, as a share of the sample's."""
        return self._walk_shares(self._graphs[::-1])

    def receive(self) -> Floats:
        """For each node, the damped walks that end there, as a share of the sample's."""
        return self._walk_shares([graph.T.tocsr() for graph in self._graphs])

    def closeness(self) -> Floats:
        """For each starting snapshot and node, the mean over the others of 1 / latency."""
        columns = []
        for start in range(len(self._graphs)):
            reached, total = self._identity, np.zeros(len(self._used))
            for latency, graph in enumerate(self._graphs[start:], 1):
                further = (reached + reached @ graph).sign()
                total += (further.sum(1) - reached.sum(1)) / latency
                reached = further
            columns.append(self._by_node(total / max(self.nodes - 1, 1)))
        return np.hstack(columns)

    def burstiness(self) -> Floats:
        """(sd - mean) / (sd + mean) of the waits between edges. NaN if under two, or all 0."""
        samples = self.samples
        within = np.diff(samples.sample) == 0
        owner, waits = samples.sample[1:][within], np.diff(samples.tick)[within].astype(float)
        number = np.where(samples.lengths > 2, samples.lengths - 1, np.nan)
        mean = np.bincount(owner, waits, len(number)) / number
        sd = np.sqrt(np.bincount(owner, (waits - mean[owner]) ** 2, len(number)) / number)
        return np.asarray((sd - mean) / np.where(mean > 0, sd + mean, np.nan))[:, None]

    def node_temporal_correlation(self) -> Floats:
        """For each node, the overlap of its neighbours in consecutive snapshots, averaged."""
        total = np.zeros(len(self._used))
        for now, then in zip(self._graphs, self._graphs[1:], strict=False):
            total += now.multiply(then).sum(1) / np.sqrt(np.maximum(now.sum(1) * then.sum(1), 1))
        return self._by_node(total / max(len(self._graphs) - 1, 1))

    def temporal_correlation(self) -> Floats:
        """The mean of the nodes' temporal correlation."""
        return np.asarray(self.node_temporal_correlation().mean(1, keepdims=True))

    def _walk_shares(self, graphs: list[csr_array]) -> Floats:
        """Dynamic communicability, without the empty walk. These walks may hop again in a snapshot.

        A hop is damped by 1 / (1 + the sample's largest degree), so that the sum always converges.
        """
        degree = np.max([graph.sum(axis) for graph in graphs for axis in (0, 1)], axis=0)
        damping = 1 / (1 + self._by_node(degree).max(1)[self._used // self.nodes])
        walks = np.ones(len(self._used))
        for graph in graphs:
            walks = spsolve((self._identity - graph.multiply(damping[:, None])).tocsr(), walks)
        walks = self._by_node(walks - 1)
        return np.asarray(walks / np.maximum(walks.sum(1, keepdims=True), 1e-12))

    def _by_node(self, values: Floats) -> Floats:
        """(used,) to (samples, nodes)."""
        cells = np.zeros(len(self.samples.lengths) * self.nodes)
        cells[self._used] = values
        return cells.reshape(-1, self.nodes)
