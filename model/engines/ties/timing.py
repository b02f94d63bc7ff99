"""Draw the times and directions of edges within slots, as bursts that set one another off.

Every random number is a hash of its cell's key, so a slot is the same in any chunk or request.
"""

import numpy as np

from tggan.model.core import hashing
from tggan.model.core.arrays import Ints, Mask, places_in_runs, run_starts
from tggan.model.core.hashing import Keys, uniform
from tggan.model.core.schema import Schema
from tggan.model.engines.ties.model import (
    BINS,
    QUANTILES,
    Cells,
    Edges,
    Habits,
    TieModel,
    Ties,
    run_firsts,
)

PRIOR_EDGES = 48
STEPS_PER_BURST = 4  # in ranking cells, so many steps within a burst count as one more burst


def draw_edges(
    model: TieModel, schema: Schema, ties: Ties, cells: Cells, scene: Ints, keys: Keys
) -> Edges:
    """The cells of one `scene` are all those of one slot. Each has a key, and owns its edges."""
    cell, place = np.repeat(np.arange(len(keys)), cells.edges), places_in_runs(cells.edges)
    tie, keys = cells.tie[cell], hashing.combine(keys[cell], place)
    chance = uniform(keys, 0)
    opens = (place == 0) | (chance < ties.pauses[tie])
    gap = model.habits.gaps[ties.pace[tie], _pick(keys, 1, QUANTILES)]
    gap[opens | (chance > 1 - ties.at_once[tie])] = 0
    firsts, burst, elapsed = np.flatnonzero(opens), np.cumsum(opens) - 1, np.cumsum(gap)
    offset = elapsed - elapsed[firsts][burst]

    moment = np.maximum.accumulate(np.arange(len(cell)) * (opens | (gap > 0)))
    turns = model.habits.turns
    lean = turns * uniform(keys[firsts], 2)[burst] if turns > 0 else turns * (place[moment] % 2)
    back = np.empty(len(cell), dtype=bool)
    back[np.lexsort((lean + uniform(keys[moment], 3), cell))] = place < cells.back[cell]
    ends = ties.source[tie], ties.target[tie]
    source, target = np.where(back, ends[1], ends[0]), np.where(back, ends[0], ends[1])

    edges = Edges(cell, source, target, offset)
    slot = cells.slot[cell[firsts]]
    begins, length = model.slots.bounds(schema.timeline, slot)
    parent, delay = _causes(model.habits, edges, scene[cell], firsts, burst, keys[firsts])
    start = _free_starts(model, slot, length, keys[firsts])[parent] + delay
    # A burst that would run over the end of its slot starts earlier.
    lasts = offset[np.r_[firsts[1:], len(cell)] - 1]
    over = start + lasts - (length - 1)
    start = np.where(over > 0, start - 2 * over + 1, start).clip(0)
    tick = (start[burst] + offset) % length[burst]
    if schema.duplicates:
        return Edges(cell, source, target, tick + begins[burst])
    tick, fits = _apart(2 * cell + back, tick, length[burst])
    return Edges(cell, source, target, tick + begins[burst])[fits]


def _free_starts(model: TieModel, slot: Ints, length: Ints, keys: Keys) -> Ints:
    """Ticks in each slot, by its real volume over time. A quiet one leans on that of all slots."""
    slots = model.slots
    point = run_starts(slots.edges)[slot] + _pick(keys, 4, slots.edges[slot])
    quiet = uniform(keys, 9) * (slots.edges[slot] + PRIOR_EDGES) < PRIOR_EDGES
    point = np.where(quiet, _pick(keys, 4, slots.edges_until[-1]), point)
    found = slots.bins[np.searchsorted(slots.edges_until, point, side="right")] % BINS
    low, high = (-(-each * length // BINS) for each in (found, found + 1))
    return np.minimum(low + _pick(keys, 5, high - low), length - 1)


def _causes(
    habits: Habits, edges: Edges, scene: Ints, firsts: Ints, burst: Ints, keys: Keys
) -> tuple[Ints, Ints]:
    """For each burst, the one that began its cascade, and the ticks since that one started.

    Cells are ranked, busy ones mostly first. A burst may follow any edge of a higher cell that
    shares a node with it.
    """
    count = len(firsts)
    cell = edges.owner[firsts]
    bursts = np.bincount(cell)
    size = bursts + np.bincount(edges.owner, np.diff(edges.tick, prepend=0) > 0) / STEPS_PER_BURST
    rank = np.empty(len(size), dtype=np.int64)
    rank[np.argsort(-size * (1 + uniform(keys[run_starts(bursts)], 6)), kind="stable")] = np.arange(
        len(size)
    )
    rank = rank[cell]
    nodes = int(max(edges.source.max(), edges.target.max())) + 1
    found = np.unique(
        np.r_[edges.source, edges.target] + np.tile(scene * nodes, 2), return_inverse=True
    )
    places = found[1].reshape(2, -1)
    parent, delay, soonest = np.arange(count), np.zeros(count, dtype=np.int64), np.ones(count)
    for role, place in enumerate(places):
        order = np.argsort(ranked := place * count + rank[burst], kind="stable")
        ranked = ranked[order]
        for own in range(2):
            meeting = 2 * role + own
            draw = uniform(keys, 10 + meeting) / max(habits.follows[meeting], 1e-9)
            those = np.flatnonzero(draw < soonest)
            here = places[own][firsts[those]] * count
            low, high = np.searchsorted(ranked, here), np.searchsorted(ranked, here + rank[those])
            cause = order[np.minimum(low + _pick(keys[those], 7, high - low), len(order) - 1)]
            those, cause = those[high > low], cause[high > low]
            lag = habits.lags[meeting, _pick(keys[those], 8, QUANTILES)]
            parent[those], delay[those] = burst[cause], edges.tick[cause] + lag
            soonest[those] = draw[those]
    while (parent[parent] != parent).any():
        parent, delay = parent[parent], delay + delay[parent]
    return parent, delay


def _apart(arc: Ints, tick: Ints, length: Ints) -> tuple[Ints, Mask]:
    """Move the edges of each arc to ticks of their own, and say which of them find room."""
    order = np.lexsort((tick, arc))
    counts = np.diff(run_firsts(arc[order]), append=len(arc))
    place, left = places_in_runs(counts), np.repeat(counts, counts) - places_in_runs(counts)
    # A running maximum within each arc, by ranks, since ticks may fill all 64 bits.
    values, rank = np.unique(tick[order] - place, return_inverse=True)
    floor = np.repeat(np.arange(len(counts)), counts) * len(values)
    pushed = values[np.maximum.accumulate(rank + floor) - floor] + place
    moved = np.empty_like(tick)
    moved[order] = np.minimum(pushed, length[order] - left)
    return moved, moved >= 0


def _pick(keys: Keys, stream: int, choices: Ints | int) -> Ints:
    """A whole number below `choices`, or 0 where there are none."""
    drawn = hashing.combine(keys, stream) >> np.uint64(1)
    return drawn.astype(np.int64) % np.maximum(choices, 1)
