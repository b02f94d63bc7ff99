import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tggan.model.core.triangles import SimpleGraph


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8)), max_size=40))
def test_triangles_and_clustering_are_those_of_networkx(edges):
    ours = SimpleGraph(*np.array(edges, dtype=np.int64).reshape(-1, 2).T, nodes=9)
    theirs = nx.empty_graph(9)
    theirs.add_edges_from((one, other) for one, other in edges if one != other)
    assert ours.triangles().tolist() == list(nx.triangles(theirs).values())
    assert np.allclose(ours.clustering(ours.triangles()), list(nx.clustering(theirs).values()))
