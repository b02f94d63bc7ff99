"""One step of a walk: its time, then its source, then its target."""

from dataclasses import dataclass, fields

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tggan.model.engines.groups import GroupEmbedding
from tggan.model.engines.layers import ContextEmbedding, embedding, stack
from tggan.model.engines.likelihood.clock import TIME_FEATURES, Clock
from tggan.model.engines.likelihood.habits import HABIT_FEATURES, habit_features
from tggan.model.engines.likelihood.lookups import Evidence, Lookups
from tggan.model.engines.likelihood.nodes import Choices, NodeHead, Shape
from tggan.model.engines.likelihood.tables import (
    SOURCE_TABLES,
    TARGET_TABLES,
    source_keys,
    target_keys,
)
from tggan.model.engines.likelihood.times import Budget
from tggan.model.engines.likelihood.timing import AcrossDays, WithinWindow
from tggan.model.engines.likelihood.walks import SLOT_FEATURES, Past, Seen, Steps, Urns, Walks
from tggan.model.engines.run import Tensors
from tggan.model.schema import Schema

WALK_FEATURES, SOURCE_FEATURES = 10, 7
FEWEST_SLOTS = 3


@dataclass(frozen=True)
class Design:
    width: int
    slot_width: int
    slots: int  # the latest edges that a step looks at one by one
    reach: int  # the edges that its urns hold; 0 for none
    dropout: float
    ordered: bool  # whether every edge is written from the lower node to the higher


