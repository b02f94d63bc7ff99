"""Training-free node embeddings: a random projection of short random walks (FastRP)."""

import numpy as np

from tggan.model.forecasting.graphs.matrices import shares
from tggan.model.forecasting.graphs.snapshots import Matrix, Singles, SnapshotSequence

# A stored hybrid's embeddings are computed when read, so these three are part of its format.
STEPS = 4
DECAY = 0.8
FLOOR = 0.002  # the least weight of an old link


def walk_matrix(snapshots: SnapshotSequence, snapshot: int, rate: float = DECAY) -> Matrix:
    """Transition matrix over links before `snapshot`, undirected, weighted by decayed counts."""
    recent = snapshots.counts @ snapshots.decay(snapshot, rate)
    graph = snapshots.weighted(recent + FLOOR * (snapshots.first < snapshot))
    return shares(graph + graph.T if snapshots.directed else graph)


def directions(nodes: int, dimensions: int, seed: int) -> Singles:
    """A random point for each node. Sharing them puts all snapshots' embeddings in one space."""
    return np.random.default_rng(seed).standard_normal((nodes, dimensions), np.float32)


def diffuse(walk: Matrix, points: Singles) -> Singles:
    """(nodes, dimensions) of length 1, or 0 for a node without links (Chen et al. 2019, FastRP)."""
    total = np.zeros_like(points)
    for _ in range(STEPS):
        points = walk @ points
        total += _unit(points)
    return _unit(total)


def _unit(points: Singles) -> Singles:
    lengths: Singles = np.sqrt(np.einsum("nd,nd->n", points, points)).clip(1e-20)
    return points / lengths[:, None]
