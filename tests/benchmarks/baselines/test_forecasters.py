import numpy as np
import pytest
import torch

from benchmarks.baselines.forecasters import DynGem, optimal_svd
from tests.model.forecasting.graphs import snapshots_of
from tggan.model.forecasting.accuracy import evaluate
from tggan.model.forecasting.training import begin
from tggan.model.options.forecasting import ForecastOptions


def test_svd_at_full_rank_is_the_last_snapshot():
    snapshots = snapshots_of([(0, 1, 0), (0, 1, 0), (0, 2, 0), (0, 1, 1), (1, 3, 1), (0, 3, 2)])
    full_rank = optimal_svd(snapshots, 2, dimensions=4)(np.array([0]))[0]
    assert full_rank == pytest.approx([0, 1, 0, 0], abs=1e-5)


def test_dyngem_reconstructs_the_last_snapshot(monkeypatch):
    monkeypatch.setattr("benchmarks.baselines.forecasters.FIRST_STEPS", 30)
    pairs = np.random.default_rng(0).integers(40, size=(2, 80, 2))
    snapshots = snapshots_of([(*pair, step) for step in range(4) for pair in pairs[step // 2]])
    torch.manual_seed(0)
    dyngem = DynGem(snapshots, 16, begin(ForecastOptions(seed=0)))
    same, changed, again = evaluate(snapshots, {"it": dyngem}, [1, 2, 3])["it"].map_by_snapshot
    assert min(same, again) > 0.9
    assert changed < 0.4
