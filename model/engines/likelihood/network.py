"""One step of a walk: its time, then its source, then its target."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tggan.model.engines.groups import GroupEmbedding
from tggan.model.engines.layers import NEVER, ContextEmbedding, embedding, stack, waves
from tggan.model.engines.likelihood.lookups import Evidence, Lookups
from tggan.model.engines.likelihood.nodes import NodeHead, Options
from tggan.model.engines.likelihood.tables import (
    SOURCE_TABLES,
    TARGET_TABLES,
    source_keys,
    target_keys,
)
from tggan.model.engines.likelihood.times import TimeHead
from tggan.model.engines.likelihood.walks import SLOT_FEATURES, Past, Steps, Walks
from tggan.model.engines.run import Tensors
from tggan.model.schema import Schema

CYCLES, GAP_CYCLES = (1.0, 2.0, 3.0, 4.0), (1.0, 2.0)
TIME_FEATURES = 2 * len(CYCLES) + 2 * len(GAP_CYCLES) + 8
WALK_FEATURES, DAY_FEATURES, SOURCE_FEATURES = 9, 4, 7
ROUTINE = 1 / 72  # of a day: how far a habitual trip strays from its usual time, either way


@dataclass(frozen=True)
class Design:
    width: int
    slot_width: int
    recent: int  # slots for the latest edges
    older: int  # slots for earlier ones
    dropout: float
    ordered: bool  # whether every edge is written from the lower node to the higher


class _Seen(NamedTuple):
    """What a step knows before it chooses anything."""

    state: Tensor  # (batch, width)
    past: Past
    slots: Tensor  # (slots, batch, slot width)
    now: Tensor  # (batch,) the earliest tick allowed


class WalkNetwork(nn.Module):
    def __init__(self, schema: Schema, design: Design, tables: Tensors) -> None:
        super().__init__()
        self.design, self.min_gap = design, schema.min_gap
        self.nodes, self.ticks = len(schema.nodes.names), schema.timeline.ticks
        # In a window of several days, a step draws the day and then the time of day.
        self.day = schema.timeline.day_ticks or self.ticks
        self.days = -(-self.ticks // self.day)
        self.span = math.log1p(self.ticks) / 2
        self.group, self.periods, traits = tables["group"], tables["periods"], tables["traits"]
        self.cycles, self.gap_cycles = (
            torch.tensor(c, device=traits.device) for c in (CYCLES, GAP_CYCLES)
        )
        width, narrow = design.width, design.slot_width

        self.slot = nn.Linear(SLOT_FEATURES, narrow, bias=False)
        self.slot_place = embedding(design.recent + design.older, narrow)
        self.slot_ends = nn.ModuleList(GroupEmbedding(traits, narrow) for _ in range(2))
        self.walk = nn.Linear(WALK_FEATURES + TIME_FEATURES, width)
        self.memory = nn.Linear(3 * narrow, width, bias=False)
        self.last_ends = nn.ModuleList(GroupEmbedding(traits, width) for _ in range(2))
        self.context = ContextEmbedding(schema.context_sizes, width)
        self.before_time = nn.Linear(width, width)
        self.time = TimeHead(width, tables["gaps"], tables["clock"], self.day)
        if self.days > 1:
            self.weekday, self.next_weekday = embedding(7, width), embedding(7, width)
            self.next_day = TimeHead(width, tables["day_gaps"], tables["days"], self.days)
            self.at_day = nn.Linear(DAY_FEATURES, width)
            self.before_clock = nn.Linear(width, width)
            self.routine = nn.Linear(width, narrow + 1)
        self.before_source = nn.Linear(width, width)
        self.at_time = nn.Linear(TIME_FEATURES, width, bias=False)
        self.before_target = nn.Linear(width, width)
        self.at_source = nn.Linear(SOURCE_FEATURES, width, bias=False)
        self.of_source = GroupEmbedding(traits, width)

        def head(end: str, hints: int, count: int) -> NodeHead:
            lookups = Lookups(*(tables[f"{end}.{name}"] for name in ("before", "until", "node")))
            sizes = (width, narrow, hints, count)
            return NodeHead(sizes, lookups, self.group, tables[f"{end}.in_group"])

        self.source = head("source", 2, SOURCE_TABLES)
        self.target = head("target", 5, TARGET_TABLES)

    def log_prob(self, walks: Walks, steps: Steps, sources: Evidence, targets: Evidence) -> Tensor:
        """(batch,) of the edges that `walks` holds at these steps."""
        source, target, tick = (
            each.take(steps.at) for each in (walks.source, walks.target, walks.tick)
        )
        seen = self._observe(walks, steps, None)
        now = seen.now.clamp(max=self.ticks - 1)
        tick = torch.maximum(tick, now)  # real trips overlap now and then
        state = self._layer(self.before_time(seen.state))
        if self.days > 1:
            day = tick // self.day
            total = self.next_day.log_prob(state, now // self.day, day)
            state, now, routine = self._on_day(seen, steps, state, now, day)
            total = total + self.time.log_prob(state, now, tick % self.day, routine)
        else:
            total = self.time.log_prob(state, now, tick)
        options = self._source_options(seen, steps, tick)._replace(support=sources.support)
        total = total + self.source.log_prob(options, source, sources.log_prob)
        options = self._target_options(options, tick, source)._replace(support=targets.support)
        return total + self.target.log_prob(options, target, targets.log_prob)

    def extend(self, walks: Walks, steps: Steps, rng: torch.Generator) -> None:
        """Draw the edges at these steps into `walks`. One with no time left gets the tick `ticks`."""
        seen = self._observe(walks, steps, rng)
        now = seen.now.clamp(max=self.ticks - 1)
        state = self._layer(self.before_time(seen.state))
        if self.days > 1:
            day = self.next_day.sample(state, now // self.day, rng)
            state, now, routine = self._on_day(seen, steps, state, now, day)
            tick = day * self.day + self.time.sample(state, now, rng, routine)
        else:
            tick = self.time.sample(state, now, rng)
        tick = torch.where(seen.now < self.ticks, tick.clamp(max=self.ticks), self.ticks)
        options = self._source_options(seen, steps, tick)
        source = self.source.sample(options, rng)
        target = self.target.sample(self._target_options(options, tick, source), rng)
        lower, higher = torch.minimum(source, target), torch.maximum(source, target)
        if self.design.ordered:
            source, target = lower, higher
        walks.write(steps.at, source, target, tick, torch.maximum(higher, seen.past.highest))

    def _layer(self, sums: Tensor) -> Tensor:
        return F.dropout(sums.relu_(), self.design.dropout, self.training)

    def _observe(self, walks: Walks, steps: Steps, rng: torch.Generator | None) -> _Seen:
        past = Past.of(walks, steps, self.design.recent, self.design.older, rng)
        ends = self.group.take(past.source), self.group.take(past.target)
        slots = self.slot(past.features(self.span).flatten(1).T).unflatten(0, past.tick.shape)
        slots = slots + self.slot_place.weight[:, None]
        slots = slots + self.slot_ends[0](ends[0]) + self.slot_ends[1](ends[1])
        slots = slots.relu_() * past.filled[..., None]

        left, place, last = steps.left, steps.place, past.tick[0]
        now = last + self.min_gap * past.filled[0]
        walk = stack(
            left.log() / 2,
            left == 1,
            left == 2,
            place.log1p() / 2,
            place == 0,
            place == 1,
            place / (place + left),
            (left + place).log() / 2,
            (past.tick[1] - past.tick[2]).log1p() / self.span,
        )
        features = torch.cat([walk, self._time_features(last, last - past.tick[1], left)])
        memory = torch.cat([slots[0], slots[1], slots.sum(0) / len(slots) ** 0.5], 1)
        state = self.walk(features.T) + self.memory(memory)
        state = state + self.last_ends[0](ends[0][0]) + self.last_ends[1](ends[1][0])
        if self.days > 1:
            state = state + self.weekday((steps.weekday + last // self.day) % 7)
        return _Seen(self._layer(self.context(state, steps.context)), past, slots, now)

    def _time_features(self, tick: Tensor, gap: Tensor, left: Tensor) -> Tensor:
        """(TIME_FEATURES, batch): where an edge lies, its gap, and the pace that the rest needs."""
        rank, budget = self.time.gap_rank(gap), (self.ticks - tick).clamp(min=1)
        pace = (budget / left).log()
        plain = stack(
            2 * tick / self.ticks - 1,
            (budget / self.ticks).log() / 2,
            2 * rank - 1,
            gap.log1p() / self.span,
            gap == 0,
            gap == 1,
            2 * self.time.gap_rank(budget // left) - 1,
            (pace - self.time.typical_gap).clamp(-4, 4),
        )
        clock = waves(tick % self.day / self.day, self.cycles)
        return torch.cat([plain, clock, waves(rank, self.gap_cycles)])

    def _on_day(
        self, seen: _Seen, steps: Steps, state: Tensor, now: Tensor, day: Tensor
    ) -> tuple[Tensor, Tensor, tuple[Tensor, ...]]:
        """The state once the day is known, its earliest tick, and ranges around earlier times."""
        ahead = day - now // self.day
        features = stack(ahead == 0, ahead == 1, ahead.log1p(), day / self.days)
        sums = self.before_clock(state) + self.at_day(features.T)
        state = self._layer(sums + self.next_weekday((steps.weekday + day) % 7))
        query = self.routine(state)
        logits = (seen.slots * query[:, 1:]).sum(-1) + query[:, 0] + ~seen.past.filled * NEVER
        usual, reach = seen.past.tick % self.day, int(self.day * ROUTINE)
        return (
            state,
            (now - day * self.day).clamp(min=0),
            (logits, usual - reach, usual + reach + 1),
        )

    def _source_options(self, seen: _Seen, steps: Steps, tick: Tensor) -> Options:
        past = seen.past
        features = self._time_features(tick, tick - past.tick[0], steps.left)
        state = self._layer(self.before_source(seen.state) + self.at_time(features.T))
        since = tick - past.tick
        hints = stack(since == 0, (since % self.day * (2 * torch.pi / self.day)).cos())
        keys = source_keys(self._period(tick), past.target[0])
        support = self.source.lookups.support(keys)
        return Options(state, past, seen.slots, hints, past.highest + 1, keys, support)

    def _target_options(self, options: Options, tick: Tensor, source: Tensor) -> Options:
        past = options.past
        left, entered = past.source == source, past.target == source
        hints = torch.cat([options.hints, stack(left, entered, left & (past.tick == tick))])
        features = stack(
            *left[:2], *entered[:2], left.any(0), entered.any(0), source == options.newcomer
        )
        sums = self.before_target(options.state) + self.at_source(features.T)
        state = self._layer(sums + self.of_source(self.group.take(source)))
        newcomer = torch.maximum(options.newcomer, source + 1)
        keys = target_keys(self._period(tick), source, self.nodes)
        support = self.target.lookups.support(keys)
        return Options(state, past, options.slots, hints, newcomer, keys, support)

    def _period(self, tick: Tensor) -> Tensor:
        return torch.searchsorted(self.periods, tick % self.day, right=True)
