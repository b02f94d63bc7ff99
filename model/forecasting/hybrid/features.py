"""The hybrid's features of nodes and pairs, and its candidate links, from earlier snapshots."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tggan.model.core.arrays import Ints
from tggan.model.forecasting.graphs.diffusion import diffuse, directions, walk_matrix
from tggan.model.forecasting.graphs.matrices import entries, outside, rows_of, shares, strongest
from tggan.model.forecasting.graphs.snapshots import Matrix, Singles, SnapshotSequence, tally

RATES = (0.8, 0.5, 0.95, 1.0)  # the first is that of the decayed counts, which the hybrid corrects
BRANCHES = 48  # a walk follows only so many of a node's links, which bounds the work at hubs
NEAR, BUSY = 80, 70  # how many candidate new targets of each kind a node gets
FEW_NODES = 256  # up to this many, all nodes are candidates
SKETCH = 32  # dimensions of the embeddings that serve as a feature


@dataclass(frozen=True)
class Candidates:
    """Pairs to be scored. `row` counts within the sources that were asked for."""

    row: Ints
    target: Ints
    features: Singles  # (pairs, features): the score to be corrected first, the source's last


@dataclass(frozen=True)
class Proximity:
    """Proximity scores from some sources to all nodes. Each matrix is (sources, nodes)."""

    sources: Ints
    two: Matrix  # the chance that a walk of two steps ends there
    three: Matrix
    common: Matrix  # neighbours
    common_shares: Matrix  # the same, each divided by its degree

    def at(self, row: Ints, target: Ints) -> Singles:
        """(pairs, 4), brought to one scale."""
        scaled = (100, self.two), (100, self.three), (1, self.common), (10, self.common_shares)
        return np.column_stack([scale * entries(each, row, target) for scale, each in scaled])


class SnapshotTables:
    """Sparse tables with a column for each snapshot. A kernel sums each into a few features."""

    def __init__(self, snapshots: SnapshotSequence, lookback: int) -> None:
        self.snapshots, self.lookback = snapshots, lookback
        nodes, every = snapshots.nodes, np.arange(len(snapshots.pairs))
        leaving = tally(snapshots.source, every, nodes, len(every))
        arriving = tally(snapshots.target, every, nodes, len(every))
        either = leaving + arriving if snapshots.directed else leaving
        first_links = tally(every, snapshots.first, len(every), len(snapshots))
        degrees = [leaving @ snapshots.present, arriving @ snapshots.present]
        self.of_nodes = [
            *degrees[: 1 + snapshots.directed],
            (either @ snapshots.present).sign(),
            either @ first_links,
        ]
        self.edges = either @ snapshots.counts
        self.history_width = 2 * (len(RATES) + 1) + lookback
        self.points = directions(nodes, SKETCH, 0)

    def kernel(self, snapshot: int) -> Singles:
        """(snapshots, kernels), zero from `snapshot` on: decays, the cycle, then single lags."""
        snapshots = self.snapshots
        decays = [snapshots.decay(snapshot, rate) for rate in RATES]
        alike = np.flatnonzero(snapshots.phase[:snapshot] == snapshots.phase[snapshot])
        cycle = np.zeros(len(snapshots), np.float32)
        cycle[alike] = 0.8 ** np.arange(len(alike))[::-1]
        lags = [np.arange(len(snapshots)) == snapshot - 1 - lag for lag in range(self.lookback)]
        return np.column_stack([*decays, cycle, *lags]).astype(np.float32)


class PastFeatures:
    """Everything here is computed from the snapshots before `snapshot` alone."""

    def __init__(self, series: SnapshotTables, snapshot: int) -> None:
        self._snapshots = snapshots = series.snapshots
        self._kernel = kernel = series.kernel(snapshot)
        self.known = snapshots.known(snapshot)
        self._linked = (self.known + self.known.T).sign() if snapshots.directed else self.known
        sums = [table @ kernel for table in series.of_nodes] + [series.edges @ kernel[:, :3]]
        self.of_nodes = _log_scale(np.hstack(sums))  # (nodes, features)

        # A node's rate of new links follows its recent degree and recent new links.
        self._link_rate = sums[0][:, 2] / 20 + sums[-3][:, 0] + sums[-2][:, 2]
        walk = walk_matrix(snapshots, snapshot, 0.93)
        self._embeddings = diffuse(walk, series.points)
        self._walk = strongest(walk, BRANCHES)
        self._neighbours = self._walk.sign()
        self._neighbour_shares = shares(self._neighbours)

    def proximity(self, sources: Ints) -> Proximity:
        two = self._walk[sources] @ self._walk
        three = strongest(two, BRANCHES // 2) @ self._walk
        near = self._neighbours[sources]
        return Proximity(
            sources, two, three, near @ self._neighbours, near @ self._neighbour_shares
        )

    def repeats(self, proximity: Proximity, rng: np.random.Generator | None = None) -> Candidates:
        """The sources' earlier links. With `rng`, a sample in which hubs do not drown the rest."""
        known = self.known[proximity.sources]
        row, target = rows_of(known), known.indices.astype(np.int64)
        if rng is not None:
            kept = rng.random(len(row)) * np.diff(known.indptr)[row] < 24
            row, target = row[kept], target[kept]
        own = self._history(proximity.sources[row], target)
        near = proximity.at(row, target)
        return Candidates(row, target, self._describe(own, near, proximity.sources[row], target))

    def new_links(self, proximity: Proximity) -> Candidates:
        """Targets that the sources never had: the nearest by short walks, and the busiest."""
        sources = proximity.sources
        count, nodes = len(sources), self._snapshots.nodes
        taken = self.known[sources] + tally(np.arange(count), sources, count, nodes)
        nearness = self._linked[sources] + proximity.two + 0.3 * proximity.three
        row, target = np.divmod(np.arange(count * len(self._busiest)), len(self._busiest))
        busy = tally(row, self._busiest[target], count, nodes)
        offered = strongest(outside(nearness, taken), NEAR) + outside(busy, taken)
        row, target = rows_of(offered), offered.indices.astype(np.int64)
        near = proximity.at(row, target)
        own = _log_scale(near[:, :1] + 0.1 * self.popularity[target, None])
        return Candidates(row, target, self._describe(own, near, sources[row], target))

    @cached_property
    def popularity(self) -> Singles:
        """(nodes,) from 0 to 1."""
        return np.asarray(self._link_rate / max(self._link_rate.max(), 1e-30), np.float32)

    @cached_property
    def _busiest(self) -> Ints:
        order: Ints = np.argsort(-self._link_rate, kind="stable")
        seen = order[: np.count_nonzero(self._link_rate)]
        return seen if len(seen) <= FEW_NODES else seen[:BUSY]

    def _history(self, source: Ints, target: Ints) -> Singles:
        """(pairs, features) how lately and how often each was linked, and by how many edges."""
        snapshots = self._snapshots
        pair, found = snapshots.find(source, target)
        linked = snapshots.present[pair] @ self._kernel
        edges = snapshots.counts[pair] @ self._kernel[:, : len(RATES) + 1]
        return _log_scale(np.hstack([linked, edges]) * found[:, None])

    def _describe(self, own: Singles, near: Singles, source: Ints, target: Ints) -> Singles:
        ends = (self._embeddings.take(end, 0) for end in (source, target))
        alike = 3 * np.einsum("pd,pd->p", *ends)
        parts = [own, _log_scale(near), alike[:, None], self.of_nodes.take(target, 0)]
        if self._snapshots.directed:
            parts.append(self._history(target, source))
        return np.hstack([*parts, self.of_nodes.take(source, 0)])


def _log_scale(sums: Singles) -> Singles:
    """A shifted logarithm, finite at zero. It is fixed, so weights carry over to other data."""
    squashed: Singles = np.log(sums + np.float32(0.01), dtype=np.float32) / 2
    return squashed
