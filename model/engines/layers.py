"""Layers and tensor helpers. The batch is the last dimension, which is faster for narrow layers."""

import torch
from torch import Tensor, nn

NEVER = -1e4  # a logit that is never drawn, and still leaves gradients finite
TINY = 1e-30  # stands for 0 under a logarithm


def batch_size(device: torch.device) -> int:
    """How many edges to draw at once. On a CPU, as many as its cache holds."""
    # Not a power of two, at which the rows of a tensor would evict one another from the cache.
    return 6000 if device.type == "cpu" else 1 << 20


class Layer(nn.Module):
    """A linear layer from (inputs, batch) to (outputs, batch)."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter((2 * torch.rand(outputs, inputs) - 1) / inputs**0.5)
        self.bias = nn.Parameter((2 * torch.rand(outputs, 1) - 1) / inputs**0.5)

    def forward(self, state: Tensor, *more: Tensor) -> Tensor:
        """The inputs may come in several parts."""
        return torch.addmm(self.bias, self.weight, torch.cat([state, *more]) if more else state)


class Embedding(nn.Module):
    """An embedding table, initialised small so that rare codes add little noise."""

    def __init__(self, count: int, width: int, spread: float = 0.1) -> None:
        super().__init__()
        self.weight = nn.Parameter(spread * torch.randn(width, count))

    def forward(self, codes: Tensor) -> Tensor:
        return columns(self.weight, codes)


class ContextEmbedding(nn.Module):
    """One vector for each column of a sample's context."""

    def __init__(self, sizes: list[int], width: int) -> None:
        super().__init__()
        self.tables = nn.ModuleList(Embedding(size, width) for size in sizes)

    def forward(self, state: Tensor, context: Tensor) -> Tensor:
        """Add to state (width, batch) the vectors of context (columns, batch)."""
        for table, codes in zip(self.tables, context, strict=True):
            state += table(codes)
        return state


def columns(table: Tensor, codes: Tensor | slice) -> Tensor:
    """`table[..., codes]` for a table of one or two dimensions, in a third of its time."""
    if isinstance(codes, slice):
        return table[..., codes]
    if codes.dim() > 1:
        return columns(table, codes.flatten()).view(*table.shape[:-1], *codes.shape)
    if table.dim() == 1:
        return table.index_select(0, codes)
    return table.gather(1, codes.expand(table.shape[0], -1))


def pick(rows: Tensor, choice: Tensor, column: Tensor | None = None) -> Tensor:
    """rows: (choices, columns). The entry at each choice, in its own column or the one given."""
    return rows.gather(0, choice[None])[0] if column is None else rows[choice, column]


def equal(one: Tensor, other: Tensor | float) -> Tensor:
    """As 1 or 0. torch compares floats into floats several times faster than into booleans."""
    return torch.eq(one, other, out=one.new_empty(0, dtype=torch.float32))


def at_most(one: Tensor, other: Tensor | float) -> Tensor:
    """As 1 or 0, like `equal`."""
    return torch.le(one, other, out=one.new_empty(0, dtype=torch.float32))


def stack(*features: Tensor) -> Tensor:
    """Numbers and flags of one shape as floats, along a new first dimension."""
    return torch.stack(features).float()


class Waves:
    """Fourier features: a sine and a cosine for each number of cycles in the period."""

    def __init__(self, cycles: tuple[int, ...], period: float, device: torch.device) -> None:
        self._speed = torch.tensor(2 * cycles, device=device)[:, None] * (2 * torch.pi / period)
        self._phase = torch.zeros_like(self._speed)
        self._phase[len(cycles) :] = torch.pi / 2

    def __call__(self, time: Tensor) -> Tensor:
        """(2 * len(cycles), batch)."""
        return torch.addcmul(self._phase, self._speed, time).sin_().float()
