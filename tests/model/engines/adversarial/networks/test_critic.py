from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.model.engines.adversarial.toys import CPU, scattered
from tggan.model.engines.adversarial.networks.critic import Critic, generated_input, real_input
from tggan.model.engines.adversarial.networks.generator import DataShape, Generator
from tggan.model.engines.adversarial.sampling import RandomSource
from tggan.model.engines.adversarial.settings import AdversarialSettings
from tggan.model.engines.adversarial.time.bins import BinLimits
from tggan.model.engines.adversarial.time.encoding import TimeScale
from tggan.model.engines.adversarial.walks import WalkSampler

SETTINGS = replace(AdversarialSettings(), ending="flag", walk_length=4)
CLOCK = TimeScale(100, 100, 0, True)
SHAPE = DataShape(5, True, [], CLOCK, BinLimits.of(scattered(), CLOCK), 12)


@pytest.fixture
def walks():
    torch.manual_seed(0)
    return WalkSampler(scattered(), 100, SETTINGS, CPU).draw(64, np.random.default_rng(0))


@pytest.mark.parametrize("layers", [[40], [8, 4]])
def test_the_penalty_takes_one_norm_for_each_walk_at_one_point_between_the_two(walks, layers):
    critic, condition = Critic(SHAPE, replace(SETTINGS, critic_layers=layers)), walks.condition
    real = real_input(walks, CLOCK)
    with torch.no_grad():
        fake = generated_input(
            Generator(SHAPE, SETTINGS), condition, RandomSource(torch.Generator())
        )
    distance, penalty = critic.distance_and_penalty(
        real, fake, condition, RandomSource(torch.Generator().manual_seed(1))
    )

    def one_hot(side):
        rest = critic.embed(side)[..., -4:].detach()
        nodes = side.nodes.one_hot(5).unflatten(1, (-1, 2)) * rest[..., -2, None, None]
        return side.profile, nodes, rest

    share = torch.rand(64, generator=torch.Generator().manual_seed(1))
    profile, nodes, rest = between = [
        one.lerp(other, share.view(-1, *[1] * (one.dim() - 1))).requires_grad_()
        for one, other in zip(one_hot(real), one_hot(fake), strict=True)
    ]
    edges = torch.cat([(nodes @ critic.node_in.weight).flatten(2), rest], -1)
    scores = critic.score(profile, edges, critic.briefing(condition))
    slopes = torch.autograd.grad(scores.sum(), between, create_graph=True)
    expected = (torch.cat([each.flatten(1) for each in slopes], 1).norm(dim=1) - 1).square().mean()

    def with_gradients(loss):
        weights = list(critic.parameters())
        return loss, *torch.autograd.grad(loss, weights, materialize_grads=True)

    torch.testing.assert_close(distance, (critic(real, condition) - critic(fake, condition)).mean())
    torch.testing.assert_close(with_gradients(penalty), with_gradients(expected))


def test_the_critics_gradient_reaches_every_weight_of_the_generator(walks):
    generator = Generator(SHAPE, SETTINGS)
    fake = generated_input(
        generator, walks.condition, RandomSource(torch.Generator().manual_seed(0), 1.0)
    )
    Critic(SHAPE, SETTINGS)(fake, walks.condition).sum().backward()
    assert [name for name, w in generator.named_parameters() if not w.grad.any()] == []


def test_real_and_generated_walks_have_the_same_form(walks):
    random = RandomSource(torch.Generator().manual_seed(0), 1.0)
    fake = generated_input(Generator(SHAPE, SETTINGS), walks.condition, random)
    for side in (real_input(walks, CLOCK), fake):
        edges = Critic(SHAPE, SETTINGS).embed(side)
        start, budget = side.profile[:, 0], side.profile[:, 1]
        alive, end = edges[..., -2], edges[..., -1]
        assert set(start.tolist()) == {0, 1}
        assert (budget[start == 1] == 1).all()
        assert (torch.cat([budget[:, None], edges[..., -4]], 1).diff() <= 0).all()
        assert torch.equal(alive[:, 1:], alive[:, :-1] - end[:, :-1])
        assert torch.equal(edges.any(-1), alive == 1)
        assert alive.sum(1).min() == 1
