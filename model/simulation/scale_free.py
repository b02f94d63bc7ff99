"""Temporal scale-free graphs (Zhang et al. 2021, appendix A.1)."""

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints, Mask
from tggan.model.errors import InputError

SEED_EDGES = 3  # every sample starts as a cycle of three nodes
ALPHA, GAMMA = 0.41, 0.05  # the chances of an edge from a new node, and of one to a new node
DELTA_IN, DELTA_OUT = 0.2, 0.0


def simulate_scale_free(nodes: int = 100, samples: int = 200, seed: int = 0) -> pl.DataFrame:
    """Graphs that grow by preferential attachment, as the columns sample, source, target, time.

    Each step draws one uniform number, which sets both the wait and the kind of edge: from a new
    node, to a new node, or between known nodes. A known target is drawn in proportion to its
    in-degree plus `DELTA_IN`, and a known source likewise. A sample ends at `nodes` edges, or when
    time passes 1, which it does at about that size.
    """
    if nodes < SEED_EDGES or samples < 1:
        raise InputError(f"A scale-free set needs {SEED_EDGES} nodes and one sample, or more.")
    rng = np.random.default_rng(seed)
    draw = rng.random((samples, nodes))
    grown = np.arange(nodes) >= SEED_EDGES
    new_source, new_target = grown & (draw < ALPHA), grown & (draw >= 1 - GAMMA)
    added = new_source | new_target
    known = SEED_EDGES + np.cumsum(added, axis=1) - added
    time = np.cumsum(draw * grown, axis=1) * 2 / nodes
    edges = pl.DataFrame(
        {
            "sample": np.repeat(np.arange(samples), nodes),
            "source": _attach([0, 1, 2], new_source, known, DELTA_OUT, rng),
            "target": _attach([1, 2, 0], new_target, known, DELTA_IN, rng),
            "time": time.ravel().round(8),
        }
    )
    return edges.filter(pl.col("time") < 1)


def _attach(
    cycle: list[int], new: Mask, known: Ints, delta: float, rng: np.random.Generator
) -> Ints:
    """One end of every edge. `new` and `known` are (samples, edges); the result is flat.

    Copying the end of a uniformly chosen earlier edge picks a node in proportion to its degree.
    """
    step = np.broadcast_to(np.arange(new.shape[1]), new.shape)
    node = np.where(new, known, rng.integers(known))
    node[:, :SEED_EDGES] = cycle
    copies = ~new & (step >= SEED_EDGES) & (rng.random(new.shape) * (step + delta * known) < step)
    origin = np.where(copies, rng.integers(np.maximum(step, 1)), step)
    while (origin != (jumped := np.take_along_axis(origin, origin, 1))).any():
        origin = jumped
    return np.take_along_axis(node, origin, 1).ravel()
