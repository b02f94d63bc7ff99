"""Count tables of which node follows a key, such as the targets of each source.

They hold a large graph's flows in memory proportional to its edges, and need no training. The
network learns each table's weight from counts that leave out the edge's own person.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from tggan.model.core.arrays import Floats, Ints
from tggan.model.engines.layers import columns
from tggan.model.engines.sampling import uniform
from tggan.model.engines.split import Split


class CountFeatures(NamedTuple):
    """The tables' counts for the training edges, leaving out each edge's own person."""

    chance: Tensor  # (tables, edges) of the edge's node
    support: Tensor  # (tables, edges) the count under the edge's key
    fold: Tensor  # (edges,) where the part of `flows` starts that leaves out the edge's person
    flows: Tensor  # (groups, folds * (groups + 1)) see `NodeHead.flows`

    def part(self, edges: Tensor) -> "CountFeatures":
        chance, support, fold = (columns(each, edges) for each in self[:3])
        return CountFeatures(chance, support, fold, self.flows)


@dataclass(frozen=True)
class CountTables:
    """Several tables as one, each with keys of its own. The last has the nodes of each group."""

    before: Tensor  # (keys + 1,) the total count under all earlier keys
    until: Tensor  # (entries,) the running total, by key and then node
    node: Tensor  # (entries,)
    in_group: Tensor  # (nodes,) the chance of each within its group

    @classmethod
    def of(cls, keys: int, entries: list[tuple[Ints, Ints]], group: Ints, uses: Ints) -> Self:
        """entries: for each table, in the order of their keys, its distinct cells and counts."""
        # A pseudo-count of a fifth gives every node some probability.
        nodes, order, weight = len(group), np.argsort(group, kind="stable"), 5 * uses + 1
        members = ((keys + group[order]) * nodes + order, weight[order])
        cell, count = (np.concatenate(column) for column in zip(*entries, members, strict=True))
        return cls(
            before=torch.tensor(np.r_[0, np.cumsum(np.bincount(cell // nodes, count))]).long(),
            until=torch.tensor(np.cumsum(count)),
            node=torch.tensor(cell % nodes).int(),
            in_group=torch.tensor(weight / np.bincount(group, weight)[group]).float(),
        )

    def support(self, key: Tensor) -> Tensor:
        return self.before.take(key + 1) - self.before.take(key)

    def sample(self, key: Tensor, rng: torch.Generator) -> Tensor:
        point = self.before.take(key) + (uniform(key, rng) * self.support(key)).long()
        entry = torch.searchsorted(self.until, point, right=True)
        return self.node.take(entry.clamp_(max=len(self.node) - 1))


class TableCounter:
    """One table, counted from the learned edges. A cell is `key * nodes + node`."""

    def __init__(self, cells: Ints, nodes: int, split: Split) -> None:
        self._nodes, self._split, self._cells = nodes, split, cells
        self.entries = np.unique(cells[split.learned], return_counts=True)

    def evidence(self, cells: Ints, edges: Ints) -> tuple[Floats, Floats]:
        """The count of each cell, and of its key, among other people than those of `edges`."""
        owner = self._split.owner[edges]
        # `edges` holds whole owners, so their own counts can be taken from it alone.
        mine = self._split.learned[edges]
        figures = []
        for divisor in (1, self._nodes):
            known, first = np.unique(self.entries[0] // divisor, return_index=True)
            total, position = _look_up(
                known, np.add.reduceat(self.entries[1], first), cells // divisor
            )
            counted = np.searchsorted(known, self._cells[edges][mine] // divisor)
            own = np.unique(owner[mine] * len(known) + counted, return_counts=True)
            figures.append(total - (total > 0) * _look_up(*own, owner * len(known) + position)[0])
        return figures[0].astype(float), figures[1].astype(float)


def _look_up(known: Ints, counts: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    position = np.searchsorted(known, wanted).clip(max=len(known) - 1)
    return counts[position] * (known[position] == wanted), position
