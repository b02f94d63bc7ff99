"""The network that predicts an edge's attributes and then its duration."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from tggan.model.core.schema import Schema
from tggan.model.engines.attributes.durations import LEVELS, DurationHead
from tggan.model.engines.layers import (
    ContextEmbedding,
    Embedding,
    Layer,
    Waves,
    columns,
    pick,
    stack,
)
from tggan.model.engines.node_groups import GroupEmbedding
from tggan.model.engines.run import Tensors

WIDTH, PAIR_WIDTH = 32, 8
CYCLES = (1, 2, 3)


class EdgeFeatures(NamedTuple):
    """Each field is (edges,), except the context."""

    source: Tensor
    target: Tensor
    pair: Tensor  # its number among the common pairs
    usual: Tensor  # log of the pair's usual duration
    limit: Tensor  # log of the longest duration allowed, over the usual one; infinite for any
    last: Tensor  # the bin of durations that `limit` lies in
    clock: Tensor  # the share of the day, or of the window, that has passed
    weekend: Tensor
    place: Tensor
    context: Tensor  # (columns, edges)

    def part(self, which: Tensor) -> "EdgeFeatures":
        return EdgeFeatures(*(columns(each, which) for each in self))


class AttributeHead(nn.Module):
    """Predicts one attribute. It sees the previous edge's value, so a ticket type can persist."""

    def __init__(self, values: int) -> None:
        super().__init__()
        self.none = values  # the value before a walk's first edge
        self.scores = Layer(WIDTH, values)
        self.before = Embedding(values + 1, WIDTH)
        self.stay = nn.Parameter(torch.zeros(1))
        self.chosen = Embedding(values, WIDTH)

    def logits(self, state: Tensor, before: Tensor) -> Tensor:
        """(values, batch)."""
        logits: Tensor = self.scores(self.before(before).add_(state).relu_())
        stays = 4 * self.stay * (before < self.none)
        return logits.scatter_add_(0, before.clamp(max=self.none - 1)[None], stays[None])


class AttributeNetwork(nn.Module):
    def __init__(self, schema: Schema, tables: Tensors) -> None:
        super().__init__()
        self.group, self.typical = tables["group"], tables["usual"].median()
        self.waves = Waves(CYCLES, 1, self.group.device)
        self.ends = nn.ModuleList(GroupEmbedding(tables["traits"], WIDTH) for _ in range(2))
        self.pair = Embedding(int(tables["number"].max()) + 1, PAIR_WIDTH, spread=0.01)
        self.features = Layer(8 + 2 * len(CYCLES) + PAIR_WIDTH, WIDTH)
        self.context = ContextEmbedding(schema.context_sizes, WIDTH)
        self.hidden = Layer(WIDTH, WIDTH)
        self.attributes = [AttributeHead(len(each.values)) for each in schema.edge_attributes]
        self.registered = nn.ModuleList(self.attributes)  # the list keeps their type
        self.duration = DurationHead(WIDTH, tables["spread"])

    def state(self, edges: EdgeFeatures) -> Tensor:
        """(WIDTH, batch), before its last nonlinearity: each attribute is added as it is drawn."""
        plain = stack(
            (edges.usual - self.typical).float(),
            edges.limit.clamp(-2, 5) / 2,
            edges.limit.isinf(),
            edges.last / len(LEVELS),
            edges.source == edges.target,
            edges.pair == 0,
            edges.weekend,
            edges.place == 0,
        )
        sums = self.features(plain, self.waves(edges.clock), self.pair(edges.pair))
        for table, end in zip(self.ends, (edges.source, edges.target), strict=True):
            sums += table(self.group.index_select(0, end))
        state: Tensor = self.hidden(self.context(sums, edges.context).relu_())
        return state

    def log_prob(
        self, edges: EdgeFeatures, values: Tensor, before: Tensor, excess: Tensor
    ) -> Tensor:
        """values, and those of the edge before: (batch, attributes); excess: (batch,)."""
        state, total = self.state(edges), torch.zeros(len(excess), device=excess.device)
        for head, value, earlier in zip(self.attributes, values.T, before.T, strict=True):
            total = total + pick(head.logits(state, earlier).log_softmax(0), value)
            state = state + head.chosen(value)
        return total + self.duration.log_prob(state.relu(), edges.pair, edges.last, excess)
