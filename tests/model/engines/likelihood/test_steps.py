"""Training and generation take the same step."""

import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.model.making import rows_of, train
from tggan.model.engines.likelihood.recent_edges import RecentEdges

NODES, SLOTS = 3, 8
EDGES = st.tuples(st.integers(0, NODES - 1), st.integers(0, NODES - 1), st.integers(0, 3))


@given(st.lists(EDGES, max_size=SLOTS))
def test_empty_slots_change_nothing_for_the_filled_ones(edges):
    edges = sorted(edges, key=lambda edge: -edge[2])
    behind = torch.tensor([*edges, *[(NODES, NODES, 0)] * (SLOTS - len(edges))]).T[..., None]
    past = RecentEdges.of(behind.float(), torch.zeros(1), NODES)
    filled = past.newest(len(edges)).features(1.0)
    assert torch.equal(filled, past.features(1.0)[:, : len(edges)])


def test_times_too_fine_for_single_floats_keep_their_last_digit():
    ticks = np.random.default_rng(0).integers(10**8, size=(60, 20))
    sample = np.repeat(np.arange(60), 20)
    table = pl.DataFrame({"sample": sample, "source": "a", "target": "b", "time": ticks.flatten()})
    made = rows_of(train(table, 30))
    assert made.select(pl.col("time").diff().over("sample").min()).item() >= 0
    assert (made["time"] % 2).mean() == pytest.approx(0.5, abs=0.1)
