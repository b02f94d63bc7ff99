import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from tests.model.forecasting.graphs import small_edges, snapshots_of
from tggan.model.forecasting.accuracy import evaluate, simple_baselines
from tggan.model.forecasting.report import LinkAccuracy, verdict


def plain_map(scores, truth, allowed):
    rows = np.flatnonzero((truth & allowed).any(1))
    each = [average_precision_score(truth[r, allowed[r]], scores[r, allowed[r]]) for r in rows]
    return pytest.approx(np.mean(each)) if each else None


@given(small_edges(), st.booleans(), st.integers(0, 100))
def test_figures_equal_their_plain_definitions(edges, directed, seed):
    snapshots = snapshots_of(edges, 7, directed)
    scores = np.random.default_rng(seed).normal(size=(7, 7)).astype(np.float32)
    found = evaluate(snapshots, {"it": lambda _: lambda sources: scores[sources]}, [3])["it"]

    truth, known = snapshots.graph(3).toarray() > 0, snapshots.known(3).toarray() > 0
    others = ~np.eye(7, dtype=bool)
    assert found.map == plain_map(scores, truth, others)
    assert found.map_repeated == plain_map(scores, truth, known)
    assert found.map_new == plain_map(scores, truth, others & ~known)
    pairs = others & truth.any(1)[:, None]
    ranked = truth[pairs][np.argsort(-scores[pairs])]
    tops = [top for top in (1, 10) if top <= len(ranked)]
    assert found.precision_at == {str(top): pytest.approx(ranked[:top].mean()) for top in tops}


def test_equal_scores_earn_what_chance_does():
    ring = [(node, (node + 1) % 200, step) for node in range(200) for step in range(3)]
    same = {"it": lambda _: lambda sources: np.zeros((len(sources), 200), np.float32)}
    found = evaluate(snapshots_of(ring, directed=True), same, [1, 2])["it"]
    assert found.map == pytest.approx(np.mean(1 / np.arange(1, 200)), abs=0.015)


def test_baselines_score_the_past_as_their_names_say():
    snapshots = snapshots_of([(0, 1, 0), (0, 1, 0), (0, 2, 0), (0, 1, 1), (1, 3, 1), (0, 3, 2)])
    rows = {name: each(2)(np.array([0]))[0] for name, each in simple_baselines(snapshots).items()}
    assert rows["last_snapshot"].tolist() == [0, 1, 0, 0]
    assert rows["decayed_counts"] == pytest.approx([0, 1.8, 0.8, 0])
    assert rows["common_neighbours"][1:].tolist() == [0, 0, 1]


def test_the_verdict_admits_a_loss():
    def accuracy(every, new):
        return LinkAccuracy(every, None, new, {}, [])

    said = verdict(
        {
            "forecaster": accuracy(0.5, None),
            "last_snapshot": accuracy(0.4, None),
            "decayed_counts": accuracy(0.6, None),
        }
    )
    assert said.endswith("0.500 is below the best baseline (decayed counts, 0.600).")
