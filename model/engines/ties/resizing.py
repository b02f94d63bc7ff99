"""Graphs with another number of nodes and the same local structure.

A smaller graph is a sample of the nodes, whose loose ends are tied to one another. A larger one is
a random lift (Amit and Linial 2002): blocks with the same ties, some of which cross between blocks.
"""

from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Ints, Mask
from tggan.model.core.triangles import SimpleGraph, pair_keys
from tggan.model.engines.ties.model import Ties, is_first

TRIES = 12
CROSSING, CROSSING_IN_TRIANGLES = 0.25, 0.01


def sample_nodes(ties: Ties, nodes: int, wanted: int, rng: np.random.Generator) -> Mask:
    """(nodes,) a systematic sample by side and degree, so that hubs keep their share."""
    out, into = (np.bincount(end, minlength=nodes) for end in (ties.source, ties.target))
    order = np.lexsort((rng.random(nodes), out + into, out > 0, into > 0))
    order = order[(out + into)[order] > 0]
    kept = np.zeros(nodes, dtype=bool)
    kept[order[((np.arange(wanted) + 0.5) * len(order) / wanted).astype(np.int64)]] = True
    return kept


def shrink(ties: Ties, kept: Mask, rng: np.random.Generator) -> tuple[Ties, Mask]:
    """The ties of the kept sources, and which of them have a target that is new to them.

    A tie that finds no new target keeps its own, which is not among the kept nodes.
    """
    leaving, arriving = kept[ties.source], kept[ties.target]
    loose = np.flatnonzero(leaving & ~arriving)
    offered = np.flatnonzero(~leaving & arriving)
    target, place = ties.target.copy(), _place_in_time(ties, rng)
    loose, offered = (each[np.argsort(place[each])] for each in (loose, offered))
    share = (np.arange(len(loose)) + 0.5) / max(len(loose), 1)
    for attempt in range(TRIES if len(offered) else 0):
        step = rng.integers(-(2**attempt) + 1, 2**attempt, len(loose))
        giver = offered[((share * len(offered)).astype(np.int64) + step) % len(offered)]
        keys = pair_keys(ties.source[loose], ties.target[giver])
        fits = is_first(keys) & (ties.source[loose] != ties.target[giver])
        fits &= ~np.isin(keys, pair_keys(ties.source, target)[leaving])
        target[loose[fits]] = ties.target[giver[fits]]
        loose, share = loose[~fits], share[~fits]

    # A node that is left without any tie gets one of its own back, from a kept source.
    tied = np.zeros(len(kept), dtype=bool)
    inside = leaving & kept[target]
    tied[ties.source[inside]] = tied[target[inside]] = True
    source, back = ties.source.copy(), offered[~tied[ties.target[offered]]]
    back = back[is_first(ties.target[back])]
    if inside.any():
        source[back], leaving[back] = rng.choice(ties.source[inside], len(back)), True
    changed = (target != ties.target) | (source != ties.source)
    return replace(ties, source=source, target=target)[leaving], changed[leaving]


def crossing(ties: Ties, nodes: int, rng: np.random.Generator) -> Mask:
    """The ties that lead to another block. Few of them are in triangles, which they would open."""
    closed = SimpleGraph(ties.source, ties.target, nodes).shared(ties.source, ties.target) > 0
    chance = np.where(closed, CROSSING_IN_TRIANGLES, CROSSING)
    return np.asarray((rng.random(len(ties)) < chance) & (ties.source != ties.target))


def _place_in_time(ties: Ties, rng: np.random.Generator) -> Ints:
    """A rank in which brief ties come before lasting ones, and each kind by its birth."""
    order = np.lexsort((rng.random(len(ties)), ties.born, ties.ends > ties.born))
    return np.argsort(order)
