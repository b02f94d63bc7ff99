"""Walks that the generator is in the middle of. Training and assembly both extend them here."""

from dataclasses import dataclass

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

    def invent_profile(self) -> tuple[Tensor, Tensor]:
        """Draw the start flag, (walks, 1), and the moment before each walk."""
        generator, brief = self.generator, self.brief
        self.memory = generator.begin(brief, self.chance)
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
        dropped, brief = self.length - overlap, self.brief
        self.brief = Brief(brief.context, brief.size, brief.place + dropped)
        self.nodes, self.ticks = self.nodes[:, 2 * dropped :], self.ticks[:, dropped:]
        outputs, self.memory = self.generator.read(
            self.brief, self.nodes, self.ticks, self.table, self.chance
        )
        self.state = outputs[:, -1, -1]

    def extend(self) -> Edge:
        generator, brief = self.generator, self.brief
        source = self._node(None)
        target = self._node(source.index)
        room = generator.room(brief, self.ticks[:, -1:], brief.size.new_full((1,), self.length))
        tick, moment = generator.time_out.draw(self.state, room, self.chance)
        self.ticks = torch.cat([self.ticks, tick[:, None]], 1)
        self._feed_time(moment)
        if generator.counts:
            end = Pick((brief.place + self.length >= brief.size).long())
        else:
            end = self.chance.pick(generator.end_out(self.state))
        return Edge(source, target, tick, moment, end)

    def keep(self, rows: Tensor) -> None:
        """Go on with these walks only."""
        self.brief, self.state = self.brief.take(rows), self.state[rows]
        self.nodes, self.ticks = self.nodes[rows], self.ticks[rows]
        self.memory = [(output[:, rows], cell[:, rows]) for output, cell in self.memory]

    def _node(self, source: Tensor | None) -> Pick:
        generator, recent = self.generator, self.generator.recent(self.nodes)[:, -1]
        pick = self.chance.pick(generator.node_logits(self.state, recent, source))
        self.nodes = torch.cat([self.nodes, pick.index[:, None]], 1)
        self._feed(pick.look_up(self.table) + generator.encode_recalled(pick.index, recent))
        return pick

    def _feed_time(self, moment: Tensor) -> None:
        ahead = self.brief.size.new_full((1,), self.length)
        self._feed(self.generator.encode_times(moment[:, None], self.brief, ahead)[:, 0])

    def _feed(self, encoded: Tensor) -> None:
        outputs, self.memory = self.generator.recurrent(encoded[:, None], self.memory)
        self.state = outputs[:, 0]
