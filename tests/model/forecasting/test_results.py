import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.model.forecasting.graphs import dataset_of, files_of, habits, results_of, small_edges
from tggan.model.core.progress import Watcher
from tggan.model.errors import InputError
from tggan.model.forecasting import results
from tggan.model.forecasting.results import Results
from tggan.model.simulation.blocks import simulate_blocks


@pytest.fixture
def dataset(tmp_path):
    return dataset_of(tmp_path, habits(40, 150, 6))


@pytest.mark.parametrize("variant", ["hybrid", "ae"])
@pytest.mark.parametrize("directed", [True, False])
def test_links_overall_are_the_best_of_each_nodes(tmp_path, monkeypatch, variant, directed):
    monkeypatch.setattr(results, "BLOCK", 16)
    edges = habits(40, 150, 6)
    found = results_of(dataset_of(tmp_path, edges, directed=directed), variant=variant, steps=20)
    pair = tuple if directed else frozenset
    seen = {pair(map(str, edge[:2])) for edge in edges}
    every = pl.concat(found.links(100, node) for node in found.embeddings()["node"])
    best = {}
    for source, target, score, new in every.sort("score").rows():
        assert source != target
        assert new == (pair((source, target)) not in seen)
        best[pair((source, target))] = score

    for new in (False, True):
        links = found.links(30, new=new)
        wanted = [score for ends, score in best.items() if not (new and ends in seen)]
        assert links["score"].to_list() == sorted(wanted, reverse=True)[:30]
        assert [best[pair(row[:2])] for row in links.rows()] == links["score"].to_list()


@pytest.mark.parametrize("variant", ["hybrid", "ae"])
def test_embeddings_follow_nodes_to_their_new_community(tmp_path, variant):
    blocks = simulate_blocks(nodes=400, snapshots=8, migrants=5)
    dataset = dataset_of(tmp_path, blocks.edges, directed=False)
    found = results_of(dataset, variant=variant, dimensions=64, steps=40)
    movers = blocks.community[0] != blocks.community[3]
    movers &= blocks.community[1] == blocks.community[0]
    for snapshot in (0, 7):
        points = found.embeddings(snapshot).cast({"node": int}).sort("node").drop("node").to_numpy()
        community = blocks.community[snapshot]
        centres = np.array([points[community == side].mean(0) for side in (0, 1)])
        nearest = np.linalg.norm(points[:, None] - centres, axis=2).argmin(1)
        assert (nearest == community).mean() > 0.9
        assert (nearest == community)[movers].mean() >= 0.8


def test_the_last_snapshots_reach_the_forecast(tmp_path):
    edges = [(node, node + 1, step) for node in range(10) for step in range(8)]
    found = results_of(dataset_of(tmp_path, [*edges, (0, 5, 6), (0, 5, 7)]))
    assert found.links(2, "0").select("target", "new").rows() == [("1", False), ("5", False)]


@settings(max_examples=10)
@given(small_edges(snapshots=3), st.booleans(), st.sampled_from(["hybrid", "ae"]))
def test_any_tiny_graph_gives_finite_results(tmp_path_factory, edges, directed, variant):
    dataset = dataset_of(tmp_path_factory.mktemp("tiny"), edges, directed=directed, window="1")
    found = results_of(dataset, variant=variant, lookback=4, steps=2)
    assert 0 < found.report().methods["forecaster"].map <= 1
    assert np.isfinite(found.links(5)["score"].to_numpy()).all()
    assert np.isfinite(found.embeddings(0).drop("node").to_numpy()).all()


def test_a_seed_repeats_a_forecast(dataset):
    first, again, other = (results_of(dataset, seed=seed, steps=5).links(20) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize("variant", ["hybrid", "aernn"])
def test_out_of_time_it_still_forecasts_and_says_so(dataset, variant):
    found = results_of(dataset, variant=variant, max_seconds=1e-3, steps=10**6, dimensions=64)
    report = found.report()
    assert report.history.stopped == "max_seconds"
    assert report.methods["forecaster"].map > report.methods["common_neighbours"].map
    assert len(found.links(5)) == 5


def test_progress_rises_and_raising_from_it_cancels(dataset):
    class Impatient(Watcher):
        def report(self, progress):
            shares.append(progress.share)
            if progress.share > 0.9:
                raise TimeoutError

    shares = []
    with pytest.raises(TimeoutError):
        files_of(dataset, Impatient(), variant="ae", steps=5)
    assert shares == sorted(shares)
    assert len(set(shares)) > 10


def test_a_newer_format_is_refused_whatever_else_its_index_holds():
    files = {"index.json": b'{"variant": "unheard of", "format_version": 3}'}
    with pytest.raises(InputError, match="newer tggan"):
        Results(files.__getitem__)


def test_reading_results_loads_no_torch():
    code = "import sys, tggan.model.forecasting.results; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
