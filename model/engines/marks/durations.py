"""How long an edge lasts, as a multiple of its pair's usual duration."""

import numpy as np
import torch
from torch import Tensor, nn

from tggan.model.arrays import Floats
from tggan.model.bins import fit_bins
from tggan.model.engines.layers import NEVER, draw, pick, uniform

BINS = 24
HALF = 0.5  # added before the logarithm, since a duration can be 0


def without_absurd(excess: Floats) -> Floats:
    """excess: log of duration over the usual one. NaN replaces what lies far beyond the tail."""
    if np.isnan(excess).all():
        return excess
    middle, tail = np.nanquantile(excess, [0.5, 0.99], method="lower")
    return np.where(excess > tail + max(tail - middle, np.log(4)), np.nan, excess)


def duration_bins(excess: Floats) -> Tensor:
    """(2, bins): the lowest and the highest excess in each."""
    known = excess[~np.isnan(excess)]
    return torch.tensor(np.stack(fit_bins(known if len(known) else np.zeros(1), BINS)))


class DurationHead(nn.Module):
    """Bins of the excess, cut to the room that is left before the next edge starts."""

    def __init__(self, width: int, bins: Tensor) -> None:
        super().__init__()
        self.low, self.high = bins
        self.scores = nn.Linear(width, len(self.low))

    def log_prob(self, state: Tensor, room: Tensor, excess: Tensor) -> Tensor:
        """state: (batch, width); room and excess: (batch,). An unknown excess scores 0."""
        known, excess = ~excess.isnan(), excess.nan_to_num()
        logits = self._logits(state, torch.maximum(room, excess))
        choice = (torch.searchsorted(self.low, excess, right=True) - 1).clamp(min=0)
        return pick(logits.log_softmax(1), choice) * known

    def sample(self, state: Tensor, room: Tensor, rng: torch.Generator) -> Tensor:
        choice = draw(self._logits(state, room).softmax(1), rng)
        low, high = self.low.take(choice), torch.minimum(self.high.take(choice), room)
        return low + uniform(room, rng) * (high - low)

    def _logits(self, state: Tensor, room: Tensor) -> Tensor:
        logits: Tensor = self.scores(state)
        return logits.masked_fill_(self.low > room.clamp(min=self.low[0])[:, None], NEVER)
