"""Generate walks edge by edge, for both training and assembly."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from tggan.model.engines.adversarial.networks.generator import Generator
from tggan.model.engines.adversarial.networks.layers import INPUT
from tggan.model.engines.adversarial.sampling import Choice, RandomSource
from tggan.model.engines.adversarial.walks import Condition


@dataclass(frozen=True)
class DrawnEdge:
    """One new edge for each walk."""

    source: Choice
    target: Choice
    tick: Tensor  # past the window where the budget is spent
    moment: Tensor
    end: Choice


class Rollout:
    """Start with `draw_profile` or `resume`, then `extend` edge by edge."""

    def __init__(self, generator: Generator, condition: Condition, random: RandomSource) -> None:
        self.generator, self.condition, self.random = generator, condition, random
        self.table = generator.node_table()
        self.nodes = condition.size.new_zeros(len(condition.size), 0)  # both as in `TruncatedWalks`
        self.ticks = condition.size.new_zeros(len(condition.size), 1)

    @property
    def length(self) -> int:
        return self.ticks.shape[1] - 1

    @property
    def state(self) -> Tensor:
        return self.memory[-1][0]

    def draw_profile(self) -> tuple[Tensor, Tensor]:
        """Draw the start flag, (walks, 1), and the moment before each walk."""
        generator, condition = self.generator, self.condition
        self.conditioning = generator.briefing(condition)
        self.recent = generator.recent(self.nodes)[:, -1]
        self.memory = generator.begin(self.conditioning, self.random)
        self._feed(self.table.new_zeros(len(condition.size), INPUT))
        start = self.random.pick(generator.start_out(self.state))
        self._feed(start.look_up(generator.start_in.weight))
        tick, moment = generator.time_out.draw(
            self.state, generator.start_budget(condition), self.random
        )
        flag = start.one_hot(2)[:, 1:]
        moment = torch.lerp(moment, generator.clock.moments(self.ticks)[:, 0], flag)
        self.ticks = (tick * (1 - start.index))[:, None]
        self._feed_time(moment)
        return flag, moment

    def resume(self, overlap: int) -> None:
        """Begin new walks from the last `overlap` edges, with new noise (figure 4)."""
        generator, dropped = self.generator, self.length - overlap
        self.condition = replace(self.condition, place=self.condition.place + dropped)
        self.nodes, self.ticks = self.nodes[:, 2 * dropped :], self.ticks[:, dropped:]
        self.conditioning = generator.briefing(self.condition)
        self.recent = generator.recent(self.nodes)[:, -1]
        inputs = generator.encode(
            self.condition.starts, self.nodes, self.ticks, self.conditioning, self.table
        )
        _, self.memory = generator.recurrent(
            inputs, generator.begin(self.conditioning, self.random)
        )

    def extend(self) -> DrawnEdge:
        generator, size, place = (
            self.generator,
            self.condition.size,
            self.condition.place + self.length,
        )
        source = self._node(None)
        target = self._node(source.index)
        budget = generator.budget(size, place, self.ticks[:, -1])
        tick, moment = generator.time_out.draw(self.state, budget, self.random)
        self.ticks = torch.cat([self.ticks, tick[:, None]], 1)
        if self.length < generator.settings.walk_length or not generator.counts:
            self._feed_time(moment)  # otherwise nothing would read the memory
        if generator.counts:
            end = Choice((budget.left == 1).long())
        else:
            end = self.random.pick(generator.end_out(self.state))
        return DrawnEdge(source, target, tick, moment, end)

    def keep(self, rows: Tensor) -> None:
        """Keep only these walks."""
        self.condition = self.condition.take(rows)
        self.nodes, self.recent, self.ticks, self.conditioning = (
            part.index_select(0, rows)
            for part in (self.nodes, self.recent, self.ticks, self.conditioning)
        )
        self.memory = [
            (output.index_select(0, rows), cell.index_select(0, rows))
            for output, cell in self.memory
        ]

    def _node(self, source: Tensor | None) -> Choice:
        generator = self.generator
        pick = self.random.pick(generator.node_logits(self.state, self.recent, source))
        self._feed(pick.look_up(self.table) + generator.encode_recalled(pick.index, self.recent))
        node = pick.index[:, None]
        self.nodes = torch.cat([self.nodes, node], 1)
        self.recent = torch.cat([self.recent, node], 1)[:, 1:]
        return pick

    def _feed_time(self, moment: Tensor) -> None:
        self._feed(self.generator.time_in(moment) + self.conditioning[:, self.length])

    def _feed(self, encoded: Tensor) -> None:
        self.memory = self.generator.recurrent.step(encoded, self.memory)
