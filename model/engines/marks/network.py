"""The attributes of an edge and then its duration, given its nodes, its time and its walk."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from tggan.model.engines.groups import GroupEmbedding
from tggan.model.engines.layers import ContextEmbedding, embedding, pick, stack, waves
from tggan.model.engines.marks.durations import LEVELS, DurationHead
from tggan.model.engines.run import Tensors
from tggan.model.schema import Schema

WIDTH, PAIR_WIDTH = 32, 8
CYCLES = (1.0, 2.0, 3.0)


class Edges(NamedTuple):
    """Each is (edges,), but for the context."""

    source: Tensor
    target: Tensor
    pair: Tensor  # its number among the common pairs
    usual: Tensor  # log of the pair's usual duration
    room: Tensor  # log of the longest duration allowed, over the usual one; infinite for any
    clock: Tensor  # the share of the day, or of the window, that has passed
    weekend: Tensor
    place: Tensor
    context: Tensor  # (edges, columns)

    def part(self, which: Tensor | slice) -> "Edges":
        return Edges(*(column[which] for column in self))


class AttributeHead(nn.Module):
    """It also sees the value on the edge before, so a ticket type can last through a journey."""

    def __init__(self, values: int) -> None:
        super().__init__()
        self.none = values  # the value before a walk's first edge
        self.scores = nn.Linear(WIDTH, values)
        self.before = embedding(values + 1, WIDTH)
        self.stay = nn.Parameter(torch.zeros(()))
        self.chosen = embedding(values, WIDTH)

    def logits(self, state: Tensor, before: Tensor) -> Tensor:
        """(batch, values)."""
        stays = torch.arange(self.none, device=before.device) == before[:, None]
        logits: Tensor = self.scores((state + self.before(before)).relu()) + 4 * self.stay * stays
        return logits


class MarkNetwork(nn.Module):
    def __init__(self, schema: Schema, tables: Tensors) -> None:
        super().__init__()
        self.group, self.typical = tables["group"], tables["usual"].median()
        self.cycles = torch.tensor(CYCLES, device=self.group.device)
        self.ends = nn.ModuleList(GroupEmbedding(tables["traits"], WIDTH) for _ in range(2))
        self.pair = embedding(int(tables["number"].max()) + 1, PAIR_WIDTH, spread=0.01)
        self.of_pair = nn.Linear(PAIR_WIDTH, WIDTH, bias=False)
        self.features = nn.Linear(8 + 2 * len(CYCLES), WIDTH)
        self.context = ContextEmbedding(schema.context_sizes, WIDTH)
        self.hidden = nn.Linear(WIDTH, WIDTH)
        self.attributes = [AttributeHead(len(each.values)) for each in schema.edge_attributes]
        self.registered = nn.ModuleList(self.attributes)
        self.duration = DurationHead(WIDTH, tables["spread"])

    def state(self, edges: Edges) -> Tensor:
        """(batch, WIDTH), before its last nonlinearity: each attribute is added as it is drawn."""
        plain = stack(
            edges.usual - self.typical,
            edges.room.clamp(-2, 5) / 2,
            edges.room.isinf(),
            self.duration.bin(edges.pair, edges.room) / len(LEVELS),
            edges.source == edges.target,
            edges.pair == 0,
            edges.weekend,
            edges.place == 0,
        )
        sums = self.features(torch.cat([plain, waves(edges.clock, self.cycles)]).T)
        sums = self.context(sums + self.of_pair(self.pair(edges.pair)), edges.context)
        for table, end in zip(self.ends, (edges.source, edges.target), strict=True):
            sums = sums + table(self.group.take(end))
        state: Tensor = self.hidden(sums.relu_())
        return state

    def log_prob(self, edges: Edges, values: Tensor, before: Tensor, excess: Tensor) -> Tensor:
        """values, and those of the edge before: (batch, attributes); excess: (batch,)."""
        state, total = self.state(edges), torch.zeros(len(excess), device=excess.device)
        for head, value, earlier in zip(self.attributes, values.T, before.T, strict=True):
            total = total + pick(head.logits(state, earlier).log_softmax(1), value)
            state = state + head.chosen(value)
        return total + self.duration.log_prob(state.relu(), edges.pair, edges.room, excess)
