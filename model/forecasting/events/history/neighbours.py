"""How many recent neighbours two nodes share, from Bloom filters of a fixed size."""

from collections.abc import Iterator

import numpy as np

from tggan.model.core.arrays import Ints
from tggan.model.core.hashing import Keys
from tggan.model.forecasting.events.history.streams import Singles, Stream, log, read

WORDS = 8
BITS = 64 * WORDS
FEW, MANY = 16, 64  # of a node's latest neighbours
BRANCHES, LEAVES = 8, 4  # its latest neighbours, and the latest of each of those


class Neighbours:
    """Filters of each node's neighbours and of theirs, as they stood after each of its contacts."""

    def __init__(self, node: Ints, other: Ints, tick: Ints, ticks: int, hashes: Keys) -> None:
        self._stream = stream = Stream(node, tick, ticks)
        other = stream.of_rows(other)
        bit = hashes[other] % BITS
        own = np.zeros((len(stream), WORDS), np.uint64)
        own[np.arange(1, len(stream)), bit[1:] // 64] = np.uint64(1) << bit[1:] % 64
        leaves = self._widened(own, 1, LEAVES)
        second = leaves[stream.before(other, stream.tick.astype(np.int64))]
        few = self._widened(leaves, LEAVES, FEW)
        many = self._widened(few.copy(), FEW, MANY)
        self._filters = np.hstack([few, many, self._widened(second, 1, BRANCHES)])
        self._sizes = _count(self._filters.reshape(len(stream), 3, WORDS), 2)

    def features(self, source: Ints, target: Ints, now: Ints) -> Iterator[Singles]:
        """Paths of two steps between them, and of three, which a bipartite graph needs."""
        rows = [self._stream.before(node, now) for node in (source, target)]
        one, other = (read(self._filters, row).reshape(3, WORDS, *row.shape) for row in rows)
        sizes = [read(self._sizes, row) for row in rows]
        yield from (log(each, 1) for each in sizes)
        for mine, theirs in ((0, 0), (1, 1), (2, 0), (0, 2)):
            shared = _count(one[mine] & other[theirs], 0)
            by_chance = sizes[0][mine] * sizes[1][theirs] / BITS
            yield np.stack([log(shared, 0.5), (shared - by_chance) / np.sqrt(by_chance + 1)])

    def _widened(self, filters: Keys, width: int, wanted: int) -> Keys:
        """From the union of each key's last `width` rows to that of its last `wanted`, in place."""
        depth = np.arange(len(filters)) - self._stream.first
        while width < wanted:
            rows = np.flatnonzero(depth >= width)
            filters[rows] |= filters[rows - width]
            width *= 2
        return filters


def _count(words: Keys, axis: int) -> Singles:
    return np.asarray(np.bitwise_count(words).sum(axis, dtype=np.uint16), np.float32)
