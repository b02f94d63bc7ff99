"""Predict the source or the target of the next edge, from a mixture of distributions."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tggan.model.engines.devices import waits_are_free
from tggan.model.engines.layers import NEVER, TINY, Layer, at_most, columns, equal, pick
from tggan.model.engines.likelihood.nodes.count_tables import CountFeatures, CountTables
from tggan.model.engines.likelihood.nodes.history import NodeHistory, familiarity
from tggan.model.engines.sampling import draw, uniform

NEAR = 4


class NodeCandidates(NamedTuple):
    """The nodes that a head can choose from, and their features."""

    state: Tensor  # (width, batch)
    ends: Tensor  # (2, slots, batch) of the recent edges
    slots: Tensor  # (slot width, slots, batch)
    hints: Tensor  # (hints, slots, batch) slot features that depend on this step's earlier draws
    singles: Tensor  # (singles, batch) further nodes to point at; the number of nodes for none
    keys: Tensor  # (tables, batch)
    histories: tuple[NodeHistory, ...]  # all give features; the last is also drawn from
    near: Tensor  # (NEAR, batch) the nodes just used; the first is the one that flows start from


class HeadSizes(NamedTuple):
    width: int
    slot_width: int
    hints: int
    singles: int
    tables: int
    histories: int  # how many of `NodeHistory`


class Components(NamedTuple):
    logits: Tensor  # (components, batch): pointers, histories, tables, then the softmax of groups
    pointed: Tensor  # (pointers, batch) the node that each points at
    support: Tensor  # (histories and tables, batch) how many edges each holds
    shifts: Tensor  # (_, batch) of the groups that are near, and of those that are familiar


class NodeHead(nn.Module):
    """A mixture of these distributions over nodes:

    - Point at an end of a recent edge, which gives chains, returns and replies, or at a single
      node: the source, or the next new one where nodes are numbered as they appear.
    - Draw uniformly from the walk's `NodeHistory`.
    - In a large graph, look one up in a count table.
    - Draw a group from a softmax, then one of its nodes. The softmax sees the whole state, and is
      multiplied by `flows`, the real flows between groups: (groups, the group before).
    """

    def __init__(
        self,
        shape: HeadSizes,
        group: Tensor,
        flows: Tensor,
        lookups: CountTables | None,
        stays: bool,
    ) -> None:
        """`stays` is whether the node may be the first of `NodeCandidates.near`."""
        super().__init__()
        self.stays = stays
        self.group, self.flows, self.lookups = group, flows, lookups
        self.nodes, self.count = len(group) - 1, len(flows)
        self.alone = (torch.bincount(group) == 1).float()
        self.alone[-1] = 0
        counted = 2 * (shape.histories > 0) + shape.tables
        self.parts = [2 * shape.slot_width, 2 * shape.hints, shape.singles, counted, 1]
        self.parts.append(NEAR + 4 * shape.histories)
        self.scores = Layer(shape.width, sum(self.parts))
        self.trust = nn.Parameter(torch.full((counted, 1), 0.3))
        self.groups = Layer(shape.width, self.count)
        self.groups.bias.data.zero_()
        self.flow_weight = nn.Parameter(torch.tensor([0.8]))

    def log_prob(self, candidates: NodeCandidates, node: Tensor, evidence: CountFeatures) -> Tensor:
        components, number = self._components(candidates, evidence.support), node.long()
        groups = self._groups(candidates, components, slice(None), evidence.flows, evidence.fold)
        by_group = pick(groups.softmax(0), self.group.take(number))
        if self.lookups is not None:
            by_group = by_group * self.lookups.in_group.take(number)
        given = [equal(components.pointed, node), evidence.chance, by_group[None]]
        if candidates.histories:
            given.insert(
                1, candidates.histories[-1].counts(node) / components.support[:2].clamp(min=1)
            )
        return ((components.logits.softmax(0) * torch.cat(given)).sum(0) + TINY).log()

    def sample(self, candidates: NodeCandidates, rng: torch.Generator) -> Tensor:
        keys, lookups = candidates.keys, self.lookups
        components = self._components(
            candidates, (keys if lookups is None else lookups.support(keys)).float()
        )
        first_history, by_group = len(components.pointed), len(components.logits) - 1
        component, first_table = draw(components.logits, uniform(keys, rng)), by_group - len(keys)
        node = pick(components.pointed, component.clamp(max=first_history - 1))

        def from_history(walk: Tensor, part: Tensor) -> Tensor:
            return candidates.histories[-1].sample(part, walk, uniform(walk, rng))

        def from_table(walk: Tensor, part: Tensor) -> Tensor:
            assert lookups is not None
            return lookups.sample(keys[part, walk], rng)

        def from_group(walk: Tensor, _: Tensor) -> Tensor:
            logits = self._groups(candidates, components, walk, self.flows, 0)
            group = draw(logits, uniform(walk, rng))
            if lookups is None:
                return group
            return lookups.sample(len(lookups.before) - len(self.alone) + group, rng)

        if candidates.histories:
            _fill(node, component, range(first_history, first_table), from_history)
        if lookups is not None:
            _fill(node, component, range(first_table, by_group), from_table)
        _fill(node, component, range(by_group, by_group + 1), from_group)
        return node

    def _components(self, candidates: NodeCandidates, support: Tensor) -> Components:
        query, hinted, singles, counted, grouped, shifts = self.scores(candidates.state).split(
            self.parts
        )
        # For each end, (features, 1, batch) against features of (features, slots, batch).
        slots = (query.unflatten(0, (2, -1, 1)) * candidates.slots).sum(1)
        slots += (hinted.unflatten(0, (2, -1, 1)) * candidates.hints).sum(1)
        pointed = torch.cat([candidates.ends.flatten(0, 1), candidates.singles])
        masked = 1 - at_most(pointed, self.nodes - 1)
        if not self.stays:
            masked += equal(pointed, candidates.near[0])
        if candidates.histories:
            support = torch.cat([candidates.histories[-1].sizes(), support])
        if len(support):
            counted = torch.addcmul(counted, self.trust, support.log1p())
            masked = torch.cat([masked, equal(support, 0)])
        logits = torch.cat([slots.flatten(0, 1), singles, counted, grouped])
        logits[:-1].add_(masked, alpha=NEVER)
        return Components(logits, pointed, support, shifts)

    def _groups(
        self,
        candidates: NodeCandidates,
        components: Components,
        walks: Tensor | slice,
        flows: Tensor,
        fold: Tensor | int,
    ) -> Tensor:
        """Logits (groups, walks). Unlike the mixture, they can also make known nodes less likely.

        `fold` is the column at which each walk's part of `flows` starts.
        """
        state, near, shifts = (
            columns(each, walks) for each in (candidates.state, candidates.near, components.shifts)
        )
        near = near.long() if self.lookups is None else columns(self.group, near.long())
        shifts, weights = (2 * shifts).split([NEAR, len(shifts) - NEAR])
        logits: Tensor = self.groups(state)
        logits.addcmul_(columns(flows, near[0] + fold), self.flow_weight)
        if candidates.histories:
            familiar = familiarity(candidates.histories, self.group, self.count, walks)
            for measure, weight in zip(familiar, weights, strict=True):
                logits.addcmul_(measure, weight)
        if not self.stays:
            shifts = torch.cat([shifts[:1] + NEVER, shifts[1:]])
        shifts = shifts * columns(self.alone, near)
        return logits.scatter_add_(0, near.clamp(max=self.count - 1), shifts)


def _fill(
    node: Tensor, component: Tensor, parts: range, sample: Callable[[Tensor, Tensor], Tensor]
) -> None:
    """Set `node` where `component` is in `parts`. `sample` takes walks, and their places in it.

    Counting those walks would wait for a GPU, so it draws for all and keeps what is wanted.
    """
    nearest = component.clamp(parts[0], parts[-1])
    if not waits_are_free(node.device):
        drawn = sample(torch.arange(len(node), device=node.device), nearest - parts[0])
        torch.where(nearest == component, drawn.to(node.dtype), node, out=node)
    elif len(walk := (nearest == component).nonzero()[:, 0]):
        node.scatter_(0, walk, sample(walk, columns(component, walk) - parts[0]).to(node.dtype))
