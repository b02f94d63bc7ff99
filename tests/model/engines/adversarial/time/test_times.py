import numpy as np
import pytest
import torch

from tests.model.engines.adversarial.toys import scattered
from tggan.model.engines.adversarial.sampling import RandomSource
from tggan.model.engines.adversarial.time.bins import BinLimits, BinnedTime
from tggan.model.engines.adversarial.time.continuous import DECODERS, Clip, Minimax, NestedRelu
from tggan.model.engines.adversarial.time.encoding import TimeBudget, TimeScale


def random(temperature=None, relaxation="softmax"):
    torch.manual_seed(0)
    return RandomSource(torch.Generator().manual_seed(0), temperature, relaxation)


@pytest.mark.parametrize("temperature", [None, 0.5, 5.0])
def test_a_pick_follows_the_softmax_at_any_temperature(temperature):
    logits = torch.tensor([0.1, 0.0, 0.3, 0.6]).log().expand(20_000, 4)
    hot = random(temperature).pick(logits).one_hot(4)
    assert set(hot.unique().tolist()) == {0, 1}
    assert hot.mean(0).tolist() == pytest.approx([0.1, 0, 0.3, 0.6], abs=0.01)


@pytest.mark.parametrize("relaxation", ["softmax", "tanh"])
def test_a_hard_pick_passes_a_gradient_to_its_logit(relaxation):
    logits = torch.zeros(100, 3, requires_grad=True)
    random(1.0, relaxation).pick(logits).one_hot(3)[:, 1].sum().backward()
    assert logits.grad.sum(0).argmax() == 1


@pytest.mark.parametrize(("constraint", "slopes"), [(Clip, [0, 1, 1]), (NestedRelu, [0, 1, 0])])
def test_a_time_is_bounded_to_the_budget(constraint, slopes):
    value = torch.tensor([-1.0, 0.25, 2.0], requires_grad=True)
    bounded = constraint()(value, torch.tensor(0.5))
    bounded.sum().backward()
    assert bounded.tolist() == [0, 0.25, 0.5]
    assert value.grad.tolist() == slopes


def test_minimax_scales_a_training_batch_and_leaves_no_budget_at_zero():
    bounded = Minimax()(torch.tensor([-1.0, 0.0, 3.0]), torch.tensor(1.0))
    assert bounded.tolist() == pytest.approx([0, 0.25, 1], abs=1e-4)
    assert bounded.min() > 0


def test_minimax_ignores_the_rest_of_the_batch_once_trained():
    minimax, top = Minimax(), torch.tensor(1.0)
    for _ in range(400):
        minimax(torch.tensor([-1.0, 3.0]), top)
    minimax.eval()
    alone = minimax(torch.tensor([1.0]), top)
    assert minimax(torch.tensor([1.0, -50.0, 50.0]), top)[0] == alone
    assert alone.item() == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("name", DECODERS)
def test_a_decoder_draws_anew_for_each_walk_and_passes_gradients(name):
    dice, state = random(), torch.ones(200, 6, requires_grad=True)
    times = DECODERS[name](6, 8)(state, dice)
    times.sum().backward()
    assert len(times.unique()) > 150
    assert state.grad.isfinite().all()
    assert state.grad.abs().sum() > 0


@pytest.mark.parametrize("period", [60, 20])
def test_the_bins_draw_each_tick_as_often_as_their_likelihood_says(period):
    dice, clock = random(), TimeScale(60, period, 2, True)
    head = BinnedTime(4, 0, clock, BinLimits.of(scattered(ticks=60), clock))

    def given(count):
        return torch.ones(count, 4), TimeBudget(*torch.tensor([[11, 13, 3]]).expand(count, 3).T)

    possible = torch.arange(13, 56)  # two more edges must fit after it
    with torch.no_grad():
        stated = head.loss(*given(len(possible)), possible, dice).neg().exp().numpy()
        drawn = head.draw(*given(20_000), dice)[0].numpy()
    assert stated.sum() == pytest.approx(1, abs=1e-5)
    assert set(drawn) <= set(possible.tolist())
    assert np.bincount(drawn, minlength=56)[13:] / len(drawn) == pytest.approx(stated, abs=0.01)
