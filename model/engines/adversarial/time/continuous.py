"""The paper's continuous time decoders (equations 3 and 4) and constraints (section 4.2.2).

A decoder draws one unbounded number for each state. A constraint bounds it to [0, top], and
`ContinuousTime` rounds the result to a tick.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tggan.model.engines.adversarial.networks.layers import projection
from tggan.model.engines.adversarial.sampling import RandomSource
from tggan.model.engines.adversarial.settings import AdversarialSettings
from tggan.model.engines.adversarial.time.encoding import TimeBudget, TimeScale

LEAST_SHAPE = 0.05  # below it, the gradient of a Gamma draw overflows


SCORE_WEIGHT = 10.0  # brings a score on [0, 1] to the size of a node's log likelihood


class Parametric(nn.Module):
    """A distribution with two parameters, drawn by reparameterisation."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.statistics = projection(width, hidden, 2)


class Gaussian(Parametric):
    def forward(self, state: Tensor, random: RandomSource) -> Tensor:
        mean, spread = self.statistics(state).unbind(-1)
        time: Tensor = 0.5 + mean + F.softplus(spread - 2) * random.normal(len(state))
        return time


class Gamma(Parametric):
    def forward(self, state: Tensor, random: RandomSource) -> Tensor:
        mean, shape = F.softplus(self.statistics(state)).unbind(-1)
        shape = LEAST_SHAPE + 8 * shape
        return mean * random.gamma(shape) / shape


class Beta(Parametric):
    def forward(self, state: Tensor, random: RandomSource) -> Tensor:
        draws = random.gamma(LEAST_SHAPE + 4 * F.softplus(self.statistics(state)))
        return draws[:, 0] / draws.sum(-1)


class DeepSampler(nn.Module):
    """Deconvolves the state into a matrix, and decodes the mean of a few random rows."""

    CHANNELS, SEED_ROWS, DRAWN_ROWS = 8, 8, 4

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.matrix = nn.Sequential(
            projection(width, hidden, self.CHANNELS * self.SEED_ROWS),
            nn.Unflatten(-1, (self.CHANNELS, self.SEED_ROWS)),
            nn.ConvTranspose1d(self.CHANNELS, self.CHANNELS, 4, stride=2, padding=1),
            nn.Tanh(),
            nn.ConvTranspose1d(self.CHANNELS, self.CHANNELS, 4, stride=2, padding=1),
        )
        self.out = nn.Linear(self.CHANNELS, 1)

    def forward(self, state: Tensor, random: RandomSource) -> Tensor:
        matrix = self.matrix(state)  # (edges, channels, rows)
        rows = (random.uniform(len(state), 1, self.DRAWN_ROWS) * matrix.shape[2]).long()
        time: Tensor = 0.5 + self.out(torch.take_along_dim(matrix, rows, 2).mean(2))[:, 0]
        return time


DECODERS = {"gaussian": Gaussian, "gamma": Gamma, "beta": Beta, "deep": DeepSampler}


class Clip(nn.Module):
    """Clips, but passes those gradients that move a value back into range."""

    def forward(self, value: Tensor, top: Tensor) -> Tensor:
        bounded, slope = torch.minimum(value.clamp(min=0), top).detach(), value - value.detach()
        if slope.requires_grad:
            excess = value.detach() - bounded
            slope.register_hook(lambda gradient: gradient * (gradient * excess >= 0))
        return bounded + slope


class NestedRelu(nn.Module):
    def forward(self, value: Tensor, top: Tensor) -> Tensor:
        return value.relu() - (value - top).relu()


class Minimax(Clip):
    """Shifts and scales a batch into (0, 1], then clips each value to its own top.

    Outside training it uses the running extremes, as batch normalisation does, so that a walk's
    times never depend on the rest of its batch.
    """

    EPSILON, MOMENTUM = 1e-4, 0.02
    extremes: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("extremes", torch.tensor([self.EPSILON, 1.0]))

    def forward(self, value: Tensor, top: Tensor) -> Tensor:
        extremes = self.extremes
        if self.training:
            extremes = torch.stack([value.min(), value.max()])
            self.extremes.lerp_(extremes.detach(), self.MOMENTUM)
        shift = (self.EPSILON - extremes[0]).clamp(min=0)
        return super().forward((value + shift) / (extremes[1] + shift).clamp(min=1), top)


CONSTRAINTS = {"clip": Clip, "relu": NestedRelu, "minimax": Minimax}


class ContinuousTime(nn.Module):
    """The bounded value is the remaining budget or, on a fine scale, 1 - log gap / log budget.

    Either way its top is the earliest tick, and 0 spends the whole budget: that gives the tick
    just past the window, at which assembly ends the sample.
    """

    def __init__(self, width: int, clock: TimeScale, settings: AdversarialSettings) -> None:
        super().__init__()
        self.clock = clock
        self.decoder = DECODERS[settings.time_decoder](width, settings.time_projection)
        self.constraint = CONSTRAINTS[settings.time_constraint]()

    def loss(self, state: Tensor, budget: TimeBudget, tick: Tensor, random: RandomSource) -> Tensor:
        """(edges,) the ranked probability score, which needs two draws and no density."""
        free, wait = self._free(budget), (tick - budget.earliest).clamp(min=0)
        if self.clock.fine:
            real = 1 - wait.log1p() / free.log1p()
        else:
            real = (free - wait) / self.clock.ticks
        one, other = self._value(state, free, random), self._value(state, free, random)
        return SCORE_WEIGHT * ((one - real).abs() + (other - real).abs() - (one - other).abs()) / 2

    def draw(
        self, state: Tensor, budget: TimeBudget, random: RandomSource
    ) -> tuple[Tensor, Tensor]:
        """Each edge's tick and moment."""
        free = self._free(budget)
        value = self._value(state, free, random)
        if self.clock.fine:
            wait = ((1 - value) * free.log1p()).expm1()
        else:
            wait = (free / self.clock.ticks - value) * self.clock.ticks
        # Stochastic rounding: rounding to the nearest tick would turn all small waits into 0.
        whole = (wait.detach().nan_to_num() + random.uniform(len(wait))).clamp(min=0).long()
        tick = budget.earliest + torch.where(value > 0, whole, free)
        return tick, self.clock.moment(budget.before, tick - budget.before + (wait - wait.detach()))

    def _free(self, budget: TimeBudget) -> Tensor:
        return (self.clock.ticks - budget.earliest).clamp(min=1)

    def _value(self, state: Tensor, free: Tensor, random: RandomSource) -> Tensor:
        top = free / (free if self.clock.fine else self.clock.ticks)
        value: Tensor = self.constraint(self.decoder(state, random), top)
        return value
