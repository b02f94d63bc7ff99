import networkx as nx
import numpy as np
import polars as pl
import pytest

from tggan.model.errors import InputError
from tggan.model.simulation.scale_free import simulate_scale_free


def test_samples_grow_from_a_cycle_within_the_window():
    edges = simulate_scale_free(nodes=50, samples=20, seed=1)

    assert edges["sample"].n_unique() == 20
    for _, sample in edges.group_by("sample"):
        assert sample.head(3).select("source", "target").rows() == [(0, 1), (1, 2), (2, 0)]
        assert 35 < len(sample) <= 50
        assert sample["time"].is_sorted()
        assert sample["time"].max() < 1
        newest = sample["source", "target"].max_horizontal().cum_max()
        assert newest.diff().max() == 1


def test_the_seed_decides_the_graphs():
    assert simulate_scale_free(seed=1).equals(simulate_scale_free(seed=1))
    assert not simulate_scale_free(seed=1).equals(simulate_scale_free(seed=2))


@pytest.mark.parametrize(("end", "degree"), [("source", "out_degree"), ("target", "in_degree")])
def test_hubs_are_as_large_as_those_of_networkx(end, degree):
    edges = simulate_scale_free(nodes=400, samples=200, seed=0)
    counts = edges.group_by("sample", end).len().group_by("sample")
    ours = counts.agg(pl.max("len") / pl.sum("len"))["len"].mean()
    graphs = [nx.scale_free_graph(185, seed=seed) for seed in range(200)]
    theirs = np.mean([max(dict(getattr(g, degree)).values()) / g.size() for g in graphs])

    assert ours == pytest.approx(theirs, rel=0.12)


@pytest.mark.parametrize("wrong", [{"nodes": 2}, {"samples": 0}])
def test_impossible_settings_are_refused(wrong):
    with pytest.raises(InputError):
        simulate_scale_free(**wrong)
