"""Time as the paper draws it: a decoder's number, bounded to the budget and put on the grid."""

import torch
from torch import Tensor, nn

from tggan.model.engines.adversarial.chance import Chance
from tggan.model.engines.adversarial.clock import Clock, Room
from tggan.model.engines.adversarial.constraints import CONSTRAINTS
from tggan.model.engines.adversarial.decoders import DECODERS
from tggan.model.engines.adversarial.settings import Settings

SCORE_WEIGHT = 10.0  # brings a score on [0, 1] to the size of a node's log likelihood


class ContinuousTime(nn.Module):
    """The bounded value is the new budget or, on a fine clock, one less the gap's log share.

    Either way its top is the earliest tick, and 0 spends the whole budget: that gives the tick
    just past the window, at which assembly ends the sample.
    """

    def __init__(self, width: int, clock: Clock, settings: Settings) -> None:
        super().__init__()
        self.clock = clock
        self.decoder = DECODERS[settings.time_decoder](width, settings.time_projection)
        self.constraint = CONSTRAINTS[settings.time_constraint]()

    def loss(self, state: Tensor, room: Room, tick: Tensor, chance: Chance) -> Tensor:
        """(edges,) the ranked probability score, which needs two draws and no density."""
        free, wait = self._free(room), (tick - room.earliest).clamp(min=0)
        if self.clock.fine:
            real = 1 - wait.log1p() / free.log1p()
        else:
            real = (free - wait) / self.clock.ticks
        one, other = self._value(state, free, chance), self._value(state, free, chance)
        return SCORE_WEIGHT * ((one - real).abs() + (other - real).abs() - (one - other).abs()) / 2

    def draw(self, state: Tensor, room: Room, chance: Chance) -> tuple[Tensor, Tensor]:
        """Each edge's tick and moment."""
        free = self._free(room)
        value = self._value(state, free, chance)
        if self.clock.fine:
            wait = ((1 - value) * free.log1p()).expm1()
        else:
            wait = (free / self.clock.ticks - value) * self.clock.ticks
        # Rounding to the nearest tick would let small waits stand still on the last one.
        whole = (wait.detach().nan_to_num() + chance.uniform(len(wait))).clamp(min=0).long()
        tick = room.earliest + torch.where(value > 0, whole, free)
        return tick, self.clock.moment(room.before, tick - room.before + (wait - wait.detach()))

    def _free(self, room: Room) -> Tensor:
        return (self.clock.ticks - room.earliest).clamp(min=1)

    def _value(self, state: Tensor, free: Tensor, chance: Chance) -> Tensor:
        top = free / (free if self.clock.fine else self.clock.ticks)
        value: Tensor = self.constraint(self.decoder(state, chance), top)
        return value
