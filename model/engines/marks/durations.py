"""How long an edge lasts, as a rank among the durations of its pair."""

import torch
from torch import Tensor, nn

from tggan.model.engines.layers import NEVER, draw_at, pick, uniform

# The tails are cut finer, since durations spread over orders of magnitude there.
LEVELS = (0, 0.005, 0.02, *(step / 20 for step in range(1, 20)), 0.98, 0.995, 1)
FLOOR = 0.05  # added before the logarithm, since a duration can be 0
RAKING_ROUNDS = 6


class DurationHead(nn.Module):
    """Bins between the quantiles of the pair, cut to the room left before the next edge starts.

    Untrained, it gives each pair its own distribution. It learns what moves an edge within that.
    `quantiles` is (pairs, len(LEVELS)). It, `room` and durations are logarithms of a multiple of
    the pair's usual duration. `state` is (batch, width), and the other arguments are (batch,).
    """

    raked: Tensor

    def __init__(self, width: int, quantiles: Tensor) -> None:
        super().__init__()
        self.quantiles = quantiles
        self.shares = torch.tensor(LEVELS, device=quantiles.device).diff()
        self.scores = nn.Linear(width, len(self.shares))
        self.scores.weight.data.zero_()
        self.scores.bias.data = self.shares.log()
        self.register_buffer("raked", torch.zeros(len(quantiles), len(self.shares)))

    def log_prob(self, state: Tensor, pair: Tensor, room: Tensor, duration: Tensor) -> Tensor:
        """An unknown duration, NaN, scores 0."""
        known, duration = ~duration.isnan(), duration.nan_to_num()
        logits = self._logits(state, pair, torch.maximum(room, duration))
        return pick(logits.log_softmax(1), self.bin(pair, duration)) * known

    def sample(
        self, state: Tensor, pair: Tensor, room: Tensor, share: Tensor, rng: torch.Generator
    ) -> Tensor:
        """`share` is uniform from 0 to 1, and settles the bin."""
        choice = draw_at(self._logits(state, pair, room).softmax(1), share)
        low, high = self.quantiles[pair, choice], self.quantiles[pair, choice + 1]
        return low + uniform(room, rng) * (torch.minimum(high, room) - low)

    def bin(self, pair: Tensor, duration: Tensor) -> Tensor:
        cuts = self.quantiles.index_select(0, pair)
        return (torch.searchsorted(cuts, duration[:, None])[:, 0] - 1).clamp(
            0, len(self.shares) - 1
        )

    def rake(self, state: Tensor, pair: Tensor, room: Tensor) -> None:
        """Shift each pair's logits until, over these edges, its bins get their real shares."""
        counts = pair.bincount(minlength=len(self.raked))[:, None]
        chances, wanted = self._logits(state, pair, room).softmax(1), (counts + 5) * self.shares
        for _ in range(RAKING_ROUNDS):
            shift = wanted / (5 * self.shares).repeat(len(wanted), 1).index_add_(0, pair, chances)
            self.raked += shift.log()
            chances *= shift.index_select(0, pair)
            chances /= chances.sum(1, keepdim=True)

    def _logits(self, state: Tensor, pair: Tensor, room: Tensor) -> Tensor:
        logits: Tensor = self.scores(state) + self.raked.index_select(0, pair)
        beyond = torch.arange(len(self.shares), device=pair.device) > self.bin(pair, room)[:, None]
        return logits.masked_fill_(beyond, NEVER)
