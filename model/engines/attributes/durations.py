"""Predict an edge's duration, as a quantile of its pair's durations."""

import torch
from torch import Generator, Tensor, nn

from tggan.model.engines.layers import NEVER, Layer, at_most, columns, pick
from tggan.model.engines.sampling import draw, uniform

# The tails are cut finer, since durations spread over orders of magnitude there.
LEVELS = (0, 0.005, 0.02, *(step / 20 for step in range(1, 20)), 0.98, 0.995, 1)
FLOOR = 0.05  # added before the logarithm, since a duration can be 0
RAKING_ROUNDS = 6


class DurationHead(nn.Module):
    """Bins between the pair's quantiles, truncated so that an edge ends before the next starts.

    Untrained, it gives each pair its empirical distribution; training conditions that on the edge.
    `quantiles` is (len(LEVELS), pairs). It, `limit` and durations are logarithms of a multiple of
    the pair's usual duration, and `last` is the bin of `limit`. `state` is (width, batch), and the
    other arguments are (batch,).
    """

    raked: Tensor

    def __init__(self, width: int, quantiles: Tensor) -> None:
        super().__init__()
        self.quantiles = quantiles
        self.shares = torch.tensor(LEVELS, device=quantiles.device).diff()[:, None]
        self.numbers = torch.ones_like(self.shares).cumsum(0)
        self.scores = Layer(width, len(self.shares))
        self.scores.weight.data.zero_()
        self.scores.bias.data = self.shares.log()
        self.register_buffer("raked", torch.zeros(len(self.shares), quantiles.shape[1]))

    def log_prob(self, state: Tensor, pair: Tensor, last: Tensor, duration: Tensor) -> Tensor:
        """An unknown duration, NaN, scores 0."""
        found = self.bin(pair, duration.nan_to_num())
        logits = self._logits(state, pair, torch.maximum(last, found))
        return pick(logits.log_softmax(0), found.long()) * ~duration.isnan()

    def sample(
        self,
        state: Tensor,
        pair: Tensor,
        limit: Tensor,
        last: Tensor,
        share: Tensor,
        rng: Generator,
    ) -> Tensor:
        """`share` is uniform from 0 to 1, and chooses the bin."""
        cell = draw(self._logits(state, pair, last), share) * self.quantiles.shape[1] + pair
        low, high = self.quantiles[:-1].take(cell), self.quantiles[1:].take(cell)
        return low + uniform(limit, rng) * (torch.minimum(high, limit) - low)

    def bin(self, pair: Tensor, duration: Tensor) -> Tensor:
        cuts = columns(self.quantiles[1:-1], pair)
        return len(cuts) - at_most(duration, cuts).sum(0)

    def rake(self, state: Tensor, pair: Tensor, last: Tensor) -> None:
        """Shift each pair's logits until, over these edges, its bins get their real shares."""
        counts = pair.bincount(minlength=self.raked.shape[1])
        chances, wanted = self._logits(state, pair, last).softmax(0), (counts + 5) * self.shares
        for _ in range(RAKING_ROUNDS):
            totals = (5 * self.shares).repeat(1, len(counts))
            shift = wanted / totals.scatter_add_(1, pair.expand_as(chances), chances)
            self.raked += shift.log()
            chances *= columns(shift, pair)
            chances /= chances.sum(0)

    def _logits(self, state: Tensor, pair: Tensor, last: Tensor) -> Tensor:
        logits: Tensor = self.scores(state).add_(columns(self.raked, pair))
        return logits.add_(at_most(last + 2, self.numbers), alpha=NEVER)
