"""The time of the next edge, within what is left of the window."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tggan.model.arrays import Ints
from tggan.model.bins import fit_bins
from tggan.model.engines.layers import TINY, draw, pick, uniform

GAP_BINS, CLOCK_BINS = 40, 48
VALUES_PER_BIN = 12  # at least; finer bins would replay the times of small datasets


def time_bins(values: Ints, count: int) -> Tensor:
    """(3, bins): the first tick of each bin, the one after its last, and its count."""
    values = values if len(values) else np.zeros(1, dtype=np.int64)
    low, high = fit_bins(values, min(count, len(values) // VALUES_PER_BIN + 1))
    # Narrow holes between bins are chance, and are closed. Wide ones are quiet hours.
    end = np.minimum(high + 1 + (high - low) // 2, np.r_[low[1:], high[-1] + 1])
    counts = np.bincount(np.searchsorted(low, values, "right").clip(1) - 1, minlength=len(low))
    return torch.tensor(np.stack([low, end, counts]))


class Ranges(NamedTuple):
    """Each is (batch, ranges), or broadcasts to it."""

    logits: Tensor
    start: Tensor  # ticks from now
    width: Tensor


class Budget(NamedTuple):
    """Each is (batch,)."""

    now: Tensor  # the earliest tick allowed
    stop: Tensor  # the one after the latest, and later than `now`
    others: Tensor  # the edges that must still fit after this one


class TimeHead(nn.Module):
    """A mixture of ranges of ticks, each cut to the remaining budget, so no time can be invalid.

    Some ranges are gaps from now and some are fixed on the clock, which gives bursts, ties and
    rush hours alike. One more is the whole budget. A caller may add ranges of its own.
    """

    def __init__(self, width: int, gaps: Tensor, clock: Tensor, ticks: int) -> None:
        super().__init__()
        self.exact = torch.float32 if ticks < 2**23 else torch.float64
        whole = torch.tensor([[0], [ticks], [0]], device=gaps.device)
        self.start, end, counts = torch.cat([gaps, clock, whole], 1).to(self.exact)
        self.width = end - self.start
        self.fixed = (torch.arange(len(end), device=end.device) >= gaps.shape[1]).to(self.exact)
        self.haste = nn.Linear(width, 1)
        self.haste.bias.data.fill_(-2)
        self.scores = nn.Linear(width, len(end))
        self.scores.bias.data = ((counts + 0.01) / counts.max()).log().float()

    def log_prob(
        self, state: Tensor, budget: Budget, tick: Tensor, extra: Ranges | None = None
    ) -> Tensor:
        """state: (batch, width); tick: (batch,)."""
        (logits, start, width), share = self.ranges(state, budget, extra)
        gap = (tick - budget.now).to(self.exact)[:, None]
        density = ((start <= gap) & (gap < start + width)) / width.clamp(min=1)
        logits = logits + share.clamp(min=TINY).log()
        return (logits.log_softmax(1) + density.float().clamp(min=TINY).log()).logsumexp(1)

    def sample(
        self, state: Tensor, budget: Budget, rng: torch.Generator, extra: Ranges | None = None
    ) -> Tensor:
        (logits, start, width), share = self.ranges(state, budget, extra)
        # Far below this, the softmax underflows and takes twice as long.
        choice = draw(logits.clamp_(min=-60).softmax(1).mul_(share), rng)
        gap = pick(start, choice) + uniform(choice, rng) * pick(width, choice)
        return torch.minimum(budget.now + gap.long(), budget.stop - 1)

    def ranges(self, state: Tensor, budget: Budget, extra: Ranges | None) -> tuple[Ranges, Tensor]:
        """The ranges once they are cut, and the share of each that is left."""
        now, stop, others = budget
        start = torch.addcmul(self.start, now.to(self.exact)[:, None], self.fixed, value=-1)
        whole = Ranges(self.scores(state), start, self.width)
        if extra is not None:
            pairs = zip(whole, extra, strict=True)
            whole = Ranges(
                *(torch.cat([a.expand(len(now), -1), b.to(a.dtype)], 1) for a, b in pairs)
            )
        room = (stop - now).to(self.exact)[:, None]
        end = (whole.start + whole.width).clamp_(max=room)
        start = whole.start.clamp_(min=0)
        width = end.sub_(start).clamp_(min=0)
        # The more edges must follow, the less likely is a range that uses much of the budget up.
        # Without this, a long walk spends its time early and crowds the end of the window.
        haste = self.haste(state).sigmoid() * others[:, None]
        middle = start.add(width, alpha=0.5)
        used = middle.div_((room - middle).clamp_(min=0.5)).float()  # over what would remain
        logits = torch.addcmul(whole.logits, used, haste, value=-1)
        return Ranges(logits, start, width), (width / whole.width).float()
