"""Common neighbours and triangles of a simple graph, at a cost that hubs do not raise."""

from collections.abc import Iterator

import numpy as np

from tggan.model.core.arrays import Floats, Ints, Mask, places_in_runs, run_starts

BATCH = 2_000_000  # look-ups at a time
SCATTER = np.uint64(0x9E3779B97F4A7C15)


def pair_keys(one: Ints, other: Ints) -> Ints:
    """The same number for a pair of nodes in either order."""
    return np.asarray(np.minimum(one, other) << 32 | np.maximum(one, other))


class SimpleGraph:
    """Directions, repeats and loops are dropped."""

    def __init__(self, one: Ints, other: Ints, nodes: int) -> None:
        self.nodes, self.keys = nodes, np.unique(pair_keys(one, other)[one != other], sorted=True)
        low, high = self.keys >> 32, self.keys & 0xFFFFFFFF
        arcs = np.sort(np.r_[self.keys, high << 32 | low])
        self.neighbours = arcs & 0xFFFFFFFF
        self.degree = np.bincount(arcs >> 32, minlength=nodes)
        self.first = run_starts(self.degree)
        # Most look-ups miss, and a table of hashes says so faster than a search does.
        self._bits = (16 * len(self.keys) + 1).bit_length()
        self._maybe = np.zeros(1 << self._bits, dtype=bool)
        self._maybe[self._hashed(self.keys)] = True

    def has(self, one: Ints, other: Ints) -> Mask:
        keys = pair_keys(one, other)
        found = self._maybe[self._hashed(keys)]
        asked = keys[found]
        found[found] = self.keys[np.searchsorted(self.keys[:-1], asked)] == asked
        return found

    def common(self, one: Ints, other: Ints) -> Iterator[tuple[Ints, Ints]]:
        """In batches: the position of a pair, beside each neighbour that its two nodes share."""
        flip = self.degree[one] > self.degree[other]
        small, large = np.where(flip, other, one), np.where(flip, one, other)
        cuts = np.flatnonzero(np.diff(np.cumsum(self.degree[small]) // BATCH)) + 1
        for pairs in np.split(np.arange(len(one)), cuts):
            degree = self.degree[small[pairs]]
            pair = np.repeat(pairs, degree)
            third = self.neighbours[self.first[small[pair]] + places_in_runs(degree)]
            shared = self.has(large[pair], third)
            yield pair[shared], third[shared]

    def shared(self, one: Ints, other: Ints) -> Ints:
        """How many neighbours each pair has in common."""
        counts = (np.bincount(pair, minlength=len(one)) for pair, _ in self.common(one, other))
        return sum(counts, np.zeros(len(one), dtype=np.int64))

    def triangles(self) -> Ints:
        """(nodes,) how many each node is in."""
        found = self.common(self.keys >> 32, self.keys & 0xFFFFFFFF)
        counts = (np.bincount(third, minlength=self.nodes) for _, third in found)
        return sum(counts, np.zeros(self.nodes, dtype=np.int64))

    def clustering(self, triangles: Ints) -> Floats:
        """(nodes,) the share of the pairs of each node's neighbours that these triangles close."""
        return np.asarray(2 * triangles / np.maximum(self.degree * (self.degree - 1), 1))

    def _hashed(self, keys: Ints) -> Ints:
        return (keys.view(np.uint64) * SCATTER >> np.uint64(64 - self._bits)).view(np.int64)
