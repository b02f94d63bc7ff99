"""The Wasserstein critic (section 4.3.2), and the form of the walks that it scores."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from tggan.model.engines.adversarial.networks.generator import DataShape, Generator
from tggan.model.engines.adversarial.networks.layers import (
    INPUT,
    ConditionEncoder,
    LstmStack,
    embedding,
)
from tggan.model.engines.adversarial.networks.rollout import Rollout
from tggan.model.engines.adversarial.sampling import Choice, RandomSource
from tggan.model.engines.adversarial.settings import AdversarialSettings
from tggan.model.engines.adversarial.time.encoding import TimeScale
from tggan.model.engines.adversarial.walks import Condition, TruncatedWalks


@dataclass(frozen=True)
class CriticInput:
    """Real or generated walks."""

    profile: Tensor  # (walks, 1 + moment_size) the start flag and the moment before
    nodes: Choice  # (walks, 2 * length)
    moments: Tensor  # (walks, length, moment_size)
    ends: Tensor  # (walks, length) the end flag; what follows the first is padding

    def take(self, rows: slice) -> "CriticInput":
        """Some of the walks, with the nodes detached."""
        nodes = Choice(self.nodes.index[rows])
        return CriticInput(self.profile[rows], nodes, self.moments[rows], self.ends[rows])


def real_input(walks: TruncatedWalks, clock: TimeScale) -> CriticInput:
    moments = clock.moments(walks.ticks)
    profile = torch.cat([walks.condition.starts[:, None], moments[:, 0]], 1)
    return CriticInput(profile, Choice(walks.nodes), moments[:, 1:], walks.ends.float())


def generated_input(
    generator: Generator, condition: Condition, random: RandomSource
) -> CriticInput:
    rollout = Rollout(generator, condition, random)
    profile = torch.cat(rollout.draw_profile(), 1)
    edges = [rollout.extend() for _ in range(generator.settings.walk_length)]
    nodes = Choice.stack([pick for edge in edges for pick in (edge.source, edge.target)])
    moments = torch.stack([edge.moment for edge in edges], 1)
    return CriticInput(
        profile, nodes, moments, Choice.stack([e.end for e in edges]).one_hot(2)[..., 1]
    )


class Critic(nn.Module):
    """An LSTM reads the profile, then an edge at each step. Its last output gives the score."""

    def __init__(self, shape: DataShape, settings: AdversarialSettings) -> None:
        super().__init__()
        moment, width = shape.clock.moment_size, settings.critic_embedding
        counts = settings.ending == "volume"
        self.briefing = ConditionEncoder(shape.context_sizes, counts, settings.walk_length)
        self.node_in = embedding(shape.nodes, width, width**-0.5)
        self.profile_in = nn.Linear(1 + moment, INPUT)
        self.edge_in = nn.Linear(2 * width + moment + 2, INPUT)
        self.recurrent = LstmStack(settings.critic_layers)
        self.out = nn.Linear(settings.critic_layers[-1], 1)

    def forward(self, walks: CriticInput, condition: Condition) -> Tensor:
        """(walks,) higher for those that look real."""
        return self.score(walks.profile, self.embed(walks), self.briefing(condition))

    def distance_and_penalty(
        self, real: CriticInput, fake: CriticInput, condition: Condition, random: RandomSource
    ) -> tuple[Tensor, Tensor]:
        """The Wasserstein distance, and the gradient penalty of Gulrajani et al. 2017."""
        conditioning, share = self.briefing(condition), random.uniform(len(condition.size), 1)
        profiles, edges = (real.profile, fake.profile), (self.embed(real), self.embed(fake))
        scores = self.score(
            torch.cat(profiles), torch.cat(edges), torch.cat([conditioning, conditioning])
        )
        of_real, of_fake = scores.view(2, -1).mean(1)
        between = torch.lerp(*profiles, share), torch.lerp(*edges, share[..., None])
        return of_real - of_fake, (self._gradient_norm(*between, conditioning) - 1).square().mean()

    def embed(self, walks: CriticInput) -> Tensor:
        """(walks, length, _): each edge's two nodes, moment, a 1 and end flag. Padding is zeros."""
        ones = torch.ones_like(walks.ends)
        alive = torch.cat([ones[:, :1], 1 - walks.ends[:, :-1]], 1).cumprod(1)
        nodes = walks.nodes.look_up(self.node_in.weight).unflatten(1, (-1, 2)).flatten(2)
        flags = torch.stack([ones, walks.ends], -1)
        return torch.cat([nodes, walks.moments, flags], -1) * alive[..., None]

    def score(
        self,
        profile: Tensor,
        edges: Tensor,
        conditioning: Tensor,
        twice_differentiable: bool = False,
    ) -> Tensor:
        inputs = (
            torch.cat([self.profile_in(profile)[:, None], self.edge_in(edges)], 1) + conditioning
        )
        memory = self.recurrent.blank(inputs)
        if twice_differentiable:
            for step in inputs.unbind(1):
                memory = self.recurrent.step(step, memory, twice_differentiable)
        else:
            _, memory = self.recurrent(inputs, memory)
        scores: Tensor = self.out(memory[-1][0])[:, 0]
        return scores

    def _gradient_norm(self, profile: Tensor, edges: Tensor, conditioning: Tensor) -> Tensor:
        """(walks,) the norm of each score's gradient, with respect to a walk of one-hot nodes."""
        point = profile.requires_grad_(), edges
        scores = self.score(*point, conditioning, twice_differentiable=True)
        by_profile, by_edges = torch.autograd.grad(scores.sum(), point, create_graph=True)
        table = self.node_in.weight
        by_nodes, by_rest = by_edges.tensor_split([2 * table.shape[1]], -1)
        # A one-hot node's gradient is g @ table.T, whose square needs no row for each node.
        by_nodes = by_nodes.reshape(-1, table.shape[1])
        of_nodes = torch.linalg.multi_dot([by_nodes, table.T, table]) * by_nodes
        squares: Tensor = of_nodes.view(len(edges), -1).sum(1).clamp(min=0)
        return (squares + by_profile.square().sum(1) + by_rest.square().sum((1, 2)) + 1e-12).sqrt()
