"""The source or the target of the next edge."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from tggan.model.engines.layers import NEVER, TINY, Scores, draw, pick, uniform
from tggan.model.engines.likelihood.lookups import Evidence, Lookups
from tggan.model.engines.likelihood.walks import Past, Urns

NEAR = 4


class Choices(NamedTuple):
    """What a node can be chosen from, and what speaks for each."""

    state: Tensor  # (batch, width)
    past: Past
    slots: Tensor  # (slot width, slots, batch)
    hints: Tensor  # (hints, slots, batch): facts about slots that the step has just settled
    singles: Tensor  # (singles, batch) further nodes to point at; the number of nodes for none
    keys: Tensor  # (tables, batch)
    urns: Urns | None
    familiar: Tensor  # (measures, batch, groups) how well the walk knows each group
    near: Tensor  # (NEAR, batch) the nodes just used; the first is the one that flows start from


class Shape(NamedTuple):
    width: int
    slot_width: int
    hints: int
    singles: int
    tables: int
    urns: int
    measures: int


class NodeHead(nn.Module):
    """A mixture of ways to find a node.

    - Point at an end of a recent edge, which gives chains, returns and replies, or at a single
      node: the source, or the next new one where nodes are numbered as they appear.
    - Draw from an urn of the walk's longer past.
    - In a large graph, look one up in a count table.
    - Draw a group from a softmax, then one of its nodes. The softmax sees the whole state, and is
      multiplied by `flows`, the real flows between groups.
    """

    def __init__(
        self, shape: Shape, group: Tensor, flows: Tensor, lookups: Lookups | None, stays: bool
    ) -> None:
        """`stays` is whether the node may be the first of `Choices.near`."""
        super().__init__()
        self.stays = stays
        self.group, self.flows, self.lookups = group, flows, lookups
        self.nodes, groups = len(group) - 1, int(group[-1])
        self.alone = torch.bincount(group) == 1
        self.alone[-1] = False
        self.parts = [2 * (shape.hints + 1), shape.singles, shape.urns + shape.tables, 1]
        self.query = Scores(shape.width, 2 * shape.slot_width)
        self.scores = Scores(shape.width, sum(self.parts))
        self.trust = nn.Parameter(torch.full((shape.urns + shape.tables, 1), 0.3))
        self.groups = nn.Linear(shape.width, groups)
        self.groups.bias.data.zero_()
        self.flow_weight = nn.Parameter(torch.tensor([0.8]))
        self.near = Scores(shape.width, NEAR + shape.measures)

    def log_prob(self, choices: Choices, node: Tensor, evidence: Evidence) -> Tensor:
        logits, pointed, support = self._ways(choices, evidence.support)
        near = self.group.take(choices.near)
        groups = self._groups(
            choices.state, near, evidence.flows[evidence.fold, near[0]], choices.familiar
        )
        by_group = pick(groups.log_softmax(1), self.group.take(node))
        if self.lookups is not None:
            by_group = by_group + self.lookups.in_group.take(node)
        given = [(pointed != node) * NEVER, evidence.log_prob, by_group[None]]
        if choices.urns is not None:
            by_urn = choices.urns.counts(node) / support[:2].clamp(min=1)
            given.insert(1, by_urn.clamp(min=TINY).log())
        return (logits + torch.cat(given)).logsumexp(0) - logits.logsumexp(0)

    def sample(self, choices: Choices, rng: torch.Generator) -> Tensor:
        keys, lookups = choices.keys, self.lookups
        logits, pointed, _ = self._ways(choices, keys if lookups is None else lookups.support(keys))
        way, first_table = draw(logits.softmax(0).T, rng), len(logits) - 1 - len(keys)
        node = pick(pointed.T, way.clamp(max=len(pointed) - 1))

        def those(first: int, stop: int) -> Tensor:
            return ((first <= way) & (way < stop)).nonzero()[:, 0]

        if choices.urns is not None:
            walk = those(len(pointed), first_table)
            node[walk] = choices.urns.sample(way[walk] - len(pointed), walk, uniform(walk, rng))
        if lookups is not None:
            walk = those(first_table, len(logits) - 1)
            node[walk] = lookups.sample(keys[way[walk] - first_table, walk], rng)
        walk = those(len(logits) - 1, len(logits))
        near = self.group.take(choices.near.index_select(1, walk))
        state, flows = choices.state.index_select(0, walk), self.flows.index_select(0, near[0])
        group = draw(
            self._groups(state, near, flows, choices.familiar.index_select(1, walk)).softmax(1), rng
        )
        if lookups is not None:
            group = lookups.sample(len(lookups.before) - len(self.alone) + group, rng)
        return node.index_copy_(0, walk, group)

    def _groups(self, state: Tensor, near: Tensor, flows: Tensor, familiar: Tensor) -> Tensor:
        """Logits (batch, groups). A mixture only adds; here known nodes can also be shunned."""
        logits = torch.addcmul(self.groups(state), flows, self.flow_weight)
        shifts, weights = (2 * self.near(state)).split([NEAR, len(familiar)])
        for weight, measure in zip(weights, familiar, strict=True):
            logits = torch.addcmul(logits, measure, weight[:, None])
        if not self.stays:
            shifts = torch.cat([shifts[:1] + NEVER, shifts[1:]])
        shifts = shifts * self.alone.take(near)
        return logits.scatter_add_(1, near.clamp(max=len(self.alone) - 2).T, shifts.T)

    def _ways(self, choices: Choices, support: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits (ways, batch), the nodes that the first ways point at, and the others' counts."""
        past, support = choices.past, support.float()
        if choices.urns is not None:
            support = torch.cat([choices.urns.sizes(), support])
        weights, singles, counted, grouped = self.scores(choices.state).split(self.parts)
        # Both are (ends, features, 1, batch), against features of (features, slots, batch).
        query, weights = (
            each.unflatten(0, (2, -1, 1)) for each in (self.query(choices.state), weights)
        )
        slots = (query * choices.slots).sum(1) + (weights[:, 1:] * choices.hints).sum(1)
        slots = torch.where(past.filled, slots + weights[:, 0], NEVER)
        singles = singles.masked_fill(choices.singles >= self.nodes, NEVER)
        counted = (counted + self.trust * support.log1p()).masked_fill(support == 0, NEVER)
        logits = torch.cat([slots.flatten(0, 1), singles, counted, grouped])
        pointed = torch.cat([past.source, past.target, choices.singles])
        if not self.stays:
            logits[: len(pointed)].masked_fill_(pointed == choices.near[0], NEVER)
        return logits, pointed, support
