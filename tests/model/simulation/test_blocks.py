import numpy as np
import pytest

from tggan.model.errors import InputError
from tggan.model.simulation.blocks import simulate_blocks


@pytest.fixture(scope="module")
def blocks():
    return simulate_blocks()


def adjacency(blocks, snapshot):
    edges = blocks.edges.filter(snapshot=snapshot)
    linked = np.zeros((1000, 1000), dtype=bool)
    linked[edges["source"], edges["target"]] = True
    return linked | linked.T


def test_one_community_shrinks_and_the_rates_hold(blocks):
    assert blocks.community.sum(1).tolist() == list(range(500, 399, -10))
    linked, community = adjacency(blocks, 9), blocks.community[9]
    same = community[:, None] == community
    assert linked[same].mean() == pytest.approx(0.1, abs=0.003)
    assert linked[~same].mean() == pytest.approx(0.01, abs=0.002)


def test_migrants_gain_links_across_a_step_before_they_move(blocks):
    movers, hosts = blocks.community[4] != blocks.community[5], blocks.community[3] == 0
    before, warned, moved = (adjacency(blocks, step)[movers] for step in (3, 4, 5))
    assert warned[:, hosts].sum(1).mean() - before[:, hosts].sum(1).mean() == pytest.approx(
        30, abs=2
    )
    assert moved[:, hosts].mean() == pytest.approx(0.1, abs=0.015)
    assert moved[:, blocks.community[6] == 1].mean() < 0.02


def test_links_among_the_others_stay(blocks):
    settled = blocks.community[0] == blocks.community[-1]
    first, last = (adjacency(blocks, step)[settled][:, settled] for step in (0, 9))
    assert (first == last).all()


def test_more_migrants_than_the_community_has_are_refused():
    with pytest.raises(InputError, match="200 nodes"):
        simulate_blocks(nodes=100)
