"""The nodes of a walk's earlier edges, from which a step can draw uniformly.

As in a Polya urn, frequent nodes are likely to recur, which gives habits and conversations.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import torch
from torch import Tensor

from tggan.model.engines.layers import at_most, columns, equal
from tggan.model.engines.likelihood.walks import Steps, WalkTable


class NodeHistory(NamedTuple):
    """Two multisets of nodes: the earlier sources, and the earlier targets."""

    nodes: Tensor  # (2, batch, reach)
    inside: Tensor  # the same shape: 1 for those that count, else 0

    @classmethod
    def of(cls, walks: WalkTable, steps: Steps, reach: int) -> Self:
        back = torch.arange(reach, 0, -1, device=steps.at.device, dtype=steps.place.dtype)
        inside = at_most(back, steps.place[:, None])
        return cls(walks.ends_behind(steps, reach), inside.expand(2, -1, -1))

    def partners(self, source: Tensor) -> "NodeHistory":
        """The nodes that have sent to `source`, and those that it has sent to."""
        return NodeHistory(self.nodes, equal(self.nodes, source[:, None]).flip(0).mul_(self.inside))

    def sizes(self) -> Tensor:
        """(2, batch)."""
        return self.inside.sum(2)

    def counts(self, node: Tensor) -> Tensor:
        return equal(self.nodes, node[:, None]).mul_(self.inside).sum(2)

    def count_pair(self, pair: Tensor) -> Tensor:
        """(batch,) how many edges within reach have this source and target, (2, batch)."""
        found = equal(self.nodes, pair[..., None])
        return found[0].mul_(found[1]).mul_(self.inside[0]).sum(1)

    def sample(self, history: Tensor, walk: Tensor, share: Tensor) -> Tensor:
        """For some walks, the node at quantile `share` of the chosen multiset, or any if empty."""
        until = self.inside[history, walk].cumsum(1)
        position = torch.searchsorted(until, (share * until[:, -1]).floor_().float()[:, None] + 1)
        return self.nodes[history, walk, position[:, 0].clamp_(max=until.shape[1] - 1)]


def familiarity(
    histories: tuple[NodeHistory, ...], group: Tensor, count: int, walks: Tensor | slice
) -> Iterator[Tensor]:
    """For each multiset, whether it has each group, and the log count. Each is (count, walks).

    The histories share their `nodes`, and `group` has the group of each node.
    """

    def some(history: Tensor) -> Tensor:
        return history[:, walks] if isinstance(walks, slice) else history.index_select(1, walks)

    groups = some(histories[0].nodes).long()
    if count < len(group) - 1:
        groups = columns(group, groups)
    for each in histories:
        # Counting along the last dimension and then transposing takes a third of the time.
        counts = each.inside.new_zeros(2, groups.shape[1], count + 1)
        for counter in counts.scatter_add_(2, groups, some(each.inside)).mT[:, :count].contiguous():
            yield from (counter.sign(), counter.log1p())
