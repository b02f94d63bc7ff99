"""Walks as flat tensors, and the steps along them.

A step has no other state, so training can take edges in any order, and generation is the same
code on tensors that fill as it goes. Nodes, ticks and counts are whole numbers held as floats.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from tggan.model.core.arrays import Ints
from tggan.model.core.samples import Samples
from tggan.model.engines.layers import columns

LONGEST_REACH = 256

# The rows of `WalkTable`: an edge, then running figures of its walk up to it.
SOURCE, TARGET, TICK = 0, 1, 2
HIGHEST = 3  # the highest node so far
EARLIER = 4  # how often its pair occurred within the reach of `NodeHistory`
REPEATS = 5  # how many edges so far had such an earlier one
HABIT = 6  # the sum of EARLIER so far


def exact_type(*largest: int) -> torch.dtype:
    """The smallest float type that holds the sum of two such integers exactly."""
    return torch.float32 if max(largest) < 2**23 else torch.float64


class Steps(NamedTuple):
    """One step in each of a batch of walks."""

    at: Tensor  # (batch,) the edge's position in `WalkTable.edges`
    place: Tensor  # (batch,) edges before it in its walk
    left: Tensor  # (batch,) edges from it to the walk's end, itself included
    start: Tensor  # (batch,) the earliest tick that the walk may use
    stop: Tensor  # (batch,) the one after the latest
    context: Tensor  # (columns, batch)
    weekday: Tensor  # (batch,) of the window's first day
    date: Tensor  # (batch,) that day's position among the dates' weights
    habits: Tensor  # (2, batch) of the whole walk

    def later(self, walks: Tensor | slice, place: Tensor | int) -> "Steps":
        """Some of these walks, that many edges on."""
        at, before, left, *rest = (columns(each, walks) for each in self)
        return Steps(at + place, before + place, left - place, *rest)

    def kinds(self) -> tuple["Steps", Tensor]:
        """One step from each run that differs only in `at`, and (batch,) the run of each."""
        changes = [torch.atleast_2d(each[..., 1:] != each[..., :-1]) for each in self[1:]]
        starts = torch.cat([self.at.new_ones(1, dtype=torch.bool), torch.cat(changes).any(0)])
        return self.later(starts.nonzero()[:, 0], 0), starts.cumsum(0) - 1


@dataclass(frozen=True)
class WalkTable:
    """Blank edges lead the table, so that a step can always look back."""

    padded: Tensor  # (rows, LONGEST_REACH + edges); with no reach, the rows end with HIGHEST

    @classmethod
    def blank(cls, edges: int, nodes: int, reach: int, like: Tensor) -> Self:
        """In a blank edge, the number of nodes stands for no node."""
        row = like.new_tensor([nodes, nodes, 0, -1, 0, 0, 0][: HABIT + 1 if reach else EARLIER])
        return cls(row[:, None].repeat(1, LONGEST_REACH + edges))

    @classmethod
    def of(cls, samples: Samples, nodes: int, reach: int, like: Tensor) -> Self:
        source, target, sample = samples.source, samples.target, samples.sample
        floor = sample * nodes  # so that one running maximum restarts in each sample
        highest = np.maximum.accumulate(np.maximum(source, target) + floor) - floor
        rows = [source, target, samples.tick, highest]
        if reach:
            earlier = _earlier(samples, reach)
            sums = (np.cumsum(each) for each in (earlier.clip(max=1), earlier))
            rows += [earlier, *(each - each[samples.starts][sample] for each in sums)]
        walks = cls.blank(len(sample), nodes, reach, like)
        for mine, row in zip(walks.edges, rows, strict=True):
            mine.copy_(torch.tensor(row))
        return walks

    @property
    def edges(self) -> Tensor:
        return self.padded[:, LONGEST_REACH:]

    def behind(self, steps: Steps, count: int) -> Tensor:
        """(rows, count, batch): the latest edges, newest first, and blank ones past the first."""
        back = torch.arange(1, count + 1, device=steps.at.device)[:, None]
        return columns(self.padded, (steps.at + (LONGEST_REACH - back)) * (back <= steps.place))

    def ends_behind(self, steps: Steps, count: int) -> Tensor:
        """(2, batch, count): sources and targets, oldest first, whichever walk they are of."""
        segments = self.padded[:TICK, LONGEST_REACH - count :].unfold(1, count, 1)
        ends = segments.new_empty(2, len(steps.at), count)
        for row, end in zip(segments, ends, strict=True):
            torch.index_select(row, 0, steps.at, out=end)
        return ends


def _earlier(samples: Samples, reach: int) -> Ints:
    """(edges,) how many of the `reach` edges before each, in its sample, have the same pair."""
    pair = samples.source << 32 | samples.target
    order = np.lexsort((pair, samples.sample))
    run = np.cumsum(
        (np.diff(pair[order], prepend=0) | np.diff(samples.sample[order], prepend=0)) != 0
    )
    spread = run * (len(order) + reach) + order  # ascending, with runs too far apart to meet
    earlier = np.empty_like(order)
    earlier[order] = np.arange(len(order)) - np.searchsorted(spread, spread - reach)
    return earlier
