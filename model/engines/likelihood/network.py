"""The autoregressive network. Each step predicts an edge's time, source and target, in order."""

from dataclasses import dataclass, fields

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tggan.model.core.schema import Schema
from tggan.model.engines.devices import waits_are_free
from tggan.model.engines.layers import ContextEmbedding, Embedding, Layer, columns, equal, stack
from tggan.model.engines.likelihood.habits import HABIT_FEATURES, habit_features
from tggan.model.engines.likelihood.nodes.count_tables import CountFeatures, CountTables
from tggan.model.engines.likelihood.nodes.head import HeadSizes, NodeCandidates, NodeHead
from tggan.model.engines.likelihood.nodes.history import NodeHistory
from tggan.model.engines.likelihood.recent_edges import SLOT_FEATURES, Observation, RecentEdges
from tggan.model.engines.likelihood.tables import (
    SOURCE_TABLES,
    TARGET_TABLES,
    source_keys,
    target_keys,
)
from tggan.model.engines.likelihood.time.features import TIME_FEATURES, TimeFeatures
from tggan.model.engines.likelihood.time.mixture import Budget
from tggan.model.engines.likelihood.time.next_time import MultiDayTime, SingleDrawTime
from tggan.model.engines.likelihood.walks import HABIT, HIGHEST, REPEATS, TICK, Steps, WalkTable
from tggan.model.engines.node_groups import GroupEmbedding
from tggan.model.engines.run import Tensors

WALK_FEATURES, SOURCE_FEATURES = 10, 7
FEWEST_SLOTS = 3


@dataclass(frozen=True)
class Design:
    width: int
    slot_width: int
    slots: int  # the latest edges that a step looks at one by one
    reach: int  # the edges in its `NodeHistory`; 0 for none
    dropout: float
    ordered: bool  # whether every edge is written from the lower node to the higher


