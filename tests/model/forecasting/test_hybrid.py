import numpy as np
import pytest

from tests.model.forecasting.graphs import figures, habits, snapshots_of
from tggan.model.forecasting.training import begin, fit
from tggan.model.options.forecasting import ForecastOptions


@pytest.mark.parametrize("directed", [False, True])
def test_it_ranks_habits_better_than_decayed_counts(directed):
    found = figures(snapshots_of(habits(snapshots=30), directed=directed))
    assert found["forecaster"].map > found["decayed_counts"].map > found["last_snapshot"].map


def test_it_learns_a_weekly_pattern():
    rng = np.random.default_rng(0)
    days = [rng.integers(60, size=(100, 2)) for _ in range(7)]
    edges = [(*pair, step) for step in range(56) for pair in days[step % 7]]
    found = figures(snapshots_of(edges, period=7), test_snapshots=7)
    assert found["forecaster"].map > 0.95
    assert found["decayed_counts"].map < 0.5


def test_it_learns_that_messages_are_answered():
    rng = np.random.default_rng(0)
    asked = [rng.integers(300, size=(100, 2)) for _ in range(12)]
    edges = [(*pair, step) for step in range(12) for pair in asked[step]]
    edges += [(*pair[::-1], step + 1) for step in range(11) for pair in asked[step]]
    found = figures(snapshots_of(edges, directed=True))
    assert found["forecaster"].map_new > 0.35
    assert found["common_neighbours"].map_new < 0.1


def test_it_soon_catches_up_when_absent_nodes_stop_coming_back():
    rng = np.random.default_rng(0)
    pairs = np.column_stack([rng.integers(400, size=900), 400 * rng.random(900) ** 3]).astype(int)
    staying, edges = rng.random(400) < 0.5, []
    for step in range(30):
        there = staying if step >= 15 else rng.random(400) < (0.5 if step % 4 == 1 else 1)
        edges += [(*pair, step) for pair in pairs[there[pairs].all(1)]]
    found = figures(snapshots_of(edges))
    assert min(found["forecaster"].map_by_snapshot[4:]) > 0.99


def test_scores_are_chances():
    snapshots, options = snapshots_of(habits(300, 1500, 31)), ForecastOptions(seed=0)
    forecaster = fit(snapshots.head(30), options, begin(options))
    row, target, chance = forecaster.forecasts(snapshots)(30).shortlist(np.arange(300))
    labels = snapshots.graph(30).toarray()[row, target]
    for low, high in ((0, 0.2), (0.2, 0.6), (0.6, 1)):
        band = (low < chance) & (chance <= high)
        assert labels[band].mean() == pytest.approx(chance[band].mean(), abs=0.08)


@pytest.mark.parametrize("variant", ["hybrid", "ae", "rnn", "aernn"])
def test_a_forecast_owes_nothing_to_its_own_snapshot_or_later_ones(variant):
    edges = habits(40, 150, 8)
    other = np.concatenate(
        [edges[edges[:, 2] < 5], habits(40, 300, 3, seed=1) + np.array([0, 0, 5])]
    )
    options, scores = ForecastOptions(variant, steps=3, dimensions=8, seed=0), []
    for each in (edges, other):
        snapshots = snapshots_of(each, 40, directed=True)
        forecaster = fit(snapshots.head(4), options, begin(options))
        scores.append(forecaster.forecasts(snapshots)(5).scores(np.arange(40)))
    np.testing.assert_array_equal(*scores)
