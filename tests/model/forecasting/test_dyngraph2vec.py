import numpy as np
import pytest
import torch

from tests.model.forecasting.graphs import figures, habits, snapshots_of
from tggan.model.forecasting import dyngraph2vec
from tggan.model.forecasting.dyngraph2vec.neighbourhoods import Neighbourhoods
from tggan.model.forecasting.dyngraph2vec.networks import Autoencoder, LstmLayer


def test_the_sampled_loss_is_the_papers_on_average(monkeypatch):
    torch.manual_seed(0)
    rows, sources = Neighbourhoods(snapshots_of(habits(200, 400, 3), 200)), np.arange(8)
    network, lags, truth = (
        Autoencoder("ae", 200, 2, 4),
        rows.lags(2, sources, 2),
        rows.rows(2, sources),
    )
    rng, dense = np.random.default_rng(0), torch.from_numpy(truth.toarray())

    def sampled():
        return dyngraph2vec.sampled_loss(network, lags, truth, np.arange(200), rng).item()

    weights = torch.where(dense > 0, dyngraph2vec.BETA, 1)
    exact = ((network(lags) - dense) * weights).square().sum(1).mean().item()
    assert sampled() == pytest.approx(exact, rel=1e-4)
    monkeypatch.setattr(dyngraph2vec, "DRAWN_TARGETS", 20)
    draws = [sampled() for _ in range(300)]
    assert np.std(draws) > 0
    assert np.mean(draws) == pytest.approx(exact, abs=4 * np.std(draws) / 300**0.5)


@torch.no_grad()
def test_the_memory_layer_is_an_lstm():
    torch.manual_seed(0)
    ours, theirs, inputs = LstmLayer(3), torch.nn.LSTM(5, 3), torch.randn(4, 2, 5)
    order = torch.arange(12).view(4, 3)[[2, 0, 1, 3]].flatten()
    ours.again.copy_(theirs.weight_hh_l0[order].T)
    ours.bias.copy_((theirs.bias_ih_l0 + theirs.bias_hh_l0)[order])
    torch.testing.assert_close(ours(inputs @ theirs.weight_ih_l0[order].T), theirs(inputs)[0])


@pytest.mark.parametrize("variant", ["ae", "rnn", "aernn"])
def test_each_variant_learns_a_change_that_copying_cannot_foresee(variant):
    turning = [(node, 12 + (node + step) % 12, step) for node in range(12) for step in range(12)]
    snapshots = snapshots_of(turning, directed=True)
    found = figures(snapshots, variant=variant, dimensions=32, steps=40)
    assert found["forecaster"].map > 0.9
    assert found["last_snapshot"].map < 0.4


def test_lookback_reveals_what_one_snapshot_hides():
    # After a link to 1, the next is to 2 or to 3, by what came before that.
    edges = [(0, (1, 2, 1, 3)[step % 4], step) for step in range(40)]
    snapshots = snapshots_of(edges, directed=True)
    short, long = (figures(snapshots, variant="ae", lookback=n, steps=50) for n in (1, 2))
    assert short["forecaster"].map < 0.9
    assert long["forecaster"].map == 1
