"""Groups that form at once, such as the authors of a paper. They change members and stay whole."""

from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Ints, Mask
from tggan.model.core.triangles import SimpleGraph, pair_keys
from tggan.model.engines.ties.model import Ties

ROUNDS, LOOSE_ROUNDS = 3, 3


def in_groups(ties: Ties) -> Mask:
    """The ties of triangles whose three sides are born in one slot."""
    visits, (one, other) = _visits(ties)
    return np.asarray(
        (SimpleGraph(one, other, len(visits)).shared(one, other) > 0) & (one != other)
    )


def swap_members(ties: Ties, grouped: Mask, free: Mask, rng: np.random.Generator) -> Ties:
    """Two nodes exchange all their grouped ties of one slot, if those are free and as many."""
    if not grouped.any():
        return ties
    nodes = int(max(ties.source.max(), ties.target.max())) + 1
    leaves, part = ties.lives(nodes)[1], ties[grouped]
    visits, ends = _visits(part)
    slot, node, count = visits >> 32, visits & 0xFFFFFFFF, len(visits)
    shape = [slot, np.bincount(ends.ravel())]
    movable = np.flatnonzero(np.bincount(ends.ravel(), np.tile(~free[grouped], 2), count) == 0)
    needed_until = np.zeros(count, dtype=np.int64)
    np.maximum.at(needed_until, ends.ravel(), np.tile(part.ends, 2))
    others = pair_keys(ties.source, ties.target)[~grouped]
    real = node
    for number in range(ROUNDS + LOOSE_ROUNDS):
        if number >= ROUNDS:  # those without a match take one with more ties, or fewer
            movable = movable[node[movable] == real[movable]]
            shape = [slot]
        order = movable[np.lexsort((rng.random(len(movable)), *(each[movable] for each in shape)))]
        one, other = order[:-1:2], order[1::2]
        alike = np.all([each[one] == each[other] for each in shape], axis=0)
        partner = np.arange(count)
        partner[one[alike]], partner[other[alike]] = other[alike], one[alike]
        undone = np.flatnonzero(leaves[node[partner]] < needed_until)
        while True:
            undone = np.r_[undone, partner[undone]]
            partner[undone] = undone
            source, target = node[partner][ends]
            _, key, times = np.unique(
                np.r_[pair_keys(source, target), others], return_inverse=True, return_counts=True
            )
            undone = np.unique(ends[:, times[key[: len(part)]] > 1])
            if not len(undone := undone[partner[undone] != undone]):
                break
        node = node[partner]
    source, target = ties.source.copy(), ties.target.copy()
    source[grouped], target[grouped] = node[ends]
    return replace(ties, source=source, target=target)


def _visits(ties: Ties) -> tuple[Ints, Ints]:
    """Each slot and node at which a tie is born, and (2, ties) the positions of ties' ends."""
    keys = np.r_[ties.source, ties.target] | np.tile(ties.born, 2) << 32
    visits, ends = np.unique(keys, return_inverse=True)
    return visits, ends.reshape(2, -1)
