"""Walks as flat tensors, and what a step sees of its own walk's past.

A step has no other state, so training can take edges in any order, and generation is the same
code on tensors that fill as it goes.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from tggan.model.engines.layers import stack, uniform
from tggan.model.samples import Samples

SLOT_FEATURES = 15


@dataclass(frozen=True)
class Walks:
    """Each is (edges + 1,). The last entry is the edge that stands before any walk's first."""

    source: Tensor
    target: Tensor
    tick: Tensor
    highest: Tensor  # the highest node of the walk so far

    @classmethod
    def blank(cls, edges: int, nodes: int, device: torch.device) -> Self:
        return cls(
            *(torch.full((edges + 1,), fill, device=device) for fill in (nodes, nodes, 0, -1))
        )

    @classmethod
    def of(cls, samples: Samples, nodes: int, device: torch.device) -> Self:
        walks = cls.blank(len(samples.tick), nodes, device)
        floor = samples.sample * nodes  # so that one running maximum restarts in each sample
        highest = np.maximum.accumulate(np.maximum(samples.source, samples.target) + floor) - floor
        walks.write(
            slice(-1), *map(torch.tensor, (samples.source, samples.target, samples.tick, highest))
        )
        return walks

    def write(
        self, at: Tensor | slice, source: Tensor, target: Tensor, tick: Tensor, highest: Tensor
    ) -> None:
        self.source[at], self.target[at] = source, target
        self.tick[at], self.highest[at] = tick, highest


class Steps(NamedTuple):
    """One step in each of a batch of walks."""

    at: Tensor  # (batch,) the edge's position in `Walks`
    place: Tensor  # (batch,) edges before it in its walk
    left: Tensor  # (batch,) edges from it to the walk's end, itself included
    context: Tensor  # (batch, columns)
    weekday: Tensor  # (batch,) of the window's first day


class Past(NamedTuple):
    """Slots of earlier edges: the most recent ones, newest first, then older ones at random.

    The random ones make an urn: what a walk has done often, it is likely to see and do again.
    """

    source: Tensor  # (slots, batch)
    target: Tensor
    tick: Tensor
    filled: Tensor
    highest: Tensor  # (batch,)

    @classmethod
    def of(
        cls, walks: Walks, steps: Steps, recent: int, older: int, rng: torch.Generator | None
    ) -> Self:
        back = torch.arange(1, recent + older + 1, device=steps.at.device)[:, None]
        filled = back <= steps.place
        if older:
            # One from each equal stretch of the older edges, or all of them if they are few.
            stretch = ((steps.place - recent) / older).clamp(min=1)
            back = back.repeat(1, len(stretch))
            nth = back[recent:] - recent - 1 + uniform(back[recent:], rng)
            back[recent:] = recent + 1 + (nth * stretch).long()
            back = torch.minimum(back, steps.place)
        at = torch.where(filled, steps.at - back, len(walks.tick) - 1)
        columns = (walks.source, walks.target, walks.tick)
        source, target, tick = (column.take(at) for column in columns)
        return cls(source, target, tick, filled, walks.highest.take(at[0]))

    def features(self, span: float) -> Tensor:
        """(SLOT_FEATURES, slots, batch): how each slot stands to the last edge and to the others."""
        source, target, tick = self.source, self.target, self.tick
        pair = source << 32 | target
        same = pair[:, None] == pair  # (slots, slots, batch)
        newer = torch.ones(len(pair), len(pair), 1, dtype=torch.bool, device=pair.device)
        newer = newer[..., 0].tril(-1)[..., None]
        repeated = (same & newer).any(1)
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
