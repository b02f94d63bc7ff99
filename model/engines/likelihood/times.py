"""The time of the next edge, within what is left of the window."""

import numpy as np
import torch
from torch import Tensor, nn

from tggan.model.arrays import Ints
from tggan.model.bins import fit_bins
from tggan.model.engines.layers import NEVER, Scores, draw, pick, uniform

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


class TimeHead(nn.Module):
    """A mixture of ranges of ticks, each cut to the remaining budget, so no time can be invalid.

    Some ranges are gaps from now and some are fixed on the clock, which gives bursts, ties and
    rush hours alike. One more is the whole budget. A caller may add ranges of its own.
    """

    def __init__(self, width: int, gaps: Tensor, clock: Tensor, ticks: int) -> None:
        super().__init__()
        self.gaps, self.ticks = gaps[:2], ticks
        whole = torch.tensor([[0], [ticks], [0]], device=gaps.device)
        self.fixed = torch.cat([clock, whole], 1)[:2]
        self.typical_gap = (gaps[1].log() * gaps[2]).sum() / gaps[2].sum()
        self.haste = Scores(width, 1)
        self.scores = Scores(width, gaps.shape[1] + clock.shape[1] + 1)
        counts = torch.cat([gaps[2], clock[2], whole[2]])
        self.scores.bias.data = ((counts + 0.01) / counts.max()).log()

    def log_prob(
        self,
        state: Tensor,
        now: Tensor,
        left: Tensor | None,
        tick: Tensor,
        extra: tuple[Tensor, ...] = (),
    ) -> Tensor:
        """state: (batch, width); now and tick: (batch,); extra: logits, low and end of ranges."""
        logits, low, end = self._ranges(state, now, left, extra)
        inside = (low <= tick) & (tick < end)
        density = torch.where(inside, logits - (end - low).clamp(min=1).log(), NEVER)
        return density.logsumexp(0) - logits.logsumexp(0)

    def sample(
        self,
        state: Tensor,
        now: Tensor,
        left: Tensor | None,
        rng: torch.Generator,
        extra: tuple[Tensor, ...] = (),
    ) -> Tensor:
        logits, low, end = self._ranges(state, now, left, extra)
        choice = draw(logits, rng)
        low, end = pick(low, choice), pick(end, choice)
        return low + (uniform(now, rng) * (end - low)).long()

    def _ranges(
        self, state: Tensor, now: Tensor, left: Tensor | None, extra: tuple[Tensor, ...]
    ) -> tuple[Tensor, Tensor, Tensor]:
        logits = self.scores(state)
        low, end = torch.cat(
            [self.gaps[..., None] + now, self.fixed[..., None].expand(-1, -1, len(now))], 1
        )
        if extra:
            logits, low, end = (
                torch.cat(pair) for pair in zip((logits, low, end), extra, strict=True)
            )
        full = end - low
        low, end = torch.maximum(low, now), end.clamp(max=self.ticks)
        logits = logits + ((end - low).clamp(min=0) / full).log().clamp(min=NEVER)
        if left is not None:
            # The chance that the other edges, were they spread evenly, all lie after a range.
            after = 1 - (low + end - 1 - 2 * now) / (2 * (self.ticks - now))
            fits = (left - 1) * after.clamp(1e-6, 1).log()
            logits = logits + (self.haste(state).sigmoid() * fits).clamp(min=NEVER / 10)
        return logits, low, end

    def gap_rank(self, gap: Tensor) -> Tensor:
        """From 0 to 1: the share of real gaps that are shorter, roughly."""
        return torch.searchsorted(self.gaps[0], gap, right=True) / self.gaps.shape[1]
