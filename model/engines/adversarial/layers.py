"""Parts that the generator and the critic both have."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from tggan.model.engines.adversarial.walks import Brief
from tggan.model.engines.layers import ContextEmbedding

INPUT = 32  # the width of whatever an LSTM reads
CONTEXT_GAIN = 4.0  # without it, the other inputs hide the context for hundreds of steps
Memory = list[tuple[Tensor, Tensor]]  # each layer's output and cell, both (1, walks, width)


class Recurrent(nn.Module):
    """LSTM layers of different widths."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        sizes = pairwise([INPUT, *widths])
        self.layers = nn.ModuleList(nn.LSTM(*size, batch_first=True) for size in sizes)

    def forward(self, inputs: Tensor, memory: Memory | None = None) -> tuple[Tensor, Memory]:
        """inputs: (walks, steps, INPUT)."""
        after = []
        for depth, layer in enumerate(self.layers):
            inputs, state = layer(inputs, memory and memory[depth])
            after.append(state)
        return inputs, after


class Briefing(nn.Module):
    """Encodes a sample's context and, if `counts`, how far through the sample a walk is."""

    def __init__(self, context_sizes: list[int], counts: bool) -> None:
        super().__init__()
        self.context = ContextEmbedding(context_sizes, INPUT)
        self.counts = nn.Linear(5, INPUT) if counts else None

    def forward(self, brief: Brief, ahead: Tensor) -> Tensor:
        """To add to (walks, steps, INPUT). ahead: (steps,) the walk's edges made by each step."""
        zeros = torch.zeros(len(brief.size), INPUT, device=ahead.device)
        total: Tensor = CONTEXT_GAIN * self.context(zeros, brief.context)[:, None]
        if self.counts is None:
            return total
        place, size = (brief.place[:, None] + ahead).float(), brief.size[:, None]
        left = (size - place).clamp(min=1)
        counts = [left.log() / 2, 1 / left, place.log1p() / 2, 1 / (1 + place), place / size]
        encoded: Tensor = self.counts(torch.stack(counts, -1))
        return total + encoded


def projection(width: int, hidden: int, outputs: int) -> nn.Sequential:
    """A decoder's dense layers: one, or two with `hidden` units between them."""
    if not hidden:
        return nn.Sequential(nn.Linear(width, outputs))
    return nn.Sequential(nn.Linear(width, hidden), nn.Tanh(), nn.Linear(hidden, outputs))
