"""Raking the flows on drawn walks."""

import numpy as np
import pytest

from tggan.model.core.samples import Samples
from tggan.model.engines.likelihood.nodes.flows import corrections

GROUP, EDGES = np.arange(22), 20_000  # node 0 sends to the twenty others
EVEN = np.ones(20)


def edges(chances, seed):
    target = 1 + np.random.default_rng(seed).choice(20, EDGES, p=chances / chances.sum())
    zeros = np.zeros(EDGES, dtype=np.int64)
    return Samples(zeros, zeros[:, None], zeros + 1, zeros, target, zeros)


def factors(real, drawn, learned=slice(None)):
    kept = np.zeros(EDGES, dtype=bool)
    kept[learned] = True
    return corrections(GROUP, real, kept, drawn)["target"][1:, 0].exp().numpy()


def test_a_flow_that_is_drawn_half_as_often_is_doubled():
    found = factors(edges(np.r_[2, EVEN[1:]], 0), edges(EVEN, 1))
    assert found[0] / found[1:].mean() == pytest.approx(2, rel=0.1)


def test_drawn_edges_that_match_are_left_alone():
    assert factors(edges(EVEN, 0), edges(EVEN, 0)) == pytest.approx(1)


def test_held_out_edges_move_nothing():
    real, other, drawn = edges(EVEN, 0), edges(EVEN, 0), edges(EVEN, 1)
    other.target[15_000:] = 1
    assert (factors(real, drawn, slice(15_000)) == factors(other, drawn, slice(15_000))).all()
