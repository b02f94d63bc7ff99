"""The Wasserstein critic (section 4.3.2), and walks in the form that it reads."""

from contextlib import nullcontext
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from tggan.model.engines.adversarial.chance import Chance, one_hot
from tggan.model.engines.adversarial.generator import Generator, Shape
from tggan.model.engines.adversarial.layers import INPUT, Briefing, Recurrent
from tggan.model.engines.adversarial.settings import Settings
from tggan.model.engines.adversarial.walker import Walker
from tggan.model.engines.adversarial.walks import Brief, Walks


@dataclass(frozen=True)
class Exhibit:
    """Walks as real numbers, so that two can be mixed. Padding is all zeros."""

    profile: Tensor  # (walks, 1 + moment_size) the start flag and the moment before
    nodes: Tensor  # (walks, length, 2, nodes) one-hot
    edges: Tensor  # (walks, length, moment_size + 2) the moment, a 1, and the end flag

    @property
    def parts(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.profile, self.nodes, self.edges

    def take(self, rows: slice) -> "Exhibit":
        return Exhibit(*(part[rows] for part in self.parts))


def show_real(walks: Walks, shape: Shape) -> Exhibit:
    moments = shape.clock.moments(walks.ticks)
    profile = torch.cat([walks.starts[:, None], moments[:, 0]], 1)
    nodes = one_hot(walks.nodes.unflatten(1, (-1, 2)), shape.nodes)
    return _exhibit(profile, nodes, moments[:, 1:], walks.ends.float())


def show_generated(generator: Generator, brief: Brief, chance: Chance) -> Exhibit:
    walker = Walker(generator, brief, chance)
    profile = torch.cat(walker.invent_profile(), 1)
    edges = [walker.extend() for _ in range(generator.settings.walk_length)]
    picks = [pick for edge in edges for pick in (edge.source, edge.target)]
    nodes = torch.stack([pick.one_hot(generator.shape.nodes) for pick in picks], 1)
    moments = torch.stack([edge.moment for edge in edges], 1)
    ends = torch.stack([edge.end.one_hot(2)[:, 1] for edge in edges], 1)
    return _exhibit(profile, nodes.unflatten(1, (-1, 2)), moments, ends)


def _exhibit(profile: Tensor, nodes: Tensor, moments: Tensor, ends: Tensor) -> Exhibit:
    ones = torch.ones_like(ends)
    alive = torch.cat([ones[:, :1], 1 - ends[:, :-1]], 1).cumprod(1)[..., None]
    edges = torch.cat([moments, torch.stack([ones, ends], -1)], -1)
    return Exhibit(profile, nodes * alive[..., None], edges * alive)


class Critic(nn.Module):
    """An LSTM reads the profile, then an edge at each step. Its last output gives the score."""

    def __init__(self, shape: Shape, settings: Settings) -> None:
        super().__init__()
        moment, embedding = shape.clock.moment_size, settings.critic_embedding
        self.briefing = Briefing(shape.context_sizes, settings.ending == "volume")
        self.node_in = nn.Embedding(shape.nodes, embedding)
        nn.init.normal_(self.node_in.weight, std=embedding**-0.5)
        self.profile_in = nn.Linear(1 + moment, INPUT)
        self.edge_in = nn.Linear(2 * embedding + moment + 2, INPUT)
        self.recurrent = Recurrent(settings.critic_layers)
        self.score = nn.Linear(settings.critic_layers[-1], 1)

    def forward(self, walks: Exhibit, brief: Brief) -> Tensor:
        """(walks,) higher for those that look real."""
        nodes = (walks.nodes @ self.node_in.weight).flatten(2)
        edges = self.edge_in(torch.cat([nodes, walks.edges], -1))
        inputs = torch.cat([self.profile_in(walks.profile)[:, None], edges], 1)
        ahead = torch.arange(inputs.shape[1], device=inputs.device)
        outputs, _ = self.recurrent(inputs + self.briefing(brief, ahead))
        scores: Tensor = self.score(outputs[:, -1])[:, 0]
        return scores

    def penalty(self, real: Exhibit, fake: Exhibit, brief: Brief, chance: Chance) -> Tensor:
        """Gulrajani et al. 2017: one point between each two walks, and one norm for each point."""
        share = chance.uniform(len(brief.size))
        between = [
            torch.lerp(one, other, share.view(-1, *[1] * (one.dim() - 1))).requires_grad_()
            for one, other in zip(real.parts, fake.parts, strict=True)
        ]
        # cuDNN's LSTM has no second derivative.
        with torch.backends.cudnn.flags(enabled=False) if share.is_cuda else nullcontext():
            scores = self(Exhibit(*between), brief)
        slopes = torch.autograd.grad(scores.sum(), between, create_graph=True)
        squares = torch.stack([slope.flatten(1).square().sum(1) for slope in slopes]).sum(0)
        return ((squares + 1e-12).sqrt() - 1).square().mean()
