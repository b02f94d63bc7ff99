"""Small temporal graphs, as lists of (source, target, tick)."""

import numpy as np
from hypothesis import strategies as st

from tggan.model.core.samples import Samples

NODES = 6


def samples_of(*graphs):
    edges = [edge for graph in graphs for edge in sorted(graph, key=lambda edge: edge[2])]
    source, target, tick = np.array(edges).T
    return Samples(
        window=np.zeros(len(graphs), dtype=int),
        context=np.zeros((len(graphs), 0), dtype=int),
        lengths=np.array([len(graph) for graph in graphs]),
        source=source,
        target=target,
        tick=tick,
    )


def temporal_graphs(ticks):
    node = st.integers(0, NODES - 1)
    edges = st.lists(st.tuples(node, node, st.integers(0, ticks - 1)), min_size=1, max_size=25)
    return st.lists(edges, min_size=1, max_size=3)
