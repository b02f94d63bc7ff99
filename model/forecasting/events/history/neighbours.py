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
        filters = np.zeros((3, len(stream), WORDS), np.uint64)
        few, many, second = filters
        few[np.arange(1, len(stream)), bit[1:] // 64] = np.uint64(1) << bit[1:] % 64
        self._widen(few, 1, LEAVES)
        few.take(stream.before(other, stream.tick.astype(np.int64)), 0, second, "clip")
        self._widen(second, 1, BRANCHES)
        self._widen(few, LEAVES, FEW)
        many[:] = few
        self._widen(many, FEW, MANY)
        self._filters, self._sizes = filters, np.column_stack([_count(each, 1) for each in filters])

    def features(self, source: Ints, target: Ints, now: Ints) -> Iterator[Singles]:
        """Paths of two steps between them, and of three, which a bipartite graph needs."""
        rows = [self._stream.before(node, now) for node in (source, target)]
        one, other = ([read(each, row) for each in self._filters] for row in rows)
        sizes = [read(self._sizes, row) for row in rows]
        yield from (log(each, 1) for each in sizes)
        for mine, theirs in ((0, 0), (1, 1), (2, 0), (0, 2)):
            shared = _count(one[mine] & other[theirs], 0)
            by_chance = sizes[0][mine] * sizes[1][theirs] / BITS
            yield np.stack([log(shared, 0.5), (shared - by_chance) / np.sqrt(by_chance + 1)])

    def _widen(self, filters: Keys, width: int, wanted: int) -> None:
        """From the union of each key's last `width` rows to that of its last `wanted`."""
        depth = np.arange(len(filters)) - self._stream.first
        while width < wanted:
            rows = np.flatnonzero(depth >= width)
            filters[rows] |= filters[rows - width]
            width *= 2


def _count(words: Keys, axis: int) -> Singles:
    return np.asarray(np.bitwise_count(words).sum(axis, dtype=np.uint16), np.float32)
