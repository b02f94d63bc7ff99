"""The paper's temporally valid activations (section 4.2.2). Each bounds a value to [0, top]."""

import torch
from torch import Tensor, nn


class Clip(nn.Module):
    """A value out of range still gets those gradients that draw it back."""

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
