"""One step of a walk: its time, then its source, then its target."""

import math
from dataclasses import dataclass, fields
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tggan.model.engines.groups import GroupEmbedding
from tggan.model.engines.layers import NEVER, ContextEmbedding, Scores, embedding, stack, waves
from tggan.model.engines.likelihood.habits import HABIT_FEATURES, habit_features
from tggan.model.engines.likelihood.lookups import Evidence, Lookups
from tggan.model.engines.likelihood.nodes import Choices, NodeHead, Shape
from tggan.model.engines.likelihood.tables import (
    SOURCE_TABLES,
    TARGET_TABLES,
    source_keys,
    target_keys,
)
from tggan.model.engines.likelihood.times import Ranges, TimeHead
from tggan.model.engines.likelihood.walks import SLOT_FEATURES, Past, Steps, Urns, Walks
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
    slots: int  # the latest edges that a step looks at one by one
    reach: int  # the edges that its urns hold; 0 for none
    dropout: float
    ordered: bool  # whether every edge is written from the lower node to the higher


class _Seen(NamedTuple):
    """What a step knows before it chooses anything."""

    state: Tensor  # (batch, width)
    past: Past
    slots: Tensor  # (slot width, slots, batch)
    urns: Urns | None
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
        self.slot_place = embedding(design.slots, narrow)
        self.slot_source, self.slot_target = (GroupEmbedding(traits, narrow) for _ in range(2))
        inputs = WALK_FEATURES + TIME_FEATURES + 3 * narrow + HABIT_FEATURES * bool(design.reach)
        self.walk = nn.Linear(inputs, width)
        self.last_ends = nn.ModuleList(GroupEmbedding(traits, width) for _ in range(2))
        self.context = ContextEmbedding(schema.context_sizes, width)
        self.before_time = nn.Linear(width, width)
        self.time = TimeHead(width, tables["gaps"], tables["clock"], self.day)
        if self.days > 1:
            self.weekday, self.next_weekday = embedding(7, width), embedding(7, width)
            self.next_day = TimeHead(width, tables["day_gaps"], tables["days"], self.days)
            self.at_day = nn.Linear(DAY_FEATURES, width)
            self.before_clock = nn.Linear(width, width)
            self.routine = Scores(width, narrow + 1)
        self.before_source = nn.Linear(width, width)
        self.at_time = nn.Linear(TIME_FEATURES, width, bias=False)
        self.before_target = nn.Linear(width, width)
        self.at_source = nn.Linear(SOURCE_FEATURES, width, bias=False)
        self.of_source = GroupEmbedding(traits, width)

        self.groups, urns = int(self.group[-1]), bool(design.reach)
        self.large = self.groups < self.nodes

        def head(end: str, hints: int, singles: int, count: int, measures: int) -> NodeHead:
            shape = Shape(
                width, narrow, hints, singles, count * self.large, 2 * urns, measures * urns
            )
            parts = (tables[f"{end}.{each.name}"] for each in fields(Lookups))
            lookups = Lookups(*parts) if self.large else None
            return NodeHead(shape, self.group, tables[f"{end}.flows"], lookups)

        self.source = head("source", 2, 1, SOURCE_TABLES, 4)
        self.target = head("target", 5, 2, TARGET_TABLES, 8)

    def log_prob(self, walks: Walks, steps: Steps, sources: Evidence, targets: Evidence) -> Tensor:
        """(batch,) of the edges that `walks` holds at these steps."""
        source, target, tick = (each.take(steps.at) for each in walks.edges[:3])
        seen = self._observe(walks, steps, self.design.slots)
        now = seen.now.clamp(max=self.ticks - 1)
        tick = torch.maximum(tick, now)  # real trips overlap now and then
        state = self._layer(self.before_time(seen.state))
        if self.days > 1:
            day = tick // self.day
            total = self.next_day.log_prob(state, now // self.day, steps.left - 1, day)
            state, now, routine = self._on_day(seen, steps, state, now, day)
            total = total + self.time.log_prob(state, now, 0 * now, tick % self.day, routine)
        else:
            total = self.time.log_prob(state, now, steps.left - 1, tick)
        choices = self._source_choices(seen, steps, tick)
        total = total + self.source.log_prob(choices, source, sources)
        choices = self._target_choices(choices, tick, source)
        return total + self.target.log_prob(choices, target, targets)

    def extend(self, walks: Walks, steps: Steps, place: int, rng: torch.Generator) -> None:
        """Draw the edges at these steps into `walks`. One with no time left gets `ticks`."""
        # Slots beyond the first empty one would all be empty too.
        seen = self._observe(walks, steps, min(max(place + 1, 3), self.design.slots))
        now = seen.now.clamp(max=self.ticks - 1)
        state = self._layer(self.before_time(seen.state))
        if self.days > 1:
            day = self.next_day.sample(state, now // self.day, steps.left - 1, rng)
            state, now, routine = self._on_day(seen, steps, state, now, day)
            tick = day * self.day + self.time.sample(state, now, 0 * now, rng, routine)
        else:
            tick = self.time.sample(state, now, steps.left - 1, rng)
        tick = torch.where(seen.now < self.ticks, tick.clamp(max=self.ticks), self.ticks)
        choices = self._source_choices(seen, steps, tick)
        source = self.source.sample(choices, rng)
        target = self.target.sample(self._target_choices(choices, tick, source), rng)
        lower, higher = torch.minimum(source, target), torch.maximum(source, target)
        if self.design.ordered:
            source, target = lower, higher
        last = seen.past.last
        drawn = [source, target, tick, torch.maximum(higher, last.highest)]
        if seen.urns is not None:
            earlier = seen.urns.count_pair(source, target)
            drawn += [earlier, last.repeats + (earlier > 0), last.habit + earlier]
        for column, values in zip(walks.edges, drawn, strict=False):
            column.index_copy_(0, steps.at, values)

    def _layer(self, sums: Tensor) -> Tensor:
        return F.dropout(sums.relu_(), self.design.dropout, self.training)

    def _observe(self, walks: Walks, steps: Steps, depth: int) -> _Seen:
        past = Past.of(walks, steps, depth)
        ends = self.group.take(past.source), self.group.take(past.target)
        features = past.features(self.span)
        slots = (self.slot.weight @ features.flatten(1)).unflatten(1, features.shape[1:])
        slots = slots + self.slot_place.weight[: features.shape[1]].T[..., None]
        slots += self.slot_source.columns(ends[0]) + self.slot_target.columns(ends[1])
        slots = slots.relu_() * past.filled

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
        inputs = [walk, self._time_features(last, last - past.tick[1], left)]
        inputs += [slots[:, 0], slots[:, 1], slots.sum(1) / self.design.slots**0.5]
        urns = None
        if self.design.reach:
            urns = Urns.of(walks, steps, self.design.reach)
            inputs.append(habit_features(past.last, steps, self.design.reach))
        state = self.walk(torch.cat(inputs).T)
        state = state + self.last_ends[0](ends[0][0]) + self.last_ends[1](ends[1][0])
        if self.days > 1:
            state = state + self.weekday((steps.weekday + last // self.day) % 7)
        return _Seen(self._layer(self.context(state, steps.context)), past, slots, urns, now)

    def _time_features(self, tick: Tensor, gap: Tensor, left: Tensor) -> Tensor:
        """(TIME_FEATURES, batch): where an edge lies, its gap, and the pace that the rest needs."""
        rank, budget = self.time.gap_rank(gap), (self.ticks - tick).clamp(min=1)
        spacing = budget / left
        plain = stack(
            2 * tick / self.ticks - 1,
            (budget / self.ticks).log() / 2,
            2 * rank - 1,
            gap.log1p() / self.span,
            gap == 0,
            gap == 1,
            2 * self.time.gap_rank(spacing.long()) - 1,
            (spacing.log() - self.time.typical_gap).clamp(-4, 4),
        )
        clock = waves(tick / self.day, self.cycles)
        return torch.cat([plain, clock, waves(rank, self.gap_cycles)])

    def _on_day(
        self, seen: _Seen, steps: Steps, state: Tensor, now: Tensor, day: Tensor
    ) -> tuple[Tensor, Tensor, Ranges]:
        """The state once the day is known, its earliest tick, and ranges around earlier times."""
        ahead = day - now // self.day
        features = stack(ahead == 0, ahead == 1, ahead.log1p(), day / self.days)
        sums = self.before_clock(state) + self.at_day(features.T)
        state = self._layer(sums + self.next_weekday((steps.weekday + day) % 7))
        query, now = self.routine(state), (now - day * self.day).clamp(min=0)
        logits = (seen.slots * query[1:, None]).sum(0) + query[0] + ~seen.past.filled * NEVER
        reach = int(self.day * ROUTINE)
        start = seen.past.tick % self.day - reach - now
        return state, now, Ranges(logits.T, start.T, torch.full_like(start.T, 2 * reach + 1))

    def _source_choices(self, seen: _Seen, steps: Steps, tick: Tensor) -> Choices:
        past = seen.past
        features = self._time_features(tick, tick - past.tick[0], steps.left)
        state = self._layer(self.before_source(seen.state) + self.at_time(features.T))
        since = tick - past.tick
        hints = stack(since == 0, (since * (2 * torch.pi / self.day)).cos())
        keys = source_keys(self._period(tick), past.target[0]) if self.large else past.tick[:0]
        newcomer = past.last.highest[None] + 1
        near = torch.stack([past.target[0], past.source[0], past.target[1], past.source[1]])
        familiar = self._familiar(seen.urns, state)
        return Choices(state, past, seen.slots, hints, newcomer, keys, seen.urns, familiar, near)

    def _target_choices(self, choices: Choices, tick: Tensor, source: Tensor) -> Choices:
        past, newcomer = choices.past, choices.singles[0]
        left, entered = past.source == source, past.target == source
        hints = torch.cat([choices.hints, stack(left, entered, left & (past.tick == tick))])
        features = stack(*left[:2], *entered[:2], left.any(0), entered.any(0), source == newcomer)
        sums = self.before_target(choices.state) + self.at_source(features.T)
        state = self._layer(sums + self.of_source(self.group.take(source)))
        singles = torch.stack([torch.maximum(newcomer, source + 1), source])
        keys = target_keys(self._period(tick), source, self.nodes) if self.large else choices.keys
        urns = None if choices.urns is None else choices.urns.partners(source)
        near = torch.stack([source, past.source[0], past.target[0], past.source[1]])
        familiar = torch.cat([choices.familiar, self._familiar(urns, state)])
        return Choices(state, past, choices.slots, hints, singles, keys, urns, familiar, near)

    def _familiar(self, urns: Urns | None, state: Tensor) -> Tensor:
        if urns is None:
            return state.new_empty(0, len(state), self.groups)
        return urns.familiarity(
            self.group.take(urns.nodes) if self.large else urns.nodes, self.groups
        )

    def _period(self, tick: Tensor) -> Tensor:
        return torch.searchsorted(self.periods, tick % self.day, right=True)
