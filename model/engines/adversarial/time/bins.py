"""The binned time decoder. It can produce ties and rush hours, and never an invalid time."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.samples import Samples
from tggan.model.engines.adversarial.networks.layers import projection
from tggan.model.engines.adversarial.sampling import RandomSource
from tggan.model.engines.adversarial.time.encoding import TimeBudget, TimeScale
from tggan.model.engines.layers import NEVER

GAP_BINS, CLOCK_BINS = 16, 24  # of each, this many are regular and this many follow the data


@dataclass(frozen=True)
class BinLimits:
    """Bin limits in ticks, for the gap and for the time of day."""

    gaps: list[int]
    clock: list[int]

    @classmethod
    def of(cls, samples: Samples, clock: TimeScale) -> Self:
        gaps = np.diff(samples.tick)[np.diff(samples.sample) == 0] - clock.min_gap
        return cls(
            _cut(gaps.clip(0), np.geomspace(1, clock.ticks, GAP_BINS)),
            _cut(samples.tick % clock.period, np.linspace(0, clock.period, CLOCK_BINS + 1)),
        )


def _cut(values: Ints, regular: Floats) -> list[int]:
    """Regular cuts and quantiles. A value that spans two quantiles gets a bin to itself."""
    shares = np.linspace(0, 1, len(regular))
    quantiles = np.quantile(values, shares, method="lower") if len(values) else values
    common = quantiles[1:][np.diff(quantiles) == 0]
    cuts: list[int] = np.unique(np.r_[0, regular.round(), quantiles, common + 1]).tolist()
    return [int(cut) for cut in cuts]


class BinnedTime(nn.Module):
    gaps: Tensor
    hours: Tensor

    def __init__(self, width: int, hidden: int, clock: TimeScale, cuts: BinLimits) -> None:
        super().__init__()
        self.clock = clock
        self.register_buffer("gaps", torch.tensor(cuts.gaps), persistent=False)
        self.register_buffer("hours", torch.tensor(cuts.clock), persistent=False)
        self.logits = projection(width, hidden, len(cuts.gaps) + len(cuts.clock) - 2)

    def loss(self, state: Tensor, budget: TimeBudget, tick: Tensor, random: RandomSource) -> Tensor:
        """(edges,) the negative log likelihood; 0 for a real tick that no bin can reach."""
        logits, low, high = self._bins(state, budget)
        wait = (tick - budget.earliest)[:, None]
        inside = (low <= wait) & (wait < high)
        spread = logits.log_softmax(-1) - (high - low).clamp_(min=1).log()
        return -spread.add(~inside, alpha=NEVER).logsumexp(-1) * inside.any(-1)

    def draw(
        self, state: Tensor, budget: TimeBudget, random: RandomSource
    ) -> tuple[Tensor, Tensor]:
        """Each edge's tick and its moment (see `TimeScale`)."""
        logits, low, high = self._bins(state, budget)
        pick = random.pick(logits)
        start, end = (limit.gather(1, pick.index[:, None])[:, 0] for limit in (low, high))
        within = (random.uniform(len(start)).double() * (end - start)).long()
        tick = budget.earliest + (start + within).clamp_(min=0)
        moment = self.clock.moment(budget.before, tick - budget.before)
        if pick.relaxed_gradient is not None:
            middles = (budget.earliest - budget.before)[:, None] + (low + high - 1).clamp(min=0) / 2
            choices = self.clock.moment(budget.before[:, None], middles)
            moment = moment + (pick.relaxed_gradient[..., None] * choices).sum(1)
        return tick, moment

    def _bins(self, state: Tensor, budget: TimeBudget) -> tuple[Tensor, Tensor, Tensor]:
        """(edges, bins): logits, and the limits of each bin in ticks after the earliest."""
        clock, edges, later = self.clock, len(state), budget.left[:, None] - 1
        earliest = budget.earliest[:, None]
        free = (clock.ticks - earliest).sub_(later, alpha=clock.min_gap).clamp_(min=0)
        hours = self.hours - earliest % clock.period
        tomorrow = (hours[:, 1:] <= 0).long().mul_(clock.period)
        low = torch.cat([self.gaps[:-1].expand(edges, -1), hours[:, :-1] + tomorrow], 1)
        high = torch.cat([self.gaps[1:].expand(edges, -1), hours[:, 1:] + tomorrow], 1)
        low, high = low.clamp_(min=0), high.clamp_(max=free)
        # Waits far above the even pace start out unlikely, so that even a barely trained generator
        # does not spend its budget early and heap the rest of a sample at the window's end.
        relative_wait = (low + high).sub_(1).float().mul_(2 * later / free.clamp(min=1))
        prior = relative_wait.square_().log1p_().neg_().add_(high <= low, alpha=NEVER)
        return self.logits(state) + prior, low, high
