"""Walks as flat tensors, and what a step sees of its own walk's past.

A step has no other state, so training can take edges in any order, and generation is the same
code on tensors that fill as it goes.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from tggan.model.arrays import Ints
from tggan.model.engines.layers import stack
from tggan.model.engines.likelihood.times import Budget
from tggan.model.samples import Samples

SLOT_FEATURES = 16
LONGEST_REACH = 256


class Edge(NamedTuple):
    """An edge of a walk, and running figures of the walk up to it. Each is a batch of them."""

    source: Tensor
    target: Tensor
    tick: Tensor
    highest: Tensor  # the highest node so far
    earlier: Tensor  # how often its pair occurred within the reach of the urns
    repeats: Tensor  # how many edges so far had such an earlier one
    habit: Tensor  # the sum of `earlier` so far


@dataclass(frozen=True)
class Walks:
    """Blank edges lead each column, so that a step can always look back."""

    padded: Edge  # (LONGEST_REACH + edges,) each

    @classmethod
    def blank(cls, edges: int, nodes: int, reach: int, device: torch.device) -> Self:
        size = LONGEST_REACH + edges
        columns = [torch.full((size,), fill, device=device) for fill in (nodes, nodes, 0, -1)]
        zero = columns[0].new_zeros(1).expand(size)  # takes no memory, where there are no urns
        return cls(Edge(*columns, *(zero.clone() if reach else zero for _ in range(3))))

    @classmethod
    def of(cls, samples: Samples, nodes: int, reach: int, device: torch.device) -> Self:
        source, target, sample = samples.source, samples.target, samples.sample
        floor = sample * nodes  # so that one running maximum restarts in each sample
        highest = np.maximum.accumulate(np.maximum(source, target) + floor) - floor
        columns = [source, target, samples.tick, highest]
        if reach:
            earlier = _earlier(samples, reach)
            sums = (np.cumsum(each) for each in (earlier.clip(max=1), earlier))
            columns += [earlier, *(each - each[samples.starts][sample] for each in sums)]
        walks = cls.blank(len(sample), nodes, reach, device)
        for mine, column in zip(walks.edges, columns, strict=False):
            mine.copy_(torch.tensor(column))
        return walks

    @property
    def edges(self) -> Edge:
        return Edge(*(column[LONGEST_REACH:] for column in self.padded))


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


class Steps(NamedTuple):
    """One step in each of a batch of walks."""

    at: Tensor  # (batch,) the edge's position in `Walks.edges`
    place: Tensor  # (batch,) edges before it in its walk
    left: Tensor  # (batch,) edges from it to the walk's end, itself included
    start: Tensor  # (batch,) the earliest tick that the walk may use
    stop: Tensor  # (batch,) the one after the latest
    context: Tensor  # (batch, columns)
    weekday: Tensor  # (batch,) of the window's first day
    date: Tensor  # (batch,) that day's position among the dates' weights
    habits: Tensor  # (batch, 2) of the whole walk

    def later(self, walks: Tensor | slice, place: Tensor | int) -> "Steps":
        """Some of these walks, that many edges on."""
        at, before, left, *rest = (column[walks] for column in self)
        return Steps(at + place, before + place, left - place, *rest)


class Past(NamedTuple):
    """The latest edges, newest first, each in a slot that the network looks at."""

    source: Tensor  # (slots, batch)
    target: Tensor
    tick: Tensor
    filled: Tensor
    earlier: Tensor
    last: Edge  # (batch,) each

    @classmethod
    def of(cls, walks: Walks, steps: Steps, slots: int) -> Self:
        back = torch.arange(1, slots + 1, device=steps.at.device)[:, None]
        filled = back <= steps.place
        at = (steps.at + (LONGEST_REACH - back)) * filled
        edges = walks.padded
        source, target, tick, earlier = (each.take(at) for each in (*edges[:3], edges.earlier))
        tick = torch.maximum(tick, steps.start)
        return cls(
            source, target, tick, filled, earlier, Edge(*(each.take(at[0]) for each in edges))
        )

    def features(self, span: float) -> Tensor:
        """(SLOT_FEATURES, slots, batch): how each slot stands to the last edge and the others."""
        source, target, tick = self.source, self.target, self.tick
        pair = source << 32 | target
        same = pair[:, None] == pair  # (slots, slots, batch)
        slot = torch.arange(len(pair), device=pair.device)
        repeated = (same & (slot[:, None] > slot)[..., None]).any(1)
        age = tick[0] - tick
        moments_ago = (tick != tick.roll(1, 0)).cumsum(0) - (tick[0] != tick[-1]).long()

        def of_older(flag: Tensor) -> Tensor:
            return flag.roll(-1, 0) & self.filled.roll(-1, 0)

        return stack(
            age.log1p() / span,
            age == 0,
            age == 1,
            moments_ago == 1,
            tick == tick.roll(-1, 0),
            repeated,
            of_older(repeated),
            same[0],
            of_older(same[0]),
            same.sum(1).log(),
            self.earlier.log1p(),
            source == target,
            source == source[0],
            source == target[0],
            target == source[0],
            target == target[0],
        )


class Urns(NamedTuple):
    """Nodes from a long stretch of the past, to draw from evenly.

    What a walk has done often it is likely to do again: this gives habits and conversations.
    """

    nodes: Tensor  # (2, batch, reach)
    inside: Tensor  # the same shape, or one that broadcasts to it

    @classmethod
    def of(cls, walks: Walks, steps: Steps, reach: int) -> Self:
        """An urn of earlier sources and one of earlier targets."""
        first = steps.at + (LONGEST_REACH - reach)
        ends = [each.unfold(0, reach, 1).index_select(0, first) for each in walks.padded[:2]]
        inside = torch.arange(reach, 0, -1, device=first.device) <= steps.place[:, None]
        return cls(torch.stack(ends), inside.expand(2, -1, -1))

    def partners(self, source: Tensor) -> "Urns":
        """An urn of the nodes that have sent to `source`, and one of those that it has sent to."""
        return Urns(self.nodes, (self.nodes == source[:, None]).flip(0) & self.inside)

    def sizes(self) -> Tensor:
        """(2, batch)."""
        return self.inside.sum(2, dtype=torch.int32)

    def counts(self, node: Tensor) -> Tensor:
        return ((self.nodes == node[:, None]) & self.inside).sum(2, dtype=torch.int32)

    def familiarity(self, groups: Tensor, count: int) -> Tensor:
        """(4, batch, count): whether each group is in each urn, and the log of how often.

        `groups` is the group of each of `nodes`.
        """
        counts = torch.zeros(*groups.shape[:2], count + 1, device=groups.device)
        counts = counts.scatter_add_(2, groups, self.inside.float())[..., :count]
        return torch.cat([counts.clamp(max=1), counts.log1p()])

    def count_pair(self, source: Tensor, target: Tensor) -> Tensor:
        """(batch,) how many edges within reach run from `source` to `target`."""
        return self.partners(source).counts(target)[1].long()

    def sample(self, urn: Tensor, walk: Tensor, share: Tensor) -> Tensor:
        """For some walks, the node that lies this share of the way through one of their urns."""
        until = self.inside[urn, walk].cumsum(1)
        position = torch.searchsorted(until, (share * until[:, -1]).long()[:, None], right=True)
        return self.nodes[urn, walk, position[:, 0]]


class Seen(NamedTuple):
    """What a step knows before it chooses anything."""

    state: Tensor  # (batch, width)
    past: Past
    slots: Tensor  # (slot width, slots, batch)
    urns: Urns | None
    budget: Budget
    in_time: Tensor  # (batch,) false where the real budget is spent, and `budget` only stands in
