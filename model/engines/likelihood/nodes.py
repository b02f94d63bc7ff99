"""The source or the target of the next edge."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from tggan.model.engines.layers import NEVER, Scores, draw, pick, uniform
from tggan.model.engines.likelihood.lookups import Evidence, Lookups
from tggan.model.engines.likelihood.walks import Past, Urns

NEAR = 4


class Choices(NamedTuple):
    """What a node can be chosen from, and what speaks for each."""

    state: Tensor  # (batch, width)
    past: Past
    slots: Tensor  # (slots, batch, slot width)
    hints: Tensor  # (hints, slots, batch): facts about slots that the step has just settled
    singles: Tensor  # (singles, batch) further nodes to point at; the number of nodes for none
    keys: Tensor  # (tables, batch)
    support: Tensor  # (tables, batch) the count under each key
    urns: Urns | None
    near: Tensor  # (NEAR, batch) the nodes just used; the first is the one that flows start from


class Shape(NamedTuple):
    width: int
    slot_width: int
    hints: int
    singles: int
    tables: int
    urns: int


class NodeHead(nn.Module):
    """A mixture of ways to find a node.

    - Point at an end of a recent edge, which gives chains, returns and replies, or at a single
      node: the source, or the next new one where nodes are numbered as they appear.
    - Draw from an urn of the walk's longer past.
    - Look one up in a count table.
    - Draw a group from a softmax, then one of its nodes. This is smooth and sees the whole state.
    """

    def __init__(
        self, shape: Shape, lookups: Lookups, group: Tensor, in_group: Tensor, flows: Tensor
    ) -> None:
        super().__init__()
        self.lookups, self.group, self.in_group = lookups, group, in_group
        self.nodes, groups = len(group) - 1, int(group[-1])
        self.first_group_key = len(lookups.before) - 1 - groups
        self.parts = [2 * (shape.hints + 1), shape.singles, shape.urns + shape.tables, 1]
        self.query = nn.Linear(shape.width, 2 * shape.slot_width)
        self.scores = Scores(shape.width, sum(self.parts))
        self.trust = nn.Parameter(torch.full((shape.urns + shape.tables, 1), 0.3))
        self.groups = Scores(shape.width, groups)
        self.flows, self.flow_weight = flows, nn.Parameter(torch.tensor([0.7]))
        self.near = Scores(shape.width, NEAR)
        self.alone = torch.cat([torch.bincount(group)[:-1] == 1, group.new_zeros(1).bool()])
        weights = lookups.before[self.first_group_key :].diff()
        self.groups.bias.data = (weights / weights.max()).log()

    def log_prob(self, choices: Choices, node: Tensor, evidence: Evidence) -> Tensor:
        logits, pointed, support = self._ways(choices._replace(support=evidence.support))
        near = self.group.take(choices.near)
        groups = self._groups(choices.state, near, evidence.flows[evidence.fold, near[0]])
        by_group = pick(groups.log_softmax(0), self.group.take(node))
        given = [
            (pointed != node) * NEVER,
            evidence.log_prob,
            (by_group + self.in_group.take(node))[None],
        ]
        if choices.urns is not None:
            by_urn = choices.urns.counts(node) / support[:2].clamp(min=1)
            given.insert(1, by_urn.log().clamp(min=NEVER))
        return (logits.log_softmax(0) + torch.cat(given)).logsumexp(0)

    def sample(self, choices: Choices, rng: torch.Generator) -> Tensor:
        logits, pointed, _ = self._ways(choices)
        way, keys = draw(logits, rng), choices.keys
        node = pick(pointed, way.clamp(max=len(pointed) - 1))
        first_table = len(logits) - 1 - len(keys)
        if choices.urns is not None:
            walk = ((way >= len(pointed)) & (way < first_table)).nonzero()[:, 0]
            node[walk] = choices.urns.sample(way[walk] - len(pointed), walk, uniform(walk, rng))
        key = pick(keys, (way - first_table).clamp(0, len(keys) - 1))
        walk = (way == len(logits) - 1).nonzero()[:, 0]
        near = self.group.take(choices.near[:, walk])
        groups = self._groups(choices.state.index_select(0, walk), near, self.flows[near[0]])
        key[walk] = self.first_group_key + draw(groups, rng)
        walk = (way >= first_table).nonzero()[:, 0]
        node[walk] = self.lookups.sample(key.take(walk), rng)
        return node

    def _groups(self, state: Tensor, near: Tensor, flows: Tensor) -> Tensor:
        """Logits (groups, batch). A mixture can only add, so here nodes just used can be shunned."""
        logits = self.groups(state) + self.flow_weight * flows.T
        shifts = 2 * self.near(state) * self.alone.take(near)
        return logits.scatter_add(0, near.clamp(max=len(logits) - 1), shifts)

    def _ways(self, choices: Choices) -> tuple[Tensor, Tensor, Tensor]:
        """Logits (ways, batch), the nodes that the first ways point at, and the others' counts."""
        past, support = choices.past, choices.support.float()
        if choices.urns is not None:
            support = torch.cat([choices.urns.sizes(), support])
        query = self.query(choices.state).unflatten(1, (2, -1))
        weights, singles, counted, grouped = self.scores(choices.state).split(self.parts)
        weights = weights.unflatten(0, (2, -1))[:, :, None]  # (ends, hints + 1, 1, batch)
        slots = torch.stack([(choices.slots * query[:, end]).sum(-1) for end in range(2)])
        slots = (
            slots + (weights[:, 1:] * choices.hints).sum(1) + weights[:, 0] + ~past.filled * NEVER
        )
        singles = singles + (choices.singles >= self.nodes) * NEVER
        counted = counted + self.trust * support.log1p() + (support == 0) * NEVER
        logits = torch.cat([slots.flatten(0, 1), singles, counted, grouped])
        return logits, torch.cat([past.source, past.target, choices.singles]), support
