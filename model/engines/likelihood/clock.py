"""What a step knows of time: where it is on the clock, and the pace that the rest must keep."""

import math

import torch
from torch import Tensor

from tggan.model.engines.layers import stack, waves
from tggan.model.engines.likelihood.walks import Steps
from tggan.model.engines.run import Tensors
from tggan.model.timeline import Timeline

CYCLES, GAP_CYCLES = (1.0, 2.0, 3.0, 4.0), (1.0, 2.0)
TIME_FEATURES = 2 * len(CYCLES) + 2 * len(GAP_CYCLES) + 8


class Clock:
    """Ticks and gaps are (batch,)."""

    def __init__(self, timeline: Timeline, tables: Tensors) -> None:
        self.ticks, self.day = timeline.ticks, timeline.day_ticks or timeline.ticks
        self.days = -(-self.ticks // self.day)
        self.span = math.log1p(self.ticks) / 2  # brings the logarithm of a gap to about 1
        self._gap_starts, ends, counts = tables["gaps"]
        self._typical_gap = (ends.log() * counts).sum() / counts.sum()
        self._periods, self._crowd_until = tables["periods"], tables["crowd"]
        self._crowd = self._crowd_until.diff()
        self._cycles = self._crowd.new_tensor(CYCLES)
        self._gap_cycles = self._crowd.new_tensor(GAP_CYCLES)

    def features(self, tick: Tensor, gap: Tensor, steps: Steps) -> Tensor:
        """(TIME_FEATURES, batch) of an edge at `tick`, `gap` after the one before."""
        rank, spacing = self._rank(gap), self.spacing(tick, steps)
        plain = stack(
            2 * tick / self.ticks - 1,
            ((steps.stop - tick).clamp(min=1) / self.ticks).log() / 2,
            2 * rank - 1,
            gap.log1p() / self.span,
            gap == 0,
            gap == 1,
            2 * self._rank(spacing.long()) - 1,
            (spacing.log() - self._typical_gap).clamp(-4, 4),
        )
        return torch.cat(
            [plain, waves(tick / self.day, self._cycles), waves(rank, self._gap_cycles)]
        )

    def spacing(self, tick: Tensor, steps: Steps) -> Tensor:
        """The gap at which the edges left would follow the window's real profile to its end."""
        cell, after = self._cell(tick), self._cell(steps.stop - 1) + 1
        crowd = (self._crowd_until.take(after) - self._crowd_until.take(cell)) / (
            after - cell
        ).clamp(min=1)
        even = (steps.stop - tick).clamp(min=1) / steps.left
        return even * (crowd / self._crowd.take(cell)).clamp(min=1e-3)

    def period(self, tick: Tensor) -> Tensor:
        return torch.searchsorted(self._periods, tick % self.day, right=True)

    def _rank(self, gap: Tensor) -> Tensor:
        """From 0 to 1: roughly, the share of real gaps that are shorter."""
        return torch.searchsorted(self._gap_starts, gap, right=True) / len(self._gap_starts)

    def _cell(self, tick: Tensor) -> Tensor:
        return (tick * (len(self._crowd) / self.ticks)).long().clamp_(0, len(self._crowd) - 1)
