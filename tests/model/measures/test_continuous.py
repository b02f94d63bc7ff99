import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from tests.model.measures.graphs import NODES, samples_of, temporal_graphs
from tggan.model.measures.continuous import Contacts


def test_two_overlapping_contacts():
    # 0-1 alone for 0.1, the chain 0-1-2 for 0.1, then 1-2 alone for 0.1. Node 3 is never used.
    contacts = Contacts(samples_of([(0, 1, 1), (2, 1, 2)]), nodes=4, ticks=10, contact=0.2)

    assert contacts.average_degree()[0] == pytest.approx([3.3 / 4, 0.6 / 4, 0.1 / 4])
    assert contacts.mean_degree().item() == pytest.approx(0.8 / 4)
    assert contacts.group_size()[0] == pytest.approx([3.3, 0.2, 0.1])
    assert contacts.mean_group_number().item() == pytest.approx(3.6)
    assert contacts.average_group_size().item() == pytest.approx(4 / 3.6)
    assert contacts.mean_coordination_number().item() == pytest.approx((2 * 0.2 + 6 * 0.1) / 4)
    assert contacts.mean_group_duration().item() == pytest.approx(0.1)


def test_contacts_of_one_pair_merge_and_end_with_the_window():
    contacts = Contacts(samples_of([(0, 1, 7), (1, 0, 8), (0, 1, 9)]), 2, 10, contact=0.2)

    assert contacts.mean_degree().item() == pytest.approx(0.3)
    assert contacts.mean_group_duration().item() == pytest.approx(0.3)


def test_loops_alone_make_an_empty_graph():
    contacts = Contacts(samples_of([(1, 1, 3)]), nodes=3, ticks=10)

    assert contacts.average_degree().tolist() == [[1]]
    assert contacts.group_size().tolist() == [[3]]
    assert contacts.mean_group_duration().tolist() == [[0]]


@given(temporal_graphs(ticks=20))
def test_every_measure_agrees_with_networkx_tick_by_tick(graphs):
    contacts = Contacts(samples_of(*graphs), NODES, ticks=20, contact=0.2)

    for row, edges in enumerate(graphs):
        degrees, sizes, births, before = np.zeros(NODES), np.zeros(NODES), 0, set()
        for now in range(20):
            graph = nx.empty_graph(NODES)
            graph.add_edges_from((a, b) for a, b, tick in edges if a != b and 0 <= now - tick < 4)
            groups = {frozenset(group) for group in nx.connected_components(graph)}
            np.add.at(degrees, [degree for _, degree in graph.degree], 1 / 20 / NODES)
            np.add.at(sizes, [len(group) - 1 for group in groups], 1 / 20)
            births += sum(len(group) > 1 for group in groups - before)
            before = groups
        others = np.arange(NODES)
        expected = {
            "average_degree": degrees,
            "mean_degree": [degrees @ others],
            "group_size": sizes,
            "average_group_size": [NODES / sizes.sum()],
            "mean_coordination_number": [sizes @ (others * (others + 1)) / NODES],
            "mean_group_number": [sizes.sum()],
            "mean_group_duration": [sizes[1:].sum() / max(births, 1)],
        }
        for name, values in expected.items():
            found = contacts.measure(name)[row]
            assert np.pad(found, (0, len(values) - len(found))) == pytest.approx(values), name


def test_early_stopping_needs_only_numpy():
    code = (
        "import sys, tggan.model.measures.continuous, tggan.model.measures.mmd;"
        "sys.exit(bool({'scipy', 'polars', 'torch'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
