"""Layers with a row of weights for each node, of which a step reads and changes only a few."""

from collections.abc import Iterable

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tggan.model.forecasting.snapshots import Matrix


class Table(nn.Module):
    """Call it at most once in a step: `RowSteps` takes each row's gradient to come in one piece."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.weight = nn.Parameter(weight)

    def rows(self, distinct: np.ndarray) -> Tensor:
        return F.embedding(self._tensor(distinct), self.weight, sparse=True)

    def forward(self, ones: Matrix) -> Tensor:
        """`ones @ weight`: a dense layer without bias, for sparse input."""
        used, compact = np.unique(ones.indices, return_inverse=True)
        bags = self._tensor(compact), self.rows(used), self._tensor(ones.indptr)
        return F.embedding_bag(*bags, mode="sum", include_last_offset=True)

    def _tensor(self, positions: np.ndarray) -> Tensor:
        return torch.as_tensor(positions, dtype=torch.int64, device=self.weight.device)


class RowSteps:
    """Adam without momentum, with one scale for each row. Adam's own state would triple memory."""

    MEMORY = 0.99

    def __init__(self, tables: Iterable[Table]) -> None:
        self._weights = [table.weight for table in tables]
        self._squares = [weight.new_zeros(len(weight)) for weight in self._weights]
        self._visits = [weight.new_zeros(len(weight)) for weight in self._weights]

    @torch.no_grad()
    def step(self, size: float) -> None:
        for weight, squares, visits in zip(self._weights, self._squares, self._visits, strict=True):
            assert weight.grad is not None
            rows, gradient = weight.grad._indices()[0], weight.grad._values()
            square = torch.linalg.vector_norm(gradient, dim=1).square() / gradient.shape[1]
            squares[rows] = squares[rows].lerp(square, 1 - self.MEMORY)
            visits[rows] += 1
            scale = (squares[rows] / (1 - self.MEMORY ** visits[rows])).sqrt() + 1e-8
            weight.index_add_(0, rows, gradient.mul_((-size / scale)[:, None]))
            weight.grad = None
