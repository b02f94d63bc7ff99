"""How long an edge lasts, as a rank among the durations of its pair."""

import torch
from torch import Tensor, nn

from tggan.model.engines.layers import NEVER, draw_at, pick, uniform

# The tails are cut finer, since durations spread over orders of magnitude there.
LEVELS = (0, 0.005, 0.02, *(step / 20 for step in range(1, 20)), 0.98, 0.995, 1)
FLOOR = 0.05  # added before the logarithm, since a duration can be 0


class DurationHead(nn.Module):
    """Bins between the quantiles of the pair, cut to the room left before the next edge starts.

    Untrained, it gives each pair its own distribution. It learns what moves an edge within that.
    `quantiles` is (batch, len(LEVELS)) and `room` is (batch,); both are logarithms.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scores = nn.Linear(width, len(LEVELS) - 1)
        self.scores.weight.data.zero_()
        self.scores.bias.data = torch.tensor(LEVELS).diff().log()

    def log_prob(self, state: Tensor, quantiles: Tensor, room: Tensor, duration: Tensor) -> Tensor:
        """An unknown duration, NaN, scores 0."""
        known, duration = ~duration.isnan(), duration.nan_to_num()
        logits = self._logits(state, quantiles, torch.maximum(room, duration))
        choice = (quantiles[:, 1:-1] < duration[:, None]).sum(1)
        return pick(logits.log_softmax(1), choice) * known

    def sample(
        self, state: Tensor, quantiles: Tensor, room: Tensor, share: Tensor, rng: torch.Generator
    ) -> Tensor:
        """`share` (batch,) is uniform from 0 to 1, and settles the bin."""
        choice = draw_at(self._logits(state, quantiles, room).softmax(1), share)
        low, high = pick(quantiles, choice), torch.minimum(pick(quantiles, choice + 1), room)
        return low + uniform(room, rng) * (high - low)

    def _logits(self, state: Tensor, quantiles: Tensor, room: Tensor) -> Tensor:
        logits: Tensor = self.scores(state)
        logits[:, 1:].masked_fill_(quantiles[:, 1:-1] >= room[:, None], NEVER)
        return logits
