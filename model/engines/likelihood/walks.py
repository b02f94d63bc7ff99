"""Walks as flat tensors, and what a step sees of its own walk's past.

A step has no other state, so training can take edges in any order, and generation is the same
code on tensors that fill as it goes.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from tggan.model.engines.layers import stack
from tggan.model.samples import Samples

SLOT_FEATURES = 15
LONGEST_REACH = 512


@dataclass(frozen=True)
class Walks:
    """Each is (edges + LONGEST_REACH,). Blank edges lead, so that a step can always look back."""

    source: Tensor
    target: Tensor
    tick: Tensor
    highest: Tensor  # the highest node of the walk so far

    @classmethod
    def blank(cls, edges: int, nodes: int, device: torch.device) -> Self:
        fills = (nodes, nodes, 0, -1)
        return cls(*(torch.full((LONGEST_REACH + edges,), fill, device=device) for fill in fills))

    @classmethod
    def of(cls, samples: Samples, nodes: int, device: torch.device) -> Self:
        walks = cls.blank(len(samples.tick), nodes, device)
        floor = samples.sample * nodes  # so that one running maximum restarts in each sample
        highest = np.maximum.accumulate(np.maximum(samples.source, samples.target) + floor) - floor
        columns = (samples.source, samples.target, samples.tick, highest)
        for mine, column in zip(walks.edges(), columns, strict=True):
            mine.copy_(torch.tensor(column))
        return walks

    def edges(self) -> list[Tensor]:
        """The columns without the blanks."""
        return [
            each[LONGEST_REACH:] for each in (self.source, self.target, self.tick, self.highest)
        ]


class Steps(NamedTuple):
    """One step in each of a batch of walks."""

    at: Tensor  # (batch,) the edge's position in `Walks.edges`
    place: Tensor  # (batch,) edges before it in its walk
    left: Tensor  # (batch,) edges from it to the walk's end, itself included
    context: Tensor  # (batch, columns)
    weekday: Tensor  # (batch,) of the window's first day


class Past(NamedTuple):
    """The latest edges, newest first, each in a slot that the network looks at."""

    source: Tensor  # (slots, batch)
    target: Tensor
    tick: Tensor
    filled: Tensor
    highest: Tensor  # (batch,)

    @classmethod
    def of(cls, walks: Walks, steps: Steps, slots: int) -> Self:
        back = torch.arange(1, slots + 1, device=steps.at.device)[:, None]
        filled = back <= steps.place
        at = (steps.at + (LONGEST_REACH - back)) * filled
        source, target, tick = (each.take(at) for each in (walks.source, walks.target, walks.tick))
        return cls(source, target, tick, filled, walks.highest.take(at[0]))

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
        ends = [
            each.unfold(0, reach, 1).index_select(0, first) for each in (walks.source, walks.target)
        ]
        inside = torch.arange(reach, 0, -1, device=first.device) <= steps.place[:, None]
        return cls(torch.stack(ends).int(), inside.expand(2, -1, -1))

    def partners(self, source: Tensor) -> "Urns":
        """An urn of the nodes that have sent to `source`, and one of those that it has sent to."""
        return Urns(self.nodes, (self.nodes == source[:, None].int()).flip(0) & self.inside)

    def sizes(self) -> Tensor:
        """(2, batch)."""
        return self.inside.sum(2, dtype=torch.int32)

    def counts(self, node: Tensor) -> Tensor:
        return ((self.nodes == node[:, None].int()) & self.inside).sum(2, dtype=torch.int32)

    def sample(self, urn: Tensor, walk: Tensor, share: Tensor) -> Tensor:
        """For some walks, the node that lies this share of the way through one of their urns."""
        until = self.inside[urn, walk].cumsum(1)
        position = torch.searchsorted(until, (share * until[:, -1]).long()[:, None], right=True)
        return self.nodes[urn, walk, position[:, 0]].long()
