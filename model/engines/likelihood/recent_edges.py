"""Features of a walk's latest edges. Each edge has a slot, newest first."""

from typing import Any, NamedTuple, Self, cast

import torch
from torch import Tensor

from tggan.model.engines.layers import at_most, equal, stack
from tggan.model.engines.likelihood.nodes.history import NodeHistory
from tggan.model.engines.likelihood.time.mixture import Budget
from tggan.model.engines.likelihood.walks import EARLIER, SOURCE, TICK

SLOT_FEATURES = 16


class RecentEdges(NamedTuple):
    ends: Tensor  # (2, slots, batch) sources and targets; the number of nodes in an empty slot
    tick: Tensor  # (slots, batch)
    filled: Tensor
    earlier: Tensor

    @classmethod
    def of(cls, behind: Tensor, start: Tensor, nodes: int) -> Self:
        """`behind` is from `WalkTable.behind`. An empty slot has the walk's `start` as its tick."""
        filled = at_most(behind[SOURCE], nodes - 1)
        earlier = behind[EARLIER] if len(behind) > EARLIER else torch.zeros_like(filled)
        return cls(behind[:TICK], torch.maximum(behind[TICK], start), filled, earlier)

    def newest(self, slots: int) -> "RecentEdges":
        return (
            self
            if slots == len(self.tick)
            else RecentEdges(*(each[..., :slots, :] for each in self))
        )

    def features(self, span: float) -> Tensor:
        """(SLOT_FEATURES, slots, batch): how each slot relates to the last edge and the others.

        Empty slots change nothing for the filled ones, so generation leaves them out.
        """
        ends, tick = self.ends, self.tick
        (source, target), slots = ends, len(tick)
        meets = equal(ends[:, None], ends[None, :, :1]).flatten(0, 1)
        same = equal(source[:, None], source).mul_(equal(target[:, None], target))
        newer = same.new_ones(slots, slots).tril_(-1)  # whether the second is newer than the first
        repeated = (same * newer[..., None]).sum(1).clamp_(max=1)
        later = newer.sum(1, keepdim=True).sign_()
        age, tied, as_last = tick[:1] - tick, equal(tick, tick.roll(1, 0)), meets[0] * meets[3]
        plain = stack(
            age.log1p() / span,
            equal(age, 0),
            equal(age, 1),
            equal(((1 - tied) * later).cumsum(0), 1),  # whether it is of the moment before the last
            repeated,
            as_last,
            same.sum(1).log_(),
            self.earlier.log1p(),
            equal(source, target),
        )
        of_older = (stack(tied, repeated, as_last) * (self.filled * later)).roll(-1, 1)
        return torch.cat([plain, of_older, meets])


class Observation(NamedTuple):
    """The encoded walk so far, from which a step draws its edge."""

    state: Tensor  # (width, batch)
    recent: RecentEdges  # at least three slots
    past: RecentEdges  # the slots that the network looks at
    slots: Tensor  # (slot width, slots, batch)
    last: Tensor  # (rows of `WalkTable`, batch) the last edge
    histories: NodeHistory | None
    budget: Budget
    spacing: Tensor  # (batch,) see `TimeFeatures.spacing`
    in_time: Tensor  # (batch,) false where no time is left, and `budget` is a placeholder

    def spread(self, kind: Tensor) -> "Observation":
        """Gather the batch's columns `kind`. There must be no histories."""

        def spread(part: Any) -> Any:
            if isinstance(part, Tensor):
                return part.gather(-1, kind.expand(*part.shape[:-1], -1))
            return part and part._make(map(spread, part))

        return cast(Observation, spread(self))
