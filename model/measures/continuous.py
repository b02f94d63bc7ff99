"""The seven continuous-time measures.

Each edge is a contact that lasts a fixed share of the window. Direction and loops are ignored, and
overlapping contacts of one pair merge. A group is a connected component at one instant, and a node
with no contact is a group of one.
"""

from functools import cached_property
from typing import get_args

import numpy as np

from tggan.model.core.arrays import Floats, Ints, places_in_runs
from tggan.model.core.samples import Samples
from tggan.model.options.measures import ContinuousMeasure

CONTINUOUS_MEASURES: tuple[ContinuousMeasure, ...] = get_args(ContinuousMeasure)

CONTACT = 0.02
# Starts are rounded down to this many steps for each contact, so the cost is linear in the edges.
STEPS_PER_CONTACT = 20


class Contacts:
    """Samples as a sequence of states: the static graphs between one change and the next.

    Each measure is a method that gives (samples, width). Histograms end at their last used column.
    """

    def __init__(self, samples: Samples, nodes: int, ticks: int, contact: float = CONTACT) -> None:
        self.samples, self.nodes = len(samples.lengths), nodes
        steps = round(STEPS_PER_CONTACT / contact)
        kept = samples.source != samples.target
        begins = np.floor(samples.tick[kept] * (steps / ticks) + 1e-9).astype(np.int64)
        ends = np.minimum(begins + STEPS_PER_CONTACT, steps)
        offset = samples.sample[kept] * (steps + 1)
        changes, state = np.unique(np.r_[offset + begins, offset + ends], return_inverse=True)
        first, last = state.reshape(2, -1)

        # A member is a node with a contact in a state. A sample's last state has none.
        state = np.repeat(first, last - first) + places_in_runs(last - first)
        pairs = np.sort([samples.source[kept], samples.target[kept]], axis=0)
        keys = state * nodes + np.repeat(pairs, last - first, axis=1)
        self._members, member = np.unique(keys.ravel(), return_inverse=True)
        low, high = member.reshape(2, -1)
        size = len(self._members)
        self._links = np.stack(np.divmod(np.unique(low * size + high), size))  # (2, links)
        self._sample = (changes // (steps + 1))[self._members // nodes]  # (members,)
        self._time = (np.diff(changes) / steps)[self._members // nodes]

    def measure(self, name: ContinuousMeasure) -> Floats:
        rows: Floats = getattr(self, name)()
        return rows

    def average_degree(self) -> Floats:
        """The share of nodes with degree 0, 1, ..., averaged over time."""
        shares = self._node_time(self._degree) / self.nodes
        shares[:, 0] = 1 - shares.sum(1)
        return shares

    def mean_degree(self) -> Floats:
        """The degree, averaged over nodes and time."""
        return self._total(self._degree * self._time) / self.nodes

    def group_size(self) -> Floats:
        """The number of groups of 1, 2, ... nodes, averaged over time."""
        groups = self._node_time(self._size - 1)
        groups[:, 0] = self.nodes - groups.sum(1)
        return groups / np.arange(1, groups.shape[1] + 1)

    def average_group_size(self) -> Floats:
        """Nodes for each group."""
        return self.nodes / self.mean_group_number()

    def mean_coordination_number(self) -> Floats:
        """How many others share a node's group, averaged over nodes and time."""
        return self._total((self._size - 1) * self._time) / self.nodes

    def mean_group_number(self) -> Floats:
        """The number of groups, averaged over time."""
        return self.nodes - self._total((1 - 1 / self._size) * self._time)

    def mean_group_duration(self) -> Floats:
        """How long a group of two or more keeps exactly its nodes; 0 where there is none."""
        members, group, size = self._members, self._group, self._size
        before = np.searchsorted(members, members - self.nodes)
        was_in = np.where(members[before] == members - self.nodes, group[before], -1)
        stayed = (was_in >= 0) & (was_in == was_in[group]) & (size[before] == size)
        is_new = np.bincount(group[stayed], minlength=len(group))[group] < size
        births = np.rint(self._total(is_new / size))
        return self._total(self._time / size) / np.maximum(births, 1)

    @cached_property
    def _degree(self) -> Ints:
        return np.bincount(self._links.ravel())

    @cached_property
    def _group(self) -> Ints:
        """(members,) the first member of each one's group, by hooking and pointer jumping."""
        group, links = np.arange(len(self._members)), self._links
        while links.size:
            np.minimum.at(group, links.max(0), links.min(0))
            while (group != (jumped := group[group])).any():
                group = jumped
            links = group[links]
            links = links[:, links[0] != links[1]]
        return group

    @cached_property
    def _size(self) -> Ints:
        return np.bincount(self._group)[self._group]

    def _total(self, values: Floats) -> Floats:
        """(members,) to (samples, 1)."""
        return np.bincount(self._sample, values, self.samples).astype(float)[:, None]

    def _node_time(self, column: Ints) -> Floats:
        """(samples, columns): the time that members spend in each column."""
        width = int(column.max(initial=0)) + 1
        cells = np.bincount(self._sample * width + column, self._time, self.samples * width)
        return cells.astype(float).reshape(self.samples, width)
