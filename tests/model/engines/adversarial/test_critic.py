from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.model.engines.adversarial.toys import CPU, scattered
from tggan.model.engines.adversarial.bins import Cuts
from tggan.model.engines.adversarial.chance import Chance
from tggan.model.engines.adversarial.clock import Clock
from tggan.model.engines.adversarial.critic import Critic, show_generated, show_real
from tggan.model.engines.adversarial.generator import Generator, Shape
from tggan.model.engines.adversarial.settings import Settings
from tggan.model.engines.adversarial.walks import WalkSampler

SETTINGS = replace(Settings(), ending="flag", walk_length=4)
CLOCK = Clock(100, 100, 0, True)
SHAPE = Shape(5, True, [], CLOCK, Cuts.of(scattered(), CLOCK), 12)


@pytest.fixture
def walks():
    torch.manual_seed(0)
    return WalkSampler(scattered(), 100, SETTINGS, CPU).draw(64, np.random.default_rng(0))


class Bowl(Critic):
    """Its gradient at a walk is the walk itself."""

    def forward(self, walks, brief):
        return sum(part.flatten(1).square().sum(1) for part in walks.parts) / 2


def test_the_penalty_takes_one_norm_for_each_walk_at_one_point_between_the_two(walks):
    real = show_real(walks, SHAPE)
    fake = show_generated(Generator(SHAPE, SETTINGS), walks.brief, Chance(torch.Generator()))
    one, other = (torch.cat([part.flatten(1) for part in side.parts], 1) for side in (real, fake))
    share = torch.rand(64, 1, generator=torch.Generator().manual_seed(1))
    expected = (((1 - share) * one + share * other).norm(dim=1) - 1).square().mean()
    chance = Chance(torch.Generator().manual_seed(1))
    penalty = Bowl(SHAPE, SETTINGS).penalty(real, fake, walks.brief, chance)
    assert penalty.item() == pytest.approx(expected.item(), rel=1e-5)


def test_the_critics_gradient_reaches_every_weight_of_the_generator(walks):
    generator = Generator(SHAPE, SETTINGS)
    fake = show_generated(generator, walks.brief, Chance(torch.Generator().manual_seed(0), 1.0))
    Critic(SHAPE, SETTINGS)(fake, walks.brief).sum().backward()
    assert [name for name, w in generator.named_parameters() if not w.grad.any()] == []


def test_real_and_generated_walks_have_the_same_form(walks):
    chance = Chance(torch.Generator().manual_seed(0), 1.0)
    fake = show_generated(Generator(SHAPE, SETTINGS), walks.brief, chance)
    for side in (show_real(walks, SHAPE), fake):
        start, budget = side.profile[:, 0], side.profile[:, 1]
        alive, end = side.edges[..., -2], side.edges[..., -1]
        assert set(start.tolist()) == {0, 1}
        assert (budget[start == 1] == 1).all()
        assert (torch.cat([budget[:, None], side.edges[..., 0]], 1).diff() <= 0).all()
        assert torch.equal(alive[:, 1:], alive[:, :-1] - end[:, :-1])
        assert torch.equal(side.nodes.sum((2, 3)), 2 * alive)
        assert alive.sum(1).min() == 1
