"""Predict the next edge's time: in one draw or, in a window of several days, the day first."""

import torch
from torch import Tensor, nn

from tggan.model.engines.layers import NEVER, Embedding, Layer, equal, stack
from tggan.model.engines.likelihood.recent_edges import Observation
from tggan.model.engines.likelihood.time.days import DayHead
from tggan.model.engines.likelihood.time.features import TimeFeatures
from tggan.model.engines.likelihood.time.mixture import Budget, Ranges, TimeHead
from tggan.model.engines.likelihood.walks import Steps
from tggan.model.engines.run import Tensors

PACES = (0, 0.15, 0.35, 0.6, 0.9, 1.3, 1.9, 2.8, 4.5, 8)  # multiples of the expected gap
ROUTINE = 1 / 72  # of a day: how far a habitual trip strays from its usual time, either way


class SingleDrawTime(nn.Module):
    """One draw. Long walks get extra ranges, in multiples of their remaining edges' mean gap.

    These pull a walk back when it runs ahead of the clock or falls behind.
    """

    def __init__(self, width: int, clock: TimeFeatures, tables: Tensors, long: bool) -> None:
        super().__init__()
        self.paces = torch.tensor(PACES, device=tables["gaps"].device)[:, None]
        self.head = TimeHead(width, tables["gaps"], tables["clock"], clock.ticks)
        self.paced = Layer(width, len(PACES) - 1) if long else None
        if self.paced is not None:
            self.paced.bias.data = (-40 * (-self.paces).exp().diff(dim=0)).log()

    def log_prob(self, state: Tensor, observed: Observation, steps: Steps, tick: Tensor) -> Tensor:
        """state: (width, batch); tick: (batch,)."""
        return self.head.log_prob(state, observed.budget, tick, self._paced(state, observed))

    def sample(
        self, state: Tensor, observed: Observation, steps: Steps, rng: torch.Generator
    ) -> Tensor:
        return self.head.sample(state, observed.budget, rng, self._paced(state, observed))

    def _paced(self, state: Tensor, observed: Observation) -> Ranges | None:
        if self.paced is None:
            return None
        cuts = (self.paces * observed.spacing).round_()
        return Ranges(self.paced(state), cuts[:-1], cuts.diff(dim=0).clamp_(min=1))


class MultiDayTime(nn.Module):
    """The day, then the time of day. Extra ranges around recent edges' times give routines."""

    def __init__(self, width: int, slot_width: int, clock: TimeFeatures, tables: Tensors) -> None:
        super().__init__()
        self.clock = clock
        self.day = DayHead(width, tables["day_gaps"], tables["weeks"], clock.days, tables["dates"])
        self.head = TimeHead(width, tables["gaps"], tables["clock"], clock.day)
        self.hidden, self.weekday = Layer(width + 4, width), Embedding(7, width)
        self.routine = Layer(width, slot_width + 1)

    def log_prob(self, state: Tensor, observed: Observation, steps: Steps, tick: Tensor) -> Tensor:
        day = self._day_of(tick)
        of_day = self.day.day_log_prob(state, self._in_days(observed.budget), steps.date, day)
        state, budget, routine = self._on_day(state, observed, steps, day)
        return of_day + self.head.log_prob(state, budget, tick - day * self.clock.day, routine)

    def sample(
        self, state: Tensor, observed: Observation, steps: Steps, rng: torch.Generator
    ) -> Tensor:
        day = self.day.sample_day(state, self._in_days(observed.budget), steps.date, rng)
        state, budget, routine = self._on_day(state, observed, steps, day)
        return day * self.clock.day + self.head.sample(state, budget, rng, routine)

    def _day_of(self, tick: Tensor) -> Tensor:
        return (tick / self.clock.day).floor_()

    def _in_days(self, budget: Budget) -> Budget:
        return Budget(self._day_of(budget.now), self._day_of(budget.stop - 1) + 1, budget.others)

    def _on_day(
        self, state: Tensor, observed: Observation, steps: Steps, day: Tensor
    ) -> tuple[Tensor, Budget, Ranges]:
        """The state once the day is known, the budget within it, and the ranges of the routine."""
        ticks, past = self.clock.day, observed.past
        ahead = day - self._day_of(observed.budget.now)
        features = stack(equal(ahead, 0), equal(ahead, 1), ahead.log1p(), day / self.clock.days)
        state = self.hidden(state, features).add_(self.weekday((steps.weekday + day.long()) % 7))
        now, stop = ((tick - day * ticks).clamp_(0, ticks) for tick in observed.budget[:2])
        query, reach = self.routine(state.relu_()), int(ticks * ROUTINE)
        logits = (observed.slots * query[1:, None]).sum(0) + query[0] + (1 - past.filled) * NEVER
        start = past.tick - self._day_of(past.tick) * ticks - (now + reach)
        routine = Ranges(logits, start, torch.full_like(start, 2 * reach + 1))
        return state, Budget(now, stop, 0 * now), routine
