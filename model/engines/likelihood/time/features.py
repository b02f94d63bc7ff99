"""Time features of a step: the time of day, the last gap, and the pace of the remaining edges."""

import math

import torch
from torch import Tensor

from tggan.model.core.timeline import Timeline
from tggan.model.engines.layers import Waves, columns, stack
from tggan.model.engines.likelihood.walks import Steps
from tggan.model.engines.run import Tensors

CYCLES, GAP_CYCLES = (1, 2, 3, 4), (1, 2)
TIME_FEATURES = 2 * len(CYCLES) + 2 * len(GAP_CYCLES) + 8
CELLS_PER_NAT = 100  # a gap's features are looked up, to within a hundredth of it


class TimeFeatures:
    """Ticks and gaps are (batch,)."""

    def __init__(self, timeline: Timeline, tables: Tensors) -> None:
        self.ticks, self.day = timeline.ticks, timeline.cycle
        self.days = -(-self.ticks // self.day)
        self.span = math.log1p(self.ticks) / 2  # brings the logarithm of a gap to about 1
        starts, ends, counts = tables["gaps"]
        self._typical_gap = float((ends.log() * counts).sum() / counts.sum())
        self._periods, self._waves = tables["periods"], Waves(CYCLES, self.day, starts.device)
        self._of_gap = self._gap_features(starts)
        self._cells, self._relative_density = (
            len(tables["crowd"]) - 1,
            _relative_density(tables["crowd"]).flatten(),
        )

    def features(self, tick: Tensor, gap: Tensor, spacing: Tensor, stop: Tensor) -> list[Tensor]:
        """TIME_FEATURES rows in all, of an edge at `tick`, `gap` after the one before."""
        plain = stack(
            tick * (2 / self.ticks) - 1,
            (stop - tick).clamp_(min=1).div_(self.ticks).log_().div_(2),
            self._of_gap[0].index_select(0, self._gap_cell(spacing.floor())),
            (spacing.log() - self._typical_gap).clamp_(-4, 4),
        )
        return [plain, self._waves(tick), columns(self._of_gap, self._gap_cell(gap))]

    def spacing(self, tick: Tensor, steps: Steps) -> Tensor:
        """The gap at which the edges left would follow the window's real profile to its end."""
        cells = self._cell(tick) * self._cells + self._cell(steps.stop - 1)
        even = (steps.stop - tick).clamp_(min=1) / steps.left
        return even.mul_(self._relative_density.index_select(0, cells))

    def period(self, tick: Tensor) -> Tensor:
        return torch.searchsorted(self._periods, tick.long() % self.day, right=True)

    def _cell(self, tick: Tensor) -> Tensor:
        return (tick * (self._cells / self.ticks)).clamp_(0, self._cells - 1).long()

    def _gap_cell(self, gap: Tensor) -> Tensor:
        return gap.clamp(0, self.ticks).log1p_().mul_(CELLS_PER_NAT).long()

    def _gap_features(self, starts: Tensor) -> Tensor:
        """(8, cells). A gap's rank, from 0 to 1, is roughly the share of real ones below it."""
        cells = int(2 * self.span * CELLS_PER_NAT) + 2
        logs = torch.arange(1, cells + 1, device=starts.device, dtype=torch.float64) / CELLS_PER_NAT
        gap = logs.expm1().long()
        rank = torch.searchsorted(starts, gap, right=True) / len(starts)
        plain = stack(2 * rank - 1, gap.log1p() / self.span, gap == 0, gap == 1)
        return torch.cat([plain, Waves(GAP_CYCLES, 1, starts.device)(rank)])


def _relative_density(until: Tensor) -> Tensor:
    """(cells, cells): how busy the window is from one cell through another, over the first alone.

    `until` is the running share of edges over the window's cells.
    """
    cell = torch.arange(len(until) - 1, device=until.device)
    mean = (until[1:] - until[:-1, None]) / (cell + 1 - cell[:, None]).clamp(min=1)
    return (mean / until.diff()[:, None]).clamp(min=1e-3)
