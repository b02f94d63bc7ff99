"""Small pieces of networks. Narrow tensors keep the batch last, where torch is quick with them."""

import torch
from torch import Tensor, nn

NEVER = -1e4  # a logit that is never drawn, and still leaves gradients finite
TINY = 1e-30  # stands for 0 under a logarithm


def batch_size(device: torch.device) -> int:
    """How many edges to draw at once. On a CPU, as many as its cache holds."""
    # Not a power of two, at which the rows of a tensor would evict one another from the cache.
    return 4000 if device.type == "cpu" else 1 << 20


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks, rather than fault in fresh pages for every tensor.

    It raises its thresholds to the size of the largest block freed so far, up to 32 MiB.
    """
    torch.empty(31 << 20, dtype=torch.uint8)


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
    return torch.cat([angle, angle + torch.pi / 2]).sin_()


def stack(*features: Tensor) -> Tensor:
    """Numbers and flags of one shape as floats, along a new first dimension."""
    stacked = features[0].new_empty((len(features), *features[0].shape), dtype=torch.float32)
    for row, feature in zip(stacked, features, strict=True):
        row.copy_(feature)
    return stacked


def pick(rows: Tensor, choice: Tensor) -> Tensor:
    """rows: (batch, choices). Each row's entry at its own choice."""
    return rows.gather(1, choice[:, None])[:, 0]


def uniform(like: Tensor, rng: torch.Generator) -> Tensor:
    """(batch,) numbers from 0 to 1, one in each equal part, in random order.

    Each walk's draws stay independent, and totals over the batch come out with less noise.
    """
    count, device = len(like), like.device
    within = torch.rand(count, generator=rng, device=device, dtype=torch.float64)
    return within.add_(torch.randperm(count, generator=rng, device=device)).div_(count)


def draw(weights: Tensor, rng: torch.Generator) -> Tensor:
    """weights: (batch, choices), in proportion to their chances. One choice for each row."""
    return draw_at(weights, uniform(weights, rng))


def draw_at(weights: Tensor, share: Tensor) -> Tensor:
    """The choice that lies this share (batch,) of the way through each row's weights."""
    until = weights.cumsum(1)
    point = (share.float() * (1 - 1e-6))[:, None] * until[:, -1:]
    return torch.searchsorted(until, point, right=True)[:, 0].clamp_(max=weights.shape[1] - 1)
