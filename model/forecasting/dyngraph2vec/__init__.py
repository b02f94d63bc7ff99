"""dyngraph2vec as published: a network that reconstructs the next snapshot from the last few.

The loss is squared error, with links weighted by `BETA`. Nodes with no outgoing link in the
lookback share one embedding. To keep training sparse and short, it departs from the paper:

- Each step scores the batch's own neighbours and 1,024 drawn nodes, which is an unbiased estimate
  of the loss.
- The weights start as a network that copies the last snapshot.
- A node's weights have one step size for the row, no momentum and no decay.
- Where most links last, recent snapshots are drawn more often.
- `rnn` has a dense decoder, since an LSTM over all nodes needs memory in their square.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from tggan.model.core.arrays import Ints
from tggan.model.forecasting.dyngraph2vec.neighbourhoods import Neighbourhoods
from tggan.model.forecasting.dyngraph2vec.networks import (
    Autoencoder,
    Lags,
    NodeWeights,
    RowwiseAdam,
)
from tggan.model.forecasting.graphs.snapshots import Matrix, Singles, SnapshotSequence
from tggan.model.forecasting.limits import TOP_OF_NODE
from tggan.model.forecasting.stage import Stage
from tggan.model.options.forecasting import ForecastOptions

BETA = 5.0  # how much more the error on a link weighs, before it is squared
WEIGHT_DECAY = 1e-6
BATCH = 128
STEP_SIZE, ROW_STEP_SIZE = 5e-4, 1e-2
WARM_UP = 20
DRAWN_TARGETS = 1024
USUAL_STEPS, FEWEST_STEPS = 600, 50


class Dyngraph2vec:
    def __init__(
        self, options: ForecastOptions, nodes: int, device: torch.device, seed: int
    ) -> None:
        self._options, self._rng = options, np.random.default_rng(seed)
        self.network = Autoencoder(options.variant, nodes, options.lookback, options.dimensions)
        self.network.to(device)
        tables = [module for module in self.network.modules() if isinstance(module, NodeWeights)]
        in_tables = {table.weight for table in tables}
        rest = [weight for weight in self.network.parameters() if weight not in in_tables]
        self._adam = torch.optim.Adam(rest, weight_decay=WEIGHT_DECAY, fused=True)
        self._row_adam = RowwiseAdam(tables)

    def fit(self, snapshots: SnapshotSequence, stage: Stage) -> None:
        self.learn(snapshots, self._options.steps, stage, ahead=1)

    def learn(
        self, snapshots: SnapshotSequence, steps: int | None, stage: Stage, ahead: int
    ) -> None:
        """With `ahead` 0 it reconstructs the snapshot that it is given, as an autoencoder does."""
        rows, rng = Neighbourhoods(snapshots), self._rng
        usable = np.flatnonzero(rows.snapshot + ahead < len(snapshots))
        if not len(usable):
            return
        # Where most links last, an old snapshot is a stale copy of the newest, and counts less.
        age = rows.snapshot[usable[-1]] - rows.snapshot[usable]
        odds = np.cumsum((1.0 + age) ** (-2 * _persistence(snapshots) ** 4))
        seen = np.union1d(snapshots.source, snapshots.target)
        steps = steps or int(
            np.clip(len(usable) // 2, FEWEST_STEPS, max(USUAL_STEPS, len(seen) // 16))
        )
        for step, done in stage.steps(steps):
            batch = usable[np.searchsorted(odds, odds[-1] * rng.random(BATCH))]
            last, sources = rows.snapshot[batch], rows.source[batch]
            lags = rows.lags(last + 1, sources, self._options.lookback)
            loss = sampled_loss(self.network, lags, rows.rows(last + ahead, sources), seen, rng)
            loss.backward()
            pace = min((step + 1) / WARM_UP, 1.0, 2 * (1 - done))
            self._adam.param_groups[0]["lr"] = STEP_SIZE * pace
            self._adam.step()
            self._adam.zero_grad()
            self._row_adam.step(ROW_STEP_SIZE * pace)
            stage.record(step, steps, "reconstruction", loss)

    def forecasts(self, snapshots: SnapshotSequence) -> Callable[[int], "Dyngraph2vecForecast"]:
        rows, lookback = Neighbourhoods(snapshots), self._options.lookback
        return lambda snapshot: Dyngraph2vecForecast(
            self.network, snapshots, rows, snapshot, lookback
        )


def _persistence(snapshots: SnapshotSequence) -> float:
    """The share of links that were also in the snapshot before."""
    later, earlier = snapshots.present[:, 1:], snapshots.present[:, :-1]
    return int(later.multiply(earlier).nnz) / max(later.nnz, 1)


def sampled_loss(
    network: Autoencoder, lags: Lags, truth: Matrix, nodes: Ints, rng: np.random.Generator
) -> Tensor:
    """An unbiased estimate of a row's mean |(forecast - truth) * B|^2 over the targets `nodes`.

    Targets with a link in `truth` or the last lag are all counted. The rest are sampled.
    """
    counted = np.union1d(truth.indices, lags[-1].indices)
    rest = np.setdiff1d(nodes, counted, assume_unique=True)
    drawn = rng.choice(rest, min(DRAWN_TARGETS, len(rest)), replace=False)
    forecast: Tensor = network(lags, np.r_[counted, drawn])
    row, target = truth.nonzero()
    links = forecast[row, np.searchsorted(counted, target)]
    weights = forecast.new_ones(forecast.shape[1])
    weights[len(counted) :] = len(rest) / max(len(drawn), 1)
    as_if_empty = forecast.square().sum(0) @ weights
    return (as_if_empty + ((BETA * (links - 1)).square() - links.square()).sum()) / len(forecast)


@dataclass(frozen=True)
class Dyngraph2vecForecast:
    network: Autoencoder
    snapshots: SnapshotSequence
    rows: Neighbourhoods
    snapshot: int
    lookback: int

    @torch.no_grad()
    def scores(self, sources: Ints) -> Singles:
        scores: Singles = self.network(self._lags(sources)).cpu().numpy()
        return scores

    def shortlist(self, sources: Ints) -> tuple[Ints, Ints, Singles]:
        scores, row = self.scores(sources), np.arange(len(sources))
        old_row, old_target = self._known[sources].nonzero()
        old = scores[old_row, old_target]
        scores[old_row, old_target] = scores[row, sources] = -np.inf
        best = torch.from_numpy(scores).topk(min(TOP_OF_NODE, scores.shape[1]))
        new_row, place = np.nonzero(best.values.isfinite().numpy())
        new_target = best.indices.numpy()[new_row, place]
        new = scores[new_row, new_target]
        return np.r_[old_row, new_row], np.r_[old_target, new_target], np.r_[old, new]

    def active(self) -> Ints:
        """The nodes that the network sees any link of."""
        return self.rows.active(self.snapshot, self.lookback)

    @torch.no_grad()
    def embeddings(self, sources: Ints) -> Singles:
        embeddings: Singles = self.network.encoder(self._lags(sources)).cpu().numpy()
        return embeddings

    @cached_property
    def _known(self) -> Matrix:
        return self.snapshots.known(self.snapshot)

    def _lags(self, sources: Ints) -> Lags:
        return self.rows.lags(self.snapshot, sources, self.lookback)
