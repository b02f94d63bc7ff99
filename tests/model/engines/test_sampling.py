"""Random choices."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tggan.model.engines.layers import NEVER
from tggan.model.engines.sampling import draw, uniform

BATCH = 5000  # enough for the search in two stages, wherever there are many choices


@given(st.integers(1, 300), st.integers(0, 1000), st.sampled_from([10, BATCH]))
def test_each_choice_gets_its_share_in_order(choices, seed, batch):
    rng = torch.Generator().manual_seed(seed)
    logits = 3 * torch.randn(choices, 1, generator=rng) + seed
    weights = torch.rand(choices, 1, generator=rng) + 0.01
    share = uniform(torch.empty(batch), rng)
    drawn = draw(logits.expand(-1, batch), share, weights)
    wanted = (logits.softmax(0) * weights)[:, 0]
    assert (drawn.bincount(minlength=choices) - batch * wanted / wanted.sum()).abs().max() < 1.5
    assert (drawn[share.argsort()].diff() >= 0).all()


@pytest.mark.parametrize("choices", [2, 24, 25, 113, 256])
@pytest.mark.parametrize("share", [0, 0.5, 1 - 1e-9, 1])
def test_a_barred_choice_is_never_drawn(choices, share):
    rng = torch.Generator().manual_seed(0)
    barred = torch.rand(choices, BATCH, generator=rng) < 0.8
    barred[torch.randint(choices, (BATCH,), generator=rng), torch.arange(BATCH)] = False
    logits, shares = 8 * torch.randn(choices, BATCH, generator=rng), torch.full((BATCH,), share)
    for drawn in (draw(logits + NEVER * barred, shares), draw(logits / 2, shares, 1.0 * ~barred)):
        assert not barred[drawn, torch.arange(BATCH)].any()


def test_one_walk_s_draws_are_uniform_and_independent():
    rng = torch.Generator().manual_seed(0)
    pairs = torch.stack([uniform(torch.empty(3), rng)[0] for _ in range(8000)]).view(-1, 2)
    cells = (4 * pairs).long() @ torch.tensor([4, 1])
    assert (cells.bincount(minlength=16) - 250).abs().max() < 60


@pytest.mark.parametrize("choices", [5, 113])
def test_draws_that_share_a_column_are_as_if_each_had_a_copy(choices):
    rng = torch.Generator().manual_seed(0)
    logits, weights = torch.randn(2, choices, 7, generator=rng)
    column = torch.randint(7, (BATCH,), generator=rng)
    share, weights = uniform(column, rng), weights.clamp(min=0) + torch.eye(choices, 1)
    copied = draw(logits[:, column], share, weights[:, column])
    assert (draw(logits, share, weights, column) == copied).float().mean() > 0.999
