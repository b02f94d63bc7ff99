import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

from tests.model.measures.graphs import NODES, samples_of, temporal_graphs
from tggan.model.measures.snapshots import Snapshots

CHAIN = [(0, 1, 0), (1, 2, 1)]
CHAIN_BACKWARDS = [(0, 1, 1), (1, 2, 0)]


def test_paths_respect_time():
    snapshots = Snapshots(samples_of(CHAIN, CHAIN_BACKWARDS), nodes=3, ticks=2, snapshots=2)

    assert snapshots.betweenness().tolist() == [[0, 1, 0], [0, 0, 0]]
    # From the first snapshot, 0 reaches 1 in one step and 2 in two; 1 reaches 2 in two.
    assert snapshots.closeness()[0] == pytest.approx([0.75, 0.25, 0, 0, 0.5, 0])
    # The walks 0-1 and 1-2 weigh a half each, and 0-1-2 a quarter.
    assert snapshots.broadcast() == pytest.approx(np.array([[0.6, 0.4, 0], [0.5, 0.5, 0]]))
    assert snapshots.receive() == pytest.approx(np.array([[0, 0.4, 0.6], [0, 0.5, 0.5]]))


def test_undirected_paths_run_both_ways():
    snapshots = Snapshots(samples_of(CHAIN_BACKWARDS), 3, ticks=2, snapshots=2, directed=False)

    assert snapshots.betweenness().tolist() == [[0, 1, 0]]


def test_temporal_correlation_is_the_overlap_of_neighbours():
    edges = [(0, 1, 0), (0, 2, 0), (0, 1, 1), (0, 1, 1), (0, 0, 1), (0, 1, 2), (1, 2, 2)]
    snapshots = Snapshots(samples_of(edges), nodes=3, ticks=3, snapshots=3)
    first = (1 / np.sqrt(2) + 1) / 2

    assert snapshots.node_temporal_correlation()[0] == pytest.approx([first, 0, 0])
    assert snapshots.temporal_correlation().item() == pytest.approx(first / 3)


def test_burstiness_runs_from_regular_to_bursty():
    ticks = [(0, 3, 6), (0, 1, 4), (0, 0, 0, 0, 0, 5), (0, 9), (2, 2, 2)]
    samples = samples_of(*([(0, 1, tick) for tick in each] for each in ticks))

    found = Snapshots(samples, nodes=2, ticks=10).burstiness().ravel()

    assert found == pytest.approx([-1, -1 / 3, 1 / 3, np.nan, np.nan], nan_ok=True)


@pytest.mark.parametrize("seed", range(3))
def test_a_graph_that_never_changes_has_the_centralities_of_networkx(seed):
    graph = nx.gnm_random_graph(7, 13, seed=seed, directed=True)
    samples = samples_of([(a, b, tick) for a, b in graph.edges for tick in range(6)])
    lasting, single = (Snapshots(samples, 7, ticks=6, snapshots=count) for count in (6, 1))

    def by_node(values):
        return np.array([values[node] for node in range(7)])

    between = by_node(nx.betweenness_centrality(graph, normalized=False))
    assert lasting.betweenness()[0] == pytest.approx(between)
    harmonic = by_node(nx.harmonic_centrality(graph.reverse()))
    assert lasting.closeness()[0, :7] == pytest.approx(harmonic / 6)
    damping = 1 / (1 + max(degree for _, degree in [*graph.in_degree, *graph.out_degree]))
    for found, walked in [(single.receive(), graph), (single.broadcast(), graph.reverse())]:
        katz = by_node(nx.katz_centrality_numpy(walked, damping, normalized=False)) - 1
        assert found[0] == pytest.approx(katz / katz.sum())


@settings(max_examples=25)
@given(temporal_graphs(ticks=4))
def test_betweenness_agrees_with_listing_every_path(graphs):
    found = Snapshots(samples_of(*graphs), NODES, ticks=4, snapshots=4).betweenness()

    for row, edges in zip(found, graphs, strict=True):
        network = nx.MultiDiGraph([(a, b, tick, {}) for a, b, tick in set(edges)])
        expected = np.zeros(NODES)
        for pair in itertools.permutations(network, 2):
            paths = [
                ((path[-1][2] - path[0][2], len(path)), [hop[0] for hop in path[1:]])
                for path in nx.all_simple_edge_paths(network, *pair, cutoff=4)
                if all(one[2] < other[2] for one, other in itertools.pairwise(path))
            ]
            best = [passed for cost, passed in paths if cost == min(paths)[0]]
            for passed in best:
                expected[passed] += 1 / len(best)
        assert row == pytest.approx(expected)
