import tracemalloc
from copy import copy
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tggan.model.errors import InputError
from tggan.model.options.likelihood import LikelihoodOptions
from tggan.worker.frames import forecast, synthesize

NODES = 30


def ring(count, seed=0):
    """A node writes to the next one six times in ten, to itself twice, and else to anyone."""
    rng = np.random.default_rng(seed)
    source, draw = rng.integers(NODES, size=count), rng.random(count)
    step = np.select([draw < 0.6, draw < 0.8], [1, 0], rng.integers(NODES, size=count))
    return pl.DataFrame({"source": source, "target": (source + step) % NODES, "time": range(count)})


def from_each_node(step, time):
    source = np.arange(NODES)
    return pl.DataFrame({"source": source, "target": (source + step) % NODES, "time": time})


@pytest.fixture(scope="module")
def forecaster():
    return forecast(ring(3000), variant="events", seed=0)


@pytest.mark.parametrize(("step", "chance"), [(1, 0.607), (0, 0.207), (5, 0.0067)])
def test_a_score_is_the_true_chance_of_the_target(forecaster, step, chance):
    scores = forecaster.scores(from_each_node(step, 3000))["score"]
    assert scores.mean() == pytest.approx(chance, rel=0.15, abs=0.003)


def test_the_report_finds_the_chances_true_and_the_baselines_worse(forecaster):
    report = forecaster.report()
    best = {method: figures["mrr"] for method, figures in report["methods"].items()}
    assert best.pop("forecaster") > max(best.values()) + 0.1
    assert len(report["calibration"]) > 3
    likeliest = report["calibration"][-1]
    assert likeliest["observed"] == pytest.approx(likeliest["score"], abs=0.12)


def test_links_are_the_likeliest_next_edges(forecaster):
    assert forecaster.links(2, node=7).select("source", "target").rows() == [("7", "8"), ("7", "7")]
    best = forecaster.links(10).cast({"source": int, "target": int})
    assert ((best["target"] - best["source"]) % NODES == 1).all()
    assert forecaster.links(3, new=True)["new"].to_list() == [True] * 3


def test_an_undirected_edge_has_one_score():
    undirected = forecast(ring(200), variant="events", directed=False, steps=10)
    there = from_each_node(1, 150)
    back = there.rename({"source": "target", "target": "source"})
    assert undirected.scores(there)["score"].to_list() == pytest.approx(
        undirected.scores(back)["score"].to_list(), rel=1e-4
    )
    links = undirected.links(1000)
    assert len({frozenset(row[:2]) for row in links.rows()}) == len(links)


def test_three_times_are_enough_and_two_are_refused():
    smallest = pd.DataFrame({"source": ["a"] * 3, "target": ["a"] * 3, "time": [1, 2, 3]})
    scored = forecast(smallest, variant="events", steps=1).add_edges(smallest).scores(smallest)
    assert list(scored) == ["source", "target", "time", "score"]
    assert scored["score"].between(0, 1).all()
    with pytest.raises(InputError, match="3 different times"):
        forecast(smallest[:2], variant="events")


def test_memory_follows_the_edges_and_not_the_pairs_of_nodes(forecaster):
    """A table with a bit for each pair of these nodes would take ten times as much."""
    count = 50_000
    strangers = pl.DataFrame({"source": range(100, 100 + count), "time": 3000})
    strangers = strangers.with_columns(target=pl.col("source") + count)
    grown = copy(forecaster).add_edges(strangers)
    tracemalloc.start()
    scores = grown.scores(strangers.with_columns(time=3001))["score"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2500 * count
    assert scores.is_between(0, 1).all()


def test_the_hybrid_gives_links_and_embeddings_but_scores_no_edge():
    hybrid = forecast(ring(300), window="100", dimensions=3, steps=5)
    assert hybrid.embeddings().shape == (NODES, 4)
    assert len(hybrid.links(5)) == 5
    assert len(hybrid.snapshots()) == 3
    with pytest.raises(InputError, match='variant="events"'):
        hybrid.scores(ring(3))


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"varient": "events"}, "varient"),
        ({"steps": 0}, "steps"),
        ({"variant": "events", "window": "5"}, "window"),
    ],
)
def test_a_wrong_option_is_named(options, field):
    with pytest.raises(InputError) as refusal:
        forecast(ring(10), **options)
    assert refusal.value.field == field


def test_a_frame_gives_a_synthetic_frame_of_the_same_kind_and_types(tmp_path, monkeypatch):
    monkeypatch.setenv("TGGAN_HOME", str(tmp_path))
    hours = pl.lit(datetime(2024, 1, 1)) + pl.col("time") * timedelta(minutes=17)
    real = ring(600).with_columns(time=hours).to_pandas()
    synthetic = synthesize(real, seed=1, options=LikelihoodOptions(max_steps=5))
    assert synthetic.dtypes[list(real)].equals(real.dtypes)
    assert 300 < len(synthetic) < 1200
    assert synthetic["source"].isin(real["source"]).all()