class WalkNetwork(nn.Module):
    def __init__(self, schema: Schema, design: Design, tables: Tensors) -> None:
        super().__init__()
        self.design, self.min_gap = design, schema.min_gap
        self.clock, self.group = Clock(schema.timeline, tables), tables["group"]
        self.nodes, self.groups = len(schema.nodes.names), int(self.group[-1])
        self.large = self.groups < self.nodes
        width, narrow, long, traits = (
            design.width,
            design.slot_width,
            design.reach > 0,
            tables["traits"],
        )

        self.slot = nn.Linear(SLOT_FEATURES, narrow, bias=False)
        self.slot_place = embedding(design.slots, narrow)
        self.slot_source, self.slot_target = (GroupEmbedding(traits, narrow) for _ in range(2))
        self.walk = nn.Linear(
            WALK_FEATURES + TIME_FEATURES + 3 * narrow + HABIT_FEATURES * long, width
        )
        self.last_source, self.last_target = (GroupEmbedding(traits, width) for _ in range(2))
        self.context = ContextEmbedding(schema.context_sizes, width)
        self.weekday = embedding(7, width) if self.clock.days > 1 else None

        self.before_time = nn.Linear(width, width)
        self.time = (
            AcrossDays(width, narrow, self.clock, tables)
            if self.clock.days > 1
            else WithinWindow(width, self.clock, tables, long)
        )

        def head(
            end: str, hints: int, singles: int, count: int, measures: int, stays: bool
        ) -> NodeHead:
            shape = Shape(
                width, narrow, hints, singles, count * self.large, 2 * long, measures * long
            )
            parts = (tables[f"{end}.{each.name}"] for each in fields(Lookups))
            lookups = Lookups(*parts) if self.large else None
            return NodeHead(shape, self.group, tables[f"{end}.flows"], lookups, stays)

        self.before_source = nn.Linear(width, width)
        self.at_time = nn.Linear(TIME_FEATURES, width, bias=False)
        self.source = head("source", 2, 1, SOURCE_TABLES, measures=4, stays=True)

        self.before_target = nn.Linear(width, width)
        self.at_source = nn.Linear(SOURCE_FEATURES, width, bias=False)
        self.of_source = GroupEmbedding(traits, width)
        self.target = head("target", 5, 2, TARGET_TABLES, measures=8, stays=schema.loops)

    def log_prob(self, walks: Walks, steps: Steps, sources: Evidence, targets: Evidence) -> Tensor:
        """(batch,) of the edges that `walks` holds at these steps."""
        source, target, tick = (each.take(steps.at) for each in walks.edges[:3])
        seen = self._observe(walks, steps, self.design.slots)
        tick = tick.clamp(seen.budget.now, seen.budget.stop - 1)  # real trips overlap now and then
        total = self.time.log_prob(self._layer(self.before_time(seen.state)), seen, steps, tick)
        choices = self._source_choices(seen, steps, tick)
        total = total + self.source.log_prob(choices, source, sources)
        choices = self._target_choices(choices, tick, source)
        return total + self.target.log_prob(choices, target, targets)

    def extend(self, walks: Walks, steps: Steps, place: int, rng: torch.Generator) -> None:
        """Draw the edges at these steps into `walks`. One with no time left gets `ticks`."""
        # Slots beyond the first empty one would all be empty too.
        seen = self._observe(walks, steps, min(max(place + 1, FEWEST_SLOTS), self.design.slots))
        tick = self.time.sample(self._layer(self.before_time(seen.state)), seen, steps, rng)
        tick = torch.where(seen.in_time, tick, self.clock.ticks)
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

    def _observe(self, walks: Walks, steps: Steps, depth: int) -> Seen:
        past, clock = Past.of(walks, steps, depth), self.clock
        sources, targets = self.group.take(past.source), self.group.take(past.target)
        slots = (self.slot.weight @ past.features(clock.span).flatten(1)).view(-1, *past.tick.shape)
        slots = slots + self.slot_place.weight[:depth].T[..., None]
        slots += self.slot_source.columns(sources) + self.slot_target.columns(targets)
        slots = slots.relu_() * past.filled

        left, place, last = steps.left, steps.place, past.tick[0]
        walk = stack(
            left.log() / 2,
            left == 1,
            left == 2,
            place.log1p() / 2,
            place == 0,
            place == 1,
            steps.start > 0,
            place / (place + left),
            (left + place).log() / 2,
            (past.tick[1] - past.tick[2]).log1p() / clock.span,
        )
        inputs = [walk, clock.features(last, last - past.tick[1], steps)]
        inputs += [slots[:, 0], slots[:, 1], slots.sum(1) / self.design.slots**0.5]
        urns = None
        if self.design.reach:
            urns = Urns.of(walks, steps, self.design.reach)
            inputs.append(habit_features(past.last, steps, self.design.reach))
        state = self.walk(torch.cat(inputs).T)
        state = state + self.last_source(sources[0]) + self.last_target(targets[0])
        if self.weekday is not None:
            state = state + self.weekday((steps.weekday + last // clock.day) % 7)
        state = self._layer(self.context(state, steps.context))
        now, stop = last + self.min_gap * past.filled[0], steps.stop.clamp(min=1)
        budget = Budget(torch.minimum(now, stop - 1), stop, left - 1)
        return Seen(state, past, slots, urns, budget, now < steps.stop)

    def _source_choices(self, seen: Seen, steps: Steps, tick: Tensor) -> Choices:
        past, since = seen.past, tick - seen.past.tick
        features = self.clock.features(tick, since[0], steps)
        state = self._layer(self.before_source(seen.state) + self.at_time(features.T))
        return Choices(
            state,
            past,
            seen.slots,
            hints=stack(since == 0, (since * (2 * torch.pi / self.clock.day)).cos()),
            singles=past.last.highest[None] + 1,
            keys=source_keys(self.clock.period(tick), past.target[0]) if self.large else since[:0],
            urns=seen.urns,
            familiar=self._familiar(seen.urns, state),
            near=torch.stack([past.target[0], past.source[0], past.target[1], past.source[1]]),
        )

    def _target_choices(self, before: Choices, tick: Tensor, source: Tensor) -> Choices:
        past, newcomer = before.past, before.singles[0]
        left, entered = past.source == source, past.target == source
        features = stack(*left[:2], *entered[:2], left.any(0), entered.any(0), source == newcomer)
        sums = self.before_target(before.state) + self.at_source(features.T)
        state = self._layer(sums + self.of_source(self.group.take(source)))
        urns = None if before.urns is None else before.urns.partners(source)
        return before._replace(
            state=state,
            hints=torch.cat([before.hints, stack(left, entered, left & (past.tick == tick))]),
            singles=torch.stack([torch.maximum(newcomer, source + 1), source]),
            keys=target_keys(self.clock.period(tick), source, self.nodes)
            if self.large
            else before.keys,
            urns=urns,
            familiar=torch.cat([before.familiar, self._familiar(urns, state)]),
            near=torch.stack([source, past.source[0], past.target[0], past.source[1]]),
        )

    def _familiar(self, urns: Urns | None, state: Tensor) -> Tensor:
        if urns is None:
            return state.new_empty(0, len(state), self.groups)
        return urns.familiarity(
            self.group.take(urns.nodes) if self.large else urns.nodes, self.groups
        )
