"""The paper's time decoders (equations 3 and 4). Each draws one unbounded number for each state."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tggan.model.engines.adversarial.chance import Chance
from tggan.model.engines.adversarial.layers import projection

LEAST_SHAPE = 0.05  # below it, the gradient of a Gamma draw overflows


class Parametric(nn.Module):
    """A distribution with two parameters, drawn by reparameterisation."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.statistics = projection(width, hidden, 2)


class Gaussian(Parametric):
    def forward(self, state: Tensor, chance: Chance) -> Tensor:
        mean, spread = self.statistics(state).unbind(-1)
        time: Tensor = 0.5 + mean + F.softplus(spread - 2) * chance.normal(len(state))
        return time


class Gamma(Parametric):
    def forward(self, state: Tensor, chance: Chance) -> Tensor:
        mean, shape = F.softplus(self.statistics(state)).unbind(-1)
        shape = LEAST_SHAPE + 8 * shape
        return mean * chance.gamma(shape) / shape


class Beta(Parametric):
    def forward(self, state: Tensor, chance: Chance) -> Tensor:
        draws = chance.gamma(LEAST_SHAPE + 4 * F.softplus(self.statistics(state)))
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

    def forward(self, state: Tensor, chance: Chance) -> Tensor:
        matrix = self.matrix(state)  # (edges, channels, rows)
        rows = (chance.uniform(len(state), 1, self.DRAWN_ROWS) * matrix.shape[2]).long()
        time: Tensor = 0.5 + self.out(torch.take_along_dim(matrix, rows, 2).mean(2))[:, 0]
        return time


DECODERS = {"gaussian": Gaussian, "gamma": Gamma, "beta": Beta, "deep": DeepSampler}
