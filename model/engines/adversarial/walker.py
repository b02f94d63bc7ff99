"""Walks that the generator is in the middle of. Training and assembly both extend them here."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from tggan.model.engines.adversarial.chance import Chance, Pick
from tggan.model.engines.adversarial.generator import Generator
from tggan.model.engines.adversarial.layers import INPUT
from tggan.model.engines.adversarial.walks import Brief


@dataclass(frozen=True)
class Edge:
    """One new edge for each walk."""

    source: Pick
    target: Pick
    tick: Tensor  # past the window where the budget is spent
    moment: Tensor
    end: Pick


class Walker:
    """Start with `invent_profile` or `resume`, then `extend` edge by edge."""

    def __init__(self, generator: Generator, brief: Brief, chance: Chance) -> None:
        self.generator, self.brief, self.chance = generator, brief, chance
        self.table = generator.node_table()
        self.nodes = brief.size.new_zeros(len(brief.size), 0)  # both as in `Walks`
        self.ticks = brief.size.new_zeros(len(brief.size), 1)

    @property
    def length(self) -> int:
        return self.ticks.shape[1] - 1

    @property
    def state(self) -> Tensor:
        return self.memory[-1][0]

    def invent_profile(self) -> tuple[Tensor, Tensor]:
        """Draw the start flag, (walks, 1), and the moment before each walk."""
        generator, brief = self.generator, self.brief
        self.told = generator.briefing(brief)
        self.recent = generator.recent(self.nodes)[:, -1]
        self.memory = generator.begin(self.told, self.chance)
        self._feed(self.table.new_zeros(len(brief.size), INPUT))
        start = self.chance.pick(generator.start_out(self.state))
        self._feed(start.look_up(generator.start_in.weight))
        tick, moment = generator.time_out.draw(self.state, generator.opening(brief), self.chance)
        flag = start.one_hot(2)[:, 1:]
        moment = torch.lerp(moment, generator.clock.moments(self.ticks)[:, 0], flag)
        self.ticks = (tick * (1 - start.index))[:, None]
        self._feed_time(moment)
        return flag, moment

    def resume(self, overlap: int) -> None:
        """Begin new walks from the last `overlap` edges, with new noise (figure 4)."""
        generator, dropped = self.generator, self.length - overlap
        self.brief = replace(self.brief, place=self.brief.place + dropped)
        self.nodes, self.ticks = self.nodes[:, 2 * dropped :], self.ticks[:, dropped:]
        self.told = generator.briefing(self.brief)
        self.recent = generator.recent(self.nodes)[:, -1]
        inputs = generator.encode(self.brief.starts, self.nodes, self.ticks, self.told, self.table)
        _, self.memory = generator.recurrent(inputs, generator.begin(self.told, self.chance))

    def extend(self) -> Edge:
        generator, size, place = self.generator, self.brief.size, self.brief.place + self.length
        source = self._node(None)
        target = self._node(source.index)
        room = generator.room(size, place, self.ticks[:, -1])
        tick, moment = generator.time_out.draw(self.state, room, self.chance)
        self.ticks = torch.cat([self.ticks, tick[:, None]], 1)
        if self.length < generator.settings.walk_length or not generator.counts:
            self._feed_time(moment)  # otherwise nothing would read the memory
        if generator.counts:
            end = Pick((room.left == 1).long())
        else:
            end = self.chance.pick(generator.end_out(self.state))
        return Edge(source, target, tick, moment, end)

    def keep(self, rows: Tensor) -> None:
        """Go on with these walks only."""
        self.brief = self.brief.take(rows)
        self.nodes, self.recent, self.ticks, self.told = (
            part.index_select(0, rows) for part in (self.nodes, self.recent, self.ticks, self.told)
        )
        self.memory = [
            (output.index_select(0, rows), cell.index_select(0, rows))
            for output, cell in self.memory
        ]

    def _node(self, source: Tensor | None) -> Pick:
        generator = self.generator
        pick = self.chance.pick(generator.node_logits(self.state, self.recent, source))
        self._feed(pick.look_up(self.table) + generator.encode_recalled(pick.index, self.recent))
        node = pick.index[:, None]
        self.nodes = torch.cat([self.nodes, node], 1)
        self.recent = torch.cat([self.recent, node], 1)[:, 1:]
        return pick

    def _feed_time(self, moment: Tensor) -> None:
        self._feed(self.generator.time_in(moment) + self.told[:, self.length])

    def _feed(self, encoded: Tensor) -> None:
        self.memory = self.generator.recurrent.step(encoded, self.memory)
