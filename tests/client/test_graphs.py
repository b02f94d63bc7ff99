import json

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from tggan.client.graphs import PARSED_BYTES, read_graphs

NODES = st.sampled_from(["007", "Châtelet", "two\nlines", "a\u2028b", "x" * PARSED_BYTES])
SAMPLES = st.lists(st.lists(st.tuples(NODES, NODES), min_size=1, max_size=6), max_size=4)


def document(pairs, directed):
    return {
        "directed": directed,
        "multigraph": True,
        "graph": {"sample": len(pairs)},
        "nodes": [{"id": node, "size": len(node)} for node in sorted({*sum(pairs, ())})],
        "edges": [{"source": s, "target": t, "time": time} for time, (s, t) in enumerate(pairs)],
    }


@given(SAMPLES, st.booleans(), st.integers(7, 3 * PARSED_BYTES))
def test_graphs_are_those_that_networkx_makes_wherever_the_stream_is_cut(samples, directed, cut):
    documents = [document(pairs, directed) for pairs in samples]
    stream = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in documents).encode()
    graphs = read_graphs(stream[start : start + cut] for start in range(0, len(stream), cut))

    for graph, each in zip(graphs, documents, strict=True):
        assert graph.is_directed() == directed
        assert nx.utils.graphs_equal(graph, nx.node_link_graph(each, edges="edges"))
