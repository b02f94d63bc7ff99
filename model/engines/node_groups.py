"""Cluster nodes into a bounded number of groups, so that no layer grows with the graph.

Up to `MOST_GROUPS` nodes, each is its own group. Beyond that, busy nodes stay alone and others
join those that lie near them, on the map or in the graph.
"""

import heapq

import numpy as np
import torch
from torch import Tensor, nn

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.schema import Nodes
from tggan.model.engines.layers import columns
from tggan.model.engines.run import Tensors

MOST_GROUPS = 256
MOST_TRAITS, MOST_VALUES = 24, 8
MOST_EDGES, DIMENSIONS, ROUNDS = 500_000, 6, 8


def group_tables(nodes: Nodes, source: Ints, target: Ints) -> Tensors:
    """`group` (nodes + 1,), whose last entry stands for no node, and `traits` (groups + 1, _)."""
    count = len(nodes.names)
    sent, received = (np.bincount(end, minlength=count) for end in (source, target))
    traits = _standardised(
        np.column_stack([np.log1p(sent), np.log1p(received), *_described(nodes)])
    )
    weight = sent + received + 0.1
    if count <= MOST_GROUPS:
        group = np.arange(count)
    else:
        spots = nodes.coordinates()
        spots = (
            _spots_in_graph(count, source, target) if spots is None else 2 * _standardised(spots)
        )
        group = _bisect(np.column_stack([traits[:, :2], spots]), weight)
    means = [np.bincount(group, trait * weight) / np.bincount(group, weight) for trait in traits.T]
    return {
        "group": torch.tensor(np.r_[group, group.max() + 1]),
        "traits": torch.tensor(np.pad(np.column_stack(means), ((0, 1), (0, 0)))).float(),
    }


class GroupEmbedding(nn.Module):
    """A learned vector for each group, plus a linear map of its attributes and degrees."""

    def __init__(self, traits: Tensor, width: int) -> None:
        super().__init__()
        self.traits = traits.T
        self.free = nn.Parameter(0.1 * torch.randn(width, len(traits)))
        self.described = nn.Parameter(0.05 * torch.randn(width, traits.shape[1]))

    def forward(self, group: Tensor) -> Tensor:
        """(width, *group.shape)."""
        return columns(torch.addmm(self.free, self.described, self.traits), group)


def _described(nodes: Nodes) -> list[Floats]:
    """Node attributes as numeric features. Text with many values, such as names, is skipped."""
    numbers: list[Floats] = []
    for values in nodes.attributes.values():
        words = sorted({value for value in values if isinstance(value, str)})
        if not words:
            numbers.append(np.array(values, dtype=float))
        elif len(words) <= MOST_VALUES:
            numbers += [(np.array(values, dtype=object) == word).astype(float) for word in words]
    return numbers[:MOST_TRAITS]


def _standardised(table: Floats) -> Floats:
    known = np.ma.masked_invalid(table.clip(-1e100, 1e100))
    scaled: Floats = ((known - known.mean(0)) / known.std(0)).filled(0)
    return scaled.clip(-4, 4)


def _spots_in_graph(count: int, source: Ints, target: Ints) -> Floats:
    """Random positions, smoothed over neighbours so that communities cluster."""
    every = len(source) // MOST_EDGES + 1
    here, there = np.r_[source[::every], target[::every]], np.r_[target[::every], source[::every]]
    degree = np.bincount(here, minlength=count).clip(1)
    spots = np.random.default_rng(0).normal(size=(count, DIMENSIONS))
    for _ in range(ROUNDS):
        around = [np.bincount(here, column[there], count) / degree for column in spots.T]
        spots = _standardised(spots + np.column_stack(around))
    return spots


def _bisect(features: Floats, weight: Floats) -> Ints:
    """Repeatedly halve the heaviest group along its feature of highest variance."""
    group = np.zeros(len(weight), dtype=np.int64)
    waiting = [(-weight.sum(), 0)]
    for new in range(1, MOST_GROUPS):
        old = heapq.heappop(waiting)[1]
        members = np.flatnonzero(group == old)
        members = members[np.argsort(features[members, features[members].var(0).argmax()])]
        until = np.cumsum(weight[members])
        middle = np.clip(np.searchsorted(until, until[-1] / 2), 1, len(members) - 1)
        group[members[middle:]] = new
        for number, half in ((old, members[:middle]), (new, members[middle:])):
            if len(half) > 1:
                heapq.heappush(waiting, (-weight[half].sum(), number))
    return group
