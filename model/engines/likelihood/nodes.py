"""The source or the target of the next edge."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from tggan.model.engines.layers import NEVER, Scores, draw, pick
from tggan.model.engines.likelihood.lookups import Lookups
from tggan.model.engines.likelihood.walks import Past


class Options(NamedTuple):
    """What a node can be chosen from, and what speaks for each."""

    state: Tensor  # (batch, width)
    past: Past
    slots: Tensor  # (slots, batch, slot width)
    hints: Tensor  # (hints, slots, batch): facts about slots that the step has just settled
    newcomer: Tensor  # (batch,) the node after the highest so far
    keys: Tensor  # (tables, batch)
    support: Tensor  # (tables, batch)


class NodeHead(nn.Module):
    """A mixture of ways to find a node.

    - Point at an end of an earlier edge. This gives chains, returns, replies and habits.
    - Take the next new node, for graphs whose nodes are numbered as they appear.
    - Look one up in a count table.
    - Draw a group from a softmax, then one of its nodes. This is smooth and sees the whole state.
    """

    def __init__(
        self,
        sizes: tuple[int, int, int, int],
        lookups: Lookups,
        group: Tensor,
        in_group: Tensor,
    ) -> None:
        """sizes: the state's width, a slot's width, hints and tables."""
        super().__init__()
        width, slot_width, hints, tables = sizes
        self.lookups, self.group, self.in_group = lookups, group, in_group
        self.nodes, groups = len(group) - 1, int(group[-1])
        self.first_group_key = len(lookups.before) - 1 - groups
        self.query = nn.Linear(width, 2 * slot_width)
        self.scores = Scores(width, 2 * (hints + 1) + tables + 2)
        self.trust = nn.Parameter(torch.full((tables, 1), 0.2))
        self.groups = Scores(width, groups)
        sizes_of_groups = lookups.before[self.first_group_key :].diff()
        self.groups.bias.data = (sizes_of_groups / sizes_of_groups.max()).log()

    def log_prob(self, options: Options, node: Tensor, by_table: Tensor) -> Tensor:
        """by_table: (tables, batch), the node's log-probability in each count table."""
        logits, pointed = self._ways(options)
        by_group = pick(self.groups(options.state).log_softmax(0), self.group.take(node))
        by_group = by_group + self.in_group.take(node)
        given = torch.cat([(pointed != node) * NEVER, by_table, by_group[None]])
        return (logits.log_softmax(0) + given).logsumexp(0)

    def sample(self, options: Options, rng: torch.Generator) -> Tensor:
        logits, pointed = self._ways(options)
        way = draw(logits, rng)
        choice = pick(torch.cat([pointed, options.keys, options.keys[:1]]), way)
        grouped = (way == len(logits) - 1).nonzero()[:, 0]
        group = draw(self.groups(options.state.index_select(0, grouped)), rng)
        choice[grouped] = self.first_group_key + group
        looked_up = (way >= len(pointed)).nonzero()[:, 0]
        choice[looked_up] = self.lookups.sample(choice.take(looked_up), rng)
        return choice

    def _ways(self, options: Options) -> tuple[Tensor, Tensor]:
        """Logits (ways, batch), and the nodes that the first ways point at."""
        past, hints, support = options.past, options.hints, options.support
        query = self.query(options.state).unflatten(1, (2, -1))
        scores = self.scores(options.state)
        weights, newcomer, tables, grouped = scores.split([2 * len(hints) + 2, 1, len(support), 1])
        weights = weights.unflatten(0, (2, -1))[:, :, None]  # (ends, hints + 1, 1, batch)
        slots = torch.stack([(options.slots * query[:, end]).sum(-1) for end in range(2)])
        slots = slots + (weights[:, 1:] * hints).sum(1) + weights[:, 0] + ~past.filled * NEVER
        newcomer = newcomer + (options.newcomer >= self.nodes) * NEVER
        tables = tables + self.trust * support.log1p() + (support == 0) * NEVER
        logits = torch.cat([slots.flatten(0, 1), newcomer, tables, grouped])
        return logits, torch.cat([past.source, past.target, options.newcomer[None]])
