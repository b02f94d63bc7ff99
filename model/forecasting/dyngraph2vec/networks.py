"""The three networks of dyngraph2vec (Goyal et al. 2020).

Each starts as a random projection followed by its transpose, so it first forecasts that a node's
links stay. From ordinary random weights it would spend most of its training on learning to copy.
ReLU units come in mirrored pairs for this, since relu(x) - relu(-x) is x (Balduzzi et al. 2017).
"""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor, nn

from tggan.model.core.arrays import Ints
from tggan.model.forecasting.graphs.snapshots import Matrix
from tggan.model.options.forecasting import Variant

WIDE, NARROW = 500, 300  # the hidden layers, as in the authors' code
LEAK = 0.1
SPREAD = 0.3  # of a first layer's weights
Lags = Sequence[Matrix]  # (rows, nodes) neighbourhoods in each earlier snapshot, oldest first


class NodeWeights(nn.Module):
    """A row of weights for each node, with sparse gradients.

    Call it at most once in a step: `RowwiseAdam` expects one gradient for each row.
    """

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


class RowwiseAdam:
    """Adam without momentum, with one scale for each row. Adam's own state would triple memory."""

    MEMORY = 0.99

    def __init__(self, tables: Iterable[NodeWeights]) -> None:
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


class Autoencoder(nn.Module):
    def __init__(self, variant: Variant, nodes: int, lookback: int, dimensions: int) -> None:
        super().__init__()
        self.encoder = ENCODERS[variant](nodes, lookback, dimensions)
        self.decoder = nn.Sequential(
            _rotation(dimensions, NARROW, mirrored_out=True),
            nn.ReLU(),
            _rotation(NARROW, WIDE, mirrored_in=True, mirrored_out=True),
            nn.ReLU(),
        )
        self.output = NodeWeights(torch.zeros(nodes, WIDE + 1))  # the last column is the bias
        self._start_by_copying(nodes)

    def forward(self, lags: Lags, targets: Ints | None = None) -> Tensor:
        """(rows, targets or all nodes) the next snapshot, near 1 for a link."""
        weight = self.output.weight if targets is None else self.output.rows(targets)
        hidden = F.pad(self.decoder(self.encoder(lags)), (0, 1), value=1.0)
        return F.leaky_relu(hidden @ weight.T, LEAK)

    @torch.no_grad()
    def _start_by_copying(self, nodes: int) -> None:
        alone = Matrix(sparse.eye_array(nodes, dtype=np.float32))
        for start in range(0, nodes, 2048):
            hidden = self.decoder(self.encoder([alone[start : start + 2048]]))
            signal = hidden - hidden.roll(WIDE // 2, 1)
            self.output.weight[start : start + 2048, :WIDE] = signal / hidden.square().sum(1, True)


class DenseEncoder(nn.Module):
    """dyngraph2vecAE: dense layers over the neighbourhoods, laid side by side."""

    def __init__(self, nodes: int, lookback: int, dimensions: int) -> None:
        super().__init__()
        weight = torch.zeros(lookback * nodes, WIDE)
        weight[:nodes, : WIDE // 2].normal_(std=SPREAD)
        weight[:nodes, WIDE // 2 :] = -weight[:nodes, : WIDE // 2]
        self.first, self.bias = NodeWeights(weight), nn.Parameter(torch.zeros(WIDE))
        self.rest = nn.Sequential(
            nn.ReLU(),
            _rotation(WIDE, NARROW, mirrored_in=True, mirrored_out=True),
            nn.ReLU(),
            _rotation(NARROW, dimensions, mirrored_in=True),
        )

    def forward(self, lags: Lags) -> Tensor:
        embeddings: Tensor = self.rest(self.first(sparse.hstack(lags[::-1], "csr")) + self.bias)
        return embeddings


class RecurrentEncoder(nn.Module):
    """dyngraph2vecRNN: two LSTM layers over the neighbourhoods."""

    def __init__(self, nodes: int, lookback: int, dimensions: int) -> None:
        super().__init__()
        weight = torch.zeros(nodes, 4 * WIDE)
        weight[:, :WIDE].normal_(std=SPREAD)
        self.first, self.layers = NodeWeights(weight), StackedLstm(dimensions)

    def forward(self, lags: Lags) -> Tensor:
        embeddings: Tensor = self.layers(self.first(sparse.vstack(lags, "csr")), len(lags))
        return embeddings


class DenseRecurrentEncoder(nn.Module):
    """dyngraph2vecAERNN: dense layers shorten each neighbourhood, and LSTM layers follow."""

    def __init__(self, nodes: int, lookback: int, dimensions: int) -> None:
        super().__init__()
        self.dense = DenseEncoder(nodes, 1, dimensions)
        self.first, self.layers = _gates(dimensions, WIDE), StackedLstm(dimensions)

    def forward(self, lags: Lags) -> Tensor:
        short = self.dense([sparse.vstack(lags, "csr")])
        embeddings: Tensor = self.layers(self.first(short), len(lags))
        return embeddings


class StackedLstm(nn.Module):
    """Two LSTM layers, given the first one's weighted input: torch's LSTM takes no sparse input."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.lower, self.upper = LstmLayer(WIDE), LstmLayer(dimensions)
        self.between = _gates(WIDE, dimensions)

    def forward(self, gates: Tensor, lags: int) -> Tensor:
        """gates: (lags * rows, 4 * WIDE) -> (rows, dimensions)."""
        states: Tensor = self.upper(self.between(self.lower(gates.unflatten(0, (lags, -1)))))
        return states[-1]


class LstmLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.again = nn.Parameter(torch.zeros(width, 4 * width))
        # The new content, then the gates: in and out start open, and forgetting starts strong.
        self.bias = nn.Parameter(torch.tensor([0.0, 2.0, -1.0, 2.0]).repeat_interleave(width))

    def forward(self, inputs: Tensor) -> Tensor:
        """inputs: (lags, rows, 4 * width) -> (lags, rows, width)."""
        states: list[Tensor] = []
        cell = inputs.new_zeros(())
        for gates in inputs + self.bias:
            if states:
                gates = gates.addmm(states[-1], self.again)
            content, admit, keep, show = gates.chunk(4, 1)
            cell = keep.sigmoid() * cell + admit.sigmoid() * content.tanh()
            states.append(show.sigmoid() * cell.tanh())
        return torch.stack(states)


ENCODERS = {"ae": DenseEncoder, "rnn": RecurrentEncoder, "aernn": DenseRecurrentEncoder}


@torch.no_grad()
def _rotation(
    inputs: int, outputs: int, mirrored_in: bool = False, mirrored_out: bool = False
) -> nn.Linear:
    """A layer that keeps lengths and angles, as far as its width allows."""
    rows, columns = outputs // (1 + mirrored_out), inputs // (1 + mirrored_in)
    weight = nn.init.orthogonal_(torch.empty(rows, columns), max(columns / rows, 1) ** 0.5)
    weight = torch.cat([weight, -weight], 1) if mirrored_in else weight
    layer = nn.Linear(inputs, outputs)
    layer.weight.copy_(torch.cat([weight, -weight]) if mirrored_out else weight)
    layer.bias.zero_()
    return layer


@torch.no_grad()
def _gates(inputs: int, width: int) -> nn.Linear:
    """An LSTM layer's input weights, which start by feeding the content and no gate."""
    layer = nn.Linear(inputs, 4 * width, bias=False)
    nn.init.orthogonal_(layer.weight.zero_()[:width])
    return layer