class WalkNetwork(nn.Module):
    def __init__(self, schema: Schema, design: Design, tables: Tensors) -> None:
        super().__init__()
        self.design, self.min_gap = design, schema.min_gap
        self.clock, self.group = TimeFeatures(schema.timeline, tables), tables["group"]
        self.nodes, traits = len(schema.nodes.names), tables["traits"]
        self.large = len(traits) <= self.nodes
        width, narrow, long = design.width, design.slot_width, design.reach > 0

        self.slot = nn.Parameter(Layer(SLOT_FEATURES, narrow).weight)
        self.slot_place = nn.Parameter(0.1 * torch.randn(narrow, design.slots, 1))
        self.slot_source, self.slot_target = (GroupEmbedding(traits, narrow) for _ in range(2))
        self.walk = Layer(WALK_FEATURES + TIME_FEATURES + 3 * narrow + HABIT_FEATURES * long, width)
        self.last_source, self.last_target = (GroupEmbedding(traits, width) for _ in range(2))
        self.context = ContextEmbedding(schema.context_sizes, width)
        self.weekday = Embedding(7, width) if self.clock.days > 1 else None

        self.before_time = Layer(width, width)
        self.time = (
            MultiDayTime(width, narrow, self.clock, tables)
            if self.clock.days > 1
            else SingleDrawTime(width, self.clock, tables, long)
        )

        def head(
            end: str, stays: bool, count: int, hints: int, singles: int, histories: int
        ) -> NodeHead:
            shape = HeadSizes(width, narrow, hints, singles, count * self.large, histories * long)
            parts = (tables[f"{end}.{each.name}"] for each in fields(CountTables))
            lookups = CountTables(*parts) if self.large else None
            return NodeHead(shape, self.group, tables[f"{end}.flows"], lookups, stays)

        self.before_source = Layer(width + TIME_FEATURES, width)
        self.source = head("source", True, SOURCE_TABLES, hints=3, singles=1, histories=1)

        self.before_target = Layer(width + SOURCE_FEATURES, width)
        self.of_source = GroupEmbedding(traits, width)
        loops = schema.loops or schema.other_loops
        self.target = head("target", loops, TARGET_TABLES, hints=6, singles=2, histories=2)

    def log_prob(
        self, walks: WalkTable, steps: Steps, sources: CountFeatures, targets: CountFeatures
    ) -> Tensor:
        """(batch,) of the edges that `walks` holds at these steps."""
        source, target, tick = columns(walks.edges[: TICK + 1], steps.at)
        observed = self._observe(walks, steps, max(self.design.slots, self.design.reach))
        tick = tick.clamp(
            observed.budget.now, observed.budget.stop - 1
        )  # real trips overlap now and then
        total = self.time.log_prob(
            self._layer(self.before_time(observed.state)), observed, steps, tick
        )
        candidates = self._source_candidates(observed, steps, tick)
        total = total + self.source.log_prob(candidates, source, sources)
        candidates = self._target_candidates(observed, candidates, tick, source)
        return total + self.target.log_prob(candidates, target, targets)

    def extend(self, walks: WalkTable, steps: Steps, place: int, rng: torch.Generator) -> None:
        """Draw the edges at these steps into `walks`. One with no time left gets `ticks`."""
        observed, tick = self._draw_time(walks, steps, place, rng)
        tick = torch.where(observed.in_time, tick, self.clock.ticks)
        candidates = self._source_candidates(observed, steps, tick)
        source = self.source.sample(candidates, rng)
        target = self.target.sample(
            self._target_candidates(observed, candidates, tick, source), rng
        )
        higher, last = torch.maximum(source, target), observed.last
        ends = [torch.minimum(source, target), higher] if self.design.ordered else [source, target]
        drawn = [*ends, tick, torch.maximum(higher, last[HIGHEST])]
        if observed.histories is not None:
            earlier = observed.histories.count_pair(torch.stack(ends))
            drawn += [earlier, last[REPEATS] + earlier.clamp(max=1), last[HABIT] + earlier]
        walks.edges.scatter_(1, steps.at.expand(len(drawn), -1), torch.stack(drawn))

    def _draw_time(
        self, walks: WalkTable, steps: Steps, place: int, rng: torch.Generator
    ) -> tuple[Observation, Tensor]:
        # Many edges of short walks are first ones, and those of one length and day look the same.
        alike = place == 0 and not self.design.reach and self.clock.days == 1
        steps, kind = steps.kinds() if alike and waits_are_free(steps.at.device) else (steps, None)
        observed = self._observe(walks, steps, place)
        state = self._layer(self.before_time(observed.state))
        if kind is None:
            return observed, self.time.sample(state, observed, steps, rng)
        return observed.spread(kind), self.time.head.sample(state, observed.budget, rng, kind=kind)

    def _layer(self, sums: Tensor) -> Tensor:
        dropout = self.design.dropout * self.training
        return F.dropout(sums.relu_(), dropout) if dropout else sums.relu_()

    def _groups(self, nodes: Tensor) -> Tensor:
        return columns(self.group, nodes.long()) if self.large else nodes.long()

    def _observe(self, walks: WalkTable, steps: Steps, known: int) -> Observation:
        """Encode the walks so far, looking back at most `known` edges."""
        design, clock, depth = self.design, self.clock, min(known, self.design.slots)
        behind = walks.behind(steps, max(depth, FEWEST_SLOTS))
        recent = RecentEdges.of(behind, steps.start, self.nodes)
        past, (sources, targets) = recent.newest(depth), self._groups(recent.ends)
        slots = (self.slot @ past.features(clock.span).flatten(1)).unflatten(1, past.tick.shape)
        slots = slots + self.slot_place[:, :depth]
        slots += self.slot_source(sources[:depth])
        slots += self.slot_target(targets[:depth])
        slots = slots.relu_() * past.filled

        last, before, third = recent.tick[:FEWEST_SLOTS]
        spacing, histories = clock.spacing(last, steps), None
        inputs = [_walk_features(steps, (before - third).log1p_() / clock.span)]
        inputs += clock.features(last, last - before, spacing, steps.stop)
        inputs.append(F.pad(slots[:, :2], (0, 0, 0, max(2 - depth, 0))).flatten(0, 1))
        inputs.append(slots.sum(1) / design.slots**0.5)
        if design.reach:
            histories = NodeHistory.of(walks, steps, min(known + 1, design.reach))
            inputs.append(habit_features(behind[:, 0], steps, design.reach))
        state = self.walk(*inputs)
        state += self.last_source(sources[0])
        state += self.last_target(targets[0])
        if self.weekday is not None:
            state += self.weekday((steps.weekday + last.long() // clock.day) % 7)
        state = self._layer(self.context(state, steps.context))
        now, stop = last.add(recent.filled[0], alpha=self.min_gap), steps.stop.clamp(min=1)
        budget = Budget(torch.minimum(now, stop - 1), stop, steps.left - 1)
        in_time = now < steps.stop
        return Observation(
            state, recent, past, slots, behind[:, 0], histories, budget, spacing, in_time
        )

    def _source_candidates(
        self, observed: Observation, steps: Steps, tick: Tensor
    ) -> NodeCandidates:
        clock, recent, since = self.clock, observed.recent, tick - observed.past.tick
        gap, spacing = tick - recent.tick[0], clock.spacing(tick, steps)
        state = self.before_source(observed.state, *clock.features(tick, gap, spacing, steps.stop))
        near = recent.ends[:, :2].flip(0).flatten(0, 1)  # the last two targets, then their sources
        same_hour = (since * (2 * torch.pi / clock.day)).cos_()
        return NodeCandidates(
            self._layer(state),
            observed.past.ends,
            observed.slots,
            hints=stack(observed.past.filled, equal(since, 0), same_hour),
            singles=observed.last[None, HIGHEST] + 1,
            keys=source_keys(clock.period(tick), near[0].long()) if self.large else since[:0],
            histories=() if observed.histories is None else (observed.histories,),
            near=near,
        )

    def _target_candidates(
        self, observed: Observation, before: NodeCandidates, tick: Tensor, source: Tensor
    ) -> NodeCandidates:
        newcomer, keys = before.singles[0], before.keys
        met = equal(observed.recent.ends, source)  # (whether it left or was entered, slots, batch)
        features = [met[:, :2].flatten(0, 1), met.amax(1), equal(source, newcomer)[None]]
        state = self.before_target(before.state, *features)
        state += self.of_source(self._groups(source))
        met, same_tick = met[:, : len(observed.past.tick)], before.hints[1]
        if self.large:
            keys = target_keys(self.clock.period(tick), source.long(), self.nodes)
        return before._replace(
            state=self._layer(state),
            hints=torch.cat([before.hints, met, met[:1] * same_tick]),
            singles=torch.stack([torch.maximum(newcomer, source + 1), source]),
            keys=keys,
            histories=()
            if observed.histories is None
            else (observed.histories, observed.histories.partners(source)),
            near=torch.cat([source[None], before.near[:1], before.near[2:]]),
        )


def _walk_features(steps: Steps, earlier_gap: Tensor) -> Tensor:
    """(WALK_FEATURES, batch): where the step is in its walk."""
    left, place, length = steps.left, steps.place, steps.left + steps.place
    return stack(
        *torch.stack([left, place + 1, length]).log_().div_(2),
        equal(left, 1),
        equal(left, 2),
        equal(place, 0),
        equal(place, 1),
        steps.start.sign(),
        place / length,
        earlier_gap,
    )
