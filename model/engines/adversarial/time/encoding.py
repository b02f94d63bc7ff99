"""Encode times for the networks, and hold the time budget of a walk's next edge."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

WAVES = (1, 2, 3, 4, 6, 12)  # cycles in a period


@dataclass(frozen=True)
class TimeBudget:
    """The ticks that an edge may take. Each field is (edges,)."""

    before: Tensor  # the tick of the edge before; 0 at a sample's start
    earliest: Tensor  # past the window once the budget is spent
    left: Tensor  # edges that must still fit, this one included


@dataclass(frozen=True)
class TimeScale:
    """Converts ticks to moments, the networks' features of a time.

    A moment is the share of the window that remains and, if `fine`, the log of the gap.
    """

    ticks: int
    period: int  # a day in longer windows, else the window
    min_gap: int
    fine: bool

    @property
    def moment_size(self) -> int:
        return 2 if self.fine else 1

    def moment(self, before: Tensor, gap: Tensor) -> Tensor:
        """(..., moment_size). It passes gradients to `gap`."""
        budget = 1 - (before + gap) / self.ticks
        return torch.stack([budget, gap.log1p() / 4] if self.fine else [budget], -1)

    def moments(self, ticks: Tensor) -> Tensor:
        """The moments of (walks, steps) ticks. The first gap is from the window's start."""
        before = F.pad(ticks[:, :-1], (1, 0))
        return self.moment(before, ticks - before)


class TimeEncoder(nn.Module):
    """Embeds a moment for the generator. On a fine scale it adds the time of day."""

    speeds: Tensor

    def __init__(self, clock: TimeScale, width: int) -> None:
        super().__init__()
        self.clock = clock
        self.dense = nn.Linear(4 + 2 * len(WAVES) if clock.fine else 1, width)
        speeds = torch.tensor(WAVES) * (2 * math.pi * clock.ticks / clock.period)
        self.register_buffer("speeds", speeds, persistent=False)

    def forward(self, moment: Tensor) -> Tensor:
        """(..., moment_size) to (..., width)."""
        if self.clock.fine:
            # These features are detached, since their large gradients would swamp the others.
            budget, log_gap = moment.detach().chunk(2, -1)
            angle = (1 - budget) * self.speeds
            log_budget = (budget.clamp(min=0) * self.clock.ticks).log1p() / 4
            moment = torch.cat([moment, log_gap == 0, log_budget, angle.sin(), angle.cos()], -1)
        encoded: Tensor = self.dense(moment)
        return encoded
