"""The distribution of the next edge's time: a mixture of ranges within the remaining window."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tggan.model.core.arrays import Ints
from tggan.model.core.bins import fit_bins
from tggan.model.engines.layers import TINY, Layer, at_most, columns, pick
from tggan.model.engines.likelihood.walks import exact_type
from tggan.model.engines.sampling import draw, uniform

GAP_BINS, CLOCK_BINS = 40, 48
VALUES_PER_BIN = 12  # at least; finer bins would replay the times of small datasets


def time_bins(values: Ints, count: int) -> Tensor:
    """(3, bins): the first tick of each bin, the one after its last, and its count."""
    values = values if len(values) else np.zeros(1, dtype=np.int64)
    low, high = fit_bins(values, min(count, len(values) // VALUES_PER_BIN + 1))
    # Narrow holes between bins are sampling noise, and are closed. Wide ones are quiet hours.
    end = np.minimum(high + 1 + (high - low) // 2, np.r_[low[1:], high[-1] + 1])
    counts = np.bincount(np.searchsorted(low, values, "right").clip(1) - 1, minlength=len(low))
    return torch.tensor(np.stack([low, end, counts]))


class Ranges(NamedTuple):
    """Each is (ranges, batch), or broadcasts to it."""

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
        self.exact = exact_type(ticks)
        whole = torch.tensor([[0], [ticks], [0]], device=gaps.device)
        self.start, end, counts = torch.cat([gaps, clock, whole], 1).to(self.exact)[..., None]
        self.width, self.fixed = end - self.start, torch.ones_like(end)
        self.fixed[: gaps.shape[1]] = 0
        self.scores = Layer(width, 1 + len(end))  # a penalty on long waits, and each logit
        usual = ((counts + 0.01) / counts.max()).log()
        self.scores.bias.data = torch.cat([usual.new_full((1, 1), -2), usual]).float()

    def log_prob(
        self, state: Tensor, budget: Budget, tick: Tensor, extra: Ranges | None = None
    ) -> Tensor:
        """state: (width, batch); tick: (batch,)."""
        (logits, start, width), share = self.ranges(state, budget, extra)
        into = (tick - budget.now).to(self.exact) - start
        density = at_most(-into, 0).mul_(at_most(into + 1, width)).div_(width.clamp(min=1))
        return mixture_log_prob(logits, share, density)

    def sample(
        self,
        state: Tensor,
        budget: Budget,
        rng: torch.Generator,
        extra: Ranges | None = None,
        kind: Tensor | None = None,
    ) -> Tensor:
        """With `kind`, one tick for each of its entries, from that column of the others."""
        (logits, start, width), share = self.ranges(state, budget, extra)
        choice = draw(logits, uniform(logits if kind is None else kind, rng), share, kind)
        start, width = (pick(each, choice, kind) for each in (start, width))
        now, stop = (each if kind is None else columns(each, kind) for each in budget[:2])
        gap = (uniform(choice, rng) * width).floor_() + start
        return torch.minimum(now + gap.to(now.dtype), stop - 1)

    def ranges(self, state: Tensor, budget: Budget, extra: Ranges | None) -> tuple[Ranges, Tensor]:
        """The ranges truncated to the budget, and the share of each that remains."""
        now, stop, others = budget
        wait_penalty, logits = self.scores(state).split([1, len(self.start)])
        whole = Ranges(logits, (self.fixed * -now.to(self.exact)).add_(self.start), self.width)
        if extra is not None:
            pairs = zip(whole, extra, strict=True)
            whole = Ranges(*(torch.cat([a.expand(-1, len(now)), b.to(a.dtype)]) for a, b in pairs))
        remaining = (stop - now).to(self.exact)
        end = (whole.start + whole.width).clamp_(max=remaining)
        start = whole.start.clamp_(min=0)
        width = end.sub_(start).clamp_(min=0)
        # The more edges must follow, the less likely is a range that uses much of the budget up.
        # Without this, a long walk spends its time early and crowds the end of the window.
        middle = start.add(width, alpha=0.5)
        used = middle.div_((remaining - middle).clamp_(min=0.5)).float()  # over what would remain
        logits = torch.addcmul(
            whole.logits, used, wait_penalty.sigmoid() * others.float(), value=-1
        )
        # However large the penalty, the remaining ranges keep some probability.
        return Ranges(logits.clamp_(min=-50), start, width), (width / whole.width).float()


def mixture_log_prob(logits: Tensor, weights: Tensor, chance: Tensor) -> Tensor:
    """(batch,): the log of the mean `chance` of an outcome, under softmax(logits) * weights."""
    parts = logits.softmax(0) * weights
    return ((parts * chance.float()).sum(0) / parts.sum(0) + TINY).log()
