"""Training and generation take the same step, on whichever device the model is."""

import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.model.making import at, rows_of, train, trips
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


def some_trips(people, each, stops):
    rng = np.random.default_rng(0)
    rows = [
        (person, *rng.integers(stops, size=2), at(k // 3, hour), at(k // 3, hour + rng.random()))
        for person in range(people)
        for k, hour in enumerate(np.resize([8, 12, 17], each) + rng.random(each))
    ]
    table = trips(rows, "end_time")
    return table.with_columns(ticket=pl.Series(rng.choice(["day", "single"], len(table))))


@pytest.mark.parametrize(("stops", "window"), [(10, "1d"), (400, "all")])
def test_generation_makes_every_tensor_on_the_device_of_the_model(stops, window):
    model = train(some_trips(30, 40, stops), 3, window=window)
    expected = rows_of(model)
    with torch.device("meta"):  # a tensor that is made with no device lands here, and fails
        assert rows_of(model).equals(expected)


def test_times_too_fine_for_single_floats_keep_their_last_digit():
    ticks = np.random.default_rng(0).integers(10**8, size=(60, 20))
    sample = np.repeat(np.arange(60), 20)
    table = pl.DataFrame({"sample": sample, "source": "a", "target": "b", "time": ticks.flatten()})
    made = rows_of(train(table, 30))
    assert made.select(pl.col("time").diff().over("sample").min()).item() >= 0
    assert (made["time"] % 2).mean() == pytest.approx(0.5, abs=0.1)
