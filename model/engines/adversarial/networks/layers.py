"""Layers shared by the generator and the critic."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from tggan.model.engines.adversarial.walks import Condition

INPUT = 32  # the width of every LSTM input
CONTEXT_GAIN = 4.0  # without it, the other inputs hide the context for hundreds of steps
FEW_WALKS = 128  # up to this many, stepping a cell is faster than torch's LSTM kernel
LstmState = list[tuple[Tensor, Tensor]]  # each layer's output and cell, both (walks, width)


class LstmStack(nn.Module):
    """LSTM layers of different widths."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.widths = widths
        self._layers = [nn.LSTM(*size, batch_first=True) for size in pairwise([INPUT, *widths])]
        self.layers = nn.ModuleList(self._layers)

    def blank(self, like: Tensor) -> LstmState:
        return [(zeros := like.new_zeros(len(like), width), zeros) for width in self.widths]

    def forward(self, inputs: Tensor, memory: LstmState) -> tuple[Tensor, LstmState]:
        """inputs: (walks, steps, INPUT)."""
        after = []
        for layer, (output, cell) in zip(self._layers, memory, strict=True):
            inputs, (output, cell) = layer(inputs, (output[None], cell[None]))
            after.append((output[0], cell[0]))
        return inputs, after

    def step(
        self, inputs: Tensor, memory: LstmState, twice_differentiable: bool = False
    ) -> LstmState:
        """inputs: (walks, INPUT). cuDNN's kernel has no second derivative; a cell has one."""
        if len(inputs) > FEW_WALKS and not twice_differentiable:
            return self.forward(inputs[:, None], memory)[1]
        after = []
        for layer, state in zip(self._layers, memory, strict=True):
            inputs, cell = torch.lstm_cell(inputs, state, *layer.all_weights[0])
            after.append((inputs, cell))
        return after


class ConditionEncoder(nn.Module):
    """Encodes a sample's context and, if `counts`, how far through the sample a walk is."""

    def __init__(self, context_sizes: list[int], counts: bool, walk_length: int) -> None:
        super().__init__()
        self.steps = 1 + walk_length
        self.context = nn.ModuleList(embedding(size, INPUT, 0.1) for size in context_sizes)
        self.counts = nn.Linear(5, INPUT) if counts else None

    def forward(self, condition: Condition) -> Tensor:
        """(walks, 1 + walk_length, INPUT): the conditioning at the start and after each edge."""
        device = condition.size.device
        conditioning = torch.zeros(len(condition.size), 1, INPUT, device=device)
        for column, table in enumerate(self.context):
            conditioning = conditioning + CONTEXT_GAIN * table(condition.context[:, column, None])
        if self.counts is None:
            return conditioning.expand(-1, self.steps, -1)
        place = (condition.place[:, None] + torch.arange(self.steps, device=device)).float()
        size = condition.size[:, None].float()
        left = (size - place).clamp(min=1)
        counts = [left.log() / 2, 1 / left, place.log1p() / 2, 1 / (1 + place), place / size]
        encoded: Tensor = self.counts(torch.stack(counts, -1))
        return encoded.add_(conditioning)


def embedding(count: int, width: int, spread: float) -> nn.Embedding:
    table = nn.Embedding(count, width)
    nn.init.normal_(table.weight, std=spread)
    return table


def projection(width: int, hidden: int, outputs: int) -> nn.Module:
    """A decoder's dense layers: one, or two with `hidden` units between them."""
    if not hidden:
        return nn.Linear(width, outputs)
    return nn.Sequential(nn.Linear(width, hidden), nn.Tanh(), nn.Linear(hidden, outputs))
