"""Predict the day of the next edge, in a window of several days."""

import numpy as np
import torch
from torch import Tensor

from tggan.model.core.arrays import Ints
from tggan.model.core.samples import Orders, Samples
from tggan.model.core.schema import Schema
from tggan.model.core.timeline import Timeline
from tggan.model.engines.layers import TINY, columns, pick
from tggan.model.engines.likelihood.time.mixture import (
    CLOCK_BINS,
    Budget,
    TimeHead,
    mixture_log_prob,
)
from tggan.model.engines.sampling import draw, uniform

EMPTY_DATE = 1e-6  # the weight of a date with no edges, where a usual one has 1
PSEUDO_COUNT = 20  # added to both sides of a ratio of counts


def date_weights(timeline: Timeline, samples: Samples) -> Tensor:
    """Running totals of each date's volume: typical weeks from a Monday, then the real dates."""
    day, window = timeline.cycle, samples.window[samples.sample]
    first_window = window.min()
    edges = np.bincount(((window - first_window) * timeline.stride + samples.tick) // day)
    dates = np.arange(np.flatnonzero(edges)[0], len(edges))
    weekday = (dates + timeline.weekday(first_window)) % 7
    usual = edges[edges > 0].mean()
    # The upper quartile, which neither holidays nor a hole in the upload pull down to nothing.
    week = [
        np.quantile(edges[dates[weekday == n]], 0.75) if n in weekday else usual for n in range(7)
    ]
    week = week if any(week) else [usual] * 7
    weights = np.r_[np.resize(week, _days(timeline) + 7), edges, np.zeros(_days(timeline))]
    return torch.tensor(np.r_[0, np.cumsum(weights / usual + EMPTY_DATE)])


def raked(until: Tensor, schema: Schema, real: Samples, drawn: Samples) -> Tensor:
    """`date_weights`, corrected by how far drawn samples missed the real ones' dates."""
    timeline, size = schema.timeline, len(until) - 1
    typical = _days(timeline) + 7
    first_weekday = timeline.weekday(np.array(schema.volumes.window[0]))
    weekday = np.r_[np.arange(typical), first_weekday + np.arange(size - typical)] % 7
    counts = []
    for each in (real, drawn):
        dates = first_dates(schema, each)[each.sample] + each.tick // timeline.cycle
        edges = np.bincount(dates, minlength=size).astype(float)
        edges[:typical] = np.bincount(weekday, edges)[weekday[:typical]]
        counts.append(edges + PSEUDO_COUNT)
    weights = (until.diff() - EMPTY_DATE) * until.new_tensor(counts[0] / counts[1])
    return torch.cat([until[:1], (weights + EMPTY_DATE).cumsum(0)])


def first_dates(schema: Schema, orders: Orders) -> Ints:
    """Where each walk's window starts in `date_weights`."""
    timeline, first_window = schema.timeline, schema.volumes.window[0]
    stride = timeline.stride // timeline.cycle
    real = _days(timeline) + 7 + (orders.window - first_window) * stride
    return (
        real
        if orders.typical is None
        else np.where(orders.typical, timeline.weekday(orders.window), real)
    )


def week_bins(timeline: Timeline) -> Tensor:
    """Bins of whole weeks, which suit a window that starts on any weekday."""
    size = 7 * (_days(timeline) // (7 * CLOCK_BINS) + 1)
    starts = torch.arange(0, _days(timeline), size)
    return torch.stack([starts, starts + size, torch.ones_like(starts)])


def _days(timeline: Timeline) -> int:
    return -(-timeline.ticks // timeline.cycle)


class DayHead(TimeHead):
    """Weights each day by its date's volume, which reproduces seasons and holidays.

    `date` is (batch,): where the window starts in `until`, the table of `date_weights`.
    """

    def __init__(self, width: int, gaps: Tensor, weeks: Tensor, days: int, until: Tensor) -> None:
        super().__init__(width, gaps, weeks, days)
        self.until = until

    def day_log_prob(self, state: Tensor, budget: Budget, date: Tensor, day: Tensor) -> Tensor:
        logits, weights, before, volume = self._weighed(state, budget, date)
        low, high = (self.until.take(date + day.long() + step) for step in (0, 1))
        inside = (before <= low) & ((low + high) / 2 < before + volume)
        return mixture_log_prob(logits, weights, inside * (high - low) / volume.clamp(min=TINY))

    def sample_day(
        self, state: Tensor, budget: Budget, date: Tensor, rng: torch.Generator
    ) -> Tensor:
        logits, weights, before, volume = self._weighed(state, budget, date)
        choice = draw(logits, uniform(logits, rng), weights)
        point = pick(before, choice) + uniform(choice, rng) * pick(volume, choice)
        day = torch.searchsorted(self.until, point, right=True) - 1 - date
        return day.to(budget.now.dtype).clamp_(budget.now, budget.stop - 1)

    def _weighed(self, state: Tensor, budget: Budget, date: Tensor) -> tuple[Tensor, ...]:
        """(ranges, batch) each: logits, weights, the volume before each range, and that in it."""
        (logits, start, width), share = self.ranges(state, budget, None)
        first = (date + budget.now.long() + start.long()).clamp_(max=len(self.until) - 1)
        before, after = columns(self.until, first), columns(self.until, first + width.long())
        volume = after - before
        # A walk that is under way today goes on, however quiet the date.
        weights = torch.where((self.start == 0) & (self.width == 1), 1, volume.float() / self.width)
        weights.mul_(volume > 2 * EMPTY_DATE * width).add_(share, alpha=TINY)
        return logits, weights.float(), before, volume
