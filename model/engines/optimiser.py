"""SOAP (Vyas et al. 2024): AdamW along the principal axes of each weight matrix's gradients.

A step of these small networks costs mostly torch's overhead, and this needs a third as many.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tggan.model.engines.run import Tensors

NEW_MEAN, NEW_SQUARE, NEW_COVARIANCE = 0.25, 0.05, 0.05  # the weight of a step in each average
LONGEST_GRADIENT = 5
MOST_TURNED = 160  # rows or columns; a longer side of a matrix keeps its axes
TURNS_EVERY, SETTLED = 8, 128


class _Side(NamedTuple):
    """One matrix's views of the optimiser's vectors, with the side that is turned first."""

    gradient: Tensor
    turned: Tensor
    mean: Tensor
    square: Tensor
    covariance: Tensor
    axes: Tensor


class Soap:
    """It makes all weights views of one vector, so that most of an update is one operation."""

    def __init__(self, network: nn.Module, decay: Callable[[str, Tensor], float]) -> None:
        self._parameters = list(network.parameters())
        self.weights = nn.utils.parameters_to_vector(self._parameters).detach()
        nn.utils.vector_to_parameters(self.weights, self._parameters)
        named = network.named_parameters()
        self._decay = torch.cat([w.new_full((w.numel(),), decay(name, w)) for name, w in named])
        self._vectors = self.weights.new_zeros(4, len(self.weights))
        parts = self._vectors.split([each.numel() for each in self._parameters], dim=1)
        matrices = [
            part.unflatten(1, each.shape)
            for part, each in zip(parts, self._parameters, strict=True)
            if each.dim() == 2 and min(each.shape) > 1
        ]
        views = [side for each in matrices for side in (each, each.mT)]
        views = [each for each in views if each.shape[1] <= MOST_TURNED]
        sizes = [each.shape[1] for each in views]
        eyes = [torch.eye(size, device=self.weights.device).flatten() for size in sizes]
        self._squares = torch.stack([0 * torch.cat(eyes), torch.cat(eyes)])
        squares = self._squares.split([size**2 for size in sizes], dim=1)
        self._sides = [
            _Side(*view, *square.unflatten(1, (size, size)))
            for view, square, size in zip(views, squares, sizes, strict=True)
        ]

    def state(self) -> Tensors:
        return {"weights": self.weights, "moments": self._vectors[2:], "axes": self._squares}

    def step(self, loss: Tensor, number: int, rate: float) -> None:
        """Steps are numbered from 1."""
        gradient, turned, mean, square = self._vectors
        parts = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        torch.cat([part.flatten() for part in parts], out=gradient)
        gradient /= (gradient.norm() / LONGEST_GRADIENT).clamp(min=1)
        turned.copy_(gradient)
        turns = number <= 2 or number % (TURNS_EVERY * (1 + number // SETTLED)) == 0
        for side in self._sides:
            side.covariance.addmm_(side.gradient, side.gradient.T, beta=1 - NEW_COVARIANCE)
            if turns:
                _turn(side)
            side.turned.copy_(side.axes.T @ side.turned)
        mean.lerp_(turned, NEW_MEAN)
        square.lerp_(turned.square(), NEW_SQUARE)
        spread = (square / (1 - (1 - NEW_SQUARE) ** number)).sqrt_().add_(1e-6)
        torch.div(mean, spread, out=turned)
        for side in self._sides:
            side.turned.copy_(side.axes @ side.turned)
        self.weights.addcmul_(self.weights, self._decay, value=-rate)
        self.weights.add_(turned, alpha=-rate / (1 - (1 - NEW_MEAN) ** number))


def _turn(side: _Side) -> None:
    """One round of orthogonal iteration, which unlike `eigh` never waits for a GPU."""
    stretched = side.covariance @ side.axes
    order = (stretched * side.axes).sum(0).argsort(descending=True)
    axes = torch.linalg.qr(torch.add(stretched, side.axes, alpha=1e-10)[:, order]).Q
    change = axes.T @ side.axes
    side.mean.copy_(change @ side.mean)
    side.square.copy_(change.square() @ side.square)
    side.axes.copy_(axes)
