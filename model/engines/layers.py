"""Small pieces of networks. Narrow tensors keep the batch last, where torch is quick with them."""

import torch
from torch import Tensor, nn

NEVER = -1e4  # a logit that is never drawn, and still leaves gradients finite


def batch_size(device: torch.device) -> int:
    """How many edges to draw at once. On a CPU, as many as its cache holds."""
    return 4096 if device.type == "cpu" else 1 << 20


class Scores(nn.Linear):
    """A linear layer from (batch, width) to (outputs, batch)."""

    def forward(self, input: Tensor) -> Tensor:
        return torch.addmm(self.bias[:, None], self.weight, input.T)


def embedding(count: int, width: int, spread: float = 0.1) -> nn.Embedding:
    """It starts small, so that a rare value adds little but what it has learned."""
    table = nn.Embedding(count, width)
    nn.init.normal_(table.weight, std=spread)
    return table


class ContextEmbedding(nn.Module):
    """The sum of one vector for each column of a sample's context."""

    def __init__(self, sizes: list[int], width: int) -> None:
        super().__init__()
        self.tables = nn.ModuleList(embedding(size, width) for size in sizes)

    def forward(self, state: Tensor, context: Tensor) -> Tensor:
        """Add to state (batch, width) the vectors of context (batch, columns)."""
        for column, table in enumerate(self.tables):
            state = state + table(context[:, column])
        return state


def waves(share: Tensor, cycles: Tensor) -> Tensor:
    """(2 * len(cycles), batch): sines and cosines of a share of a period."""
    angle = 2 * torch.pi * cycles[:, None] * share
    return torch.cat([angle.sin(), angle.cos()])


def stack(*features: Tensor) -> Tensor:
    """Numbers and flags of one shape as floats, along a new first dimension."""
    stacked = features[0].new_empty((len(features), *features[0].shape), dtype=torch.float32)
    for row, feature in zip(stacked, features, strict=True):
        row.copy_(feature)
    return stacked


def pick(rows: Tensor, choice: Tensor) -> Tensor:
    """rows: (choices, batch). Each column's entry at its own choice."""
    return rows.gather(0, choice[None])[0]


def uniform(like: Tensor, rng: torch.Generator) -> Tensor:
    """(batch,) numbers from 0 to 1, one in each equal part, in random order.

    Each walk's draws stay independent, and totals over the batch come out with less noise.
    """
    count, device = len(like), like.device
    within = torch.rand(count, generator=rng, device=device, dtype=torch.float64)
    return within.add_(torch.randperm(count, generator=rng, device=device)).div_(count)


def draw(logits: Tensor, rng: torch.Generator) -> Tensor:
    """logits: (choices, batch). One choice for each column."""
    until = logits.softmax(0).cumsum(0)
    point = uniform(logits[0], rng).float() * (1 - 1e-6) * until[-1]
    return (until <= point).sum(0)
