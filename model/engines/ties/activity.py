"""Draw the slots in which each tie is active, and how many edges it has in each."""

import numpy as np

from tggan.model.core import hashing
from tggan.model.core.arrays import Floats, Ints, places_in_runs, run_starts
from tggan.model.engines.ties.model import Cells, TieModel, Ties

CHOICES, RUN = 8, 4  # a long life offers this many slots for each active one, in runs
BATCH = 1_000_000  # offered slots at a time
NODE_SPANS, TIE_SPANS = (1, 4), (3, 12)  # in slots: how long a swing of activity lasts
PRESENCE = 2  # the swing of a node in a slot in which one of its ties is born or ends
RAKING_ROUNDS = 12


def draw_cells(model: TieModel, ties: Ties, rng: np.random.Generator) -> Cells:
    """By tie and then slot. A tie is active when it is born and when it ends."""
    if not len(ties):
        return Cells(*[ties.born] * 4)
    everyone, lasting = np.arange(len(ties)), np.flatnonzero(ties.active > 1)
    found = [everyone << 32 | ties.born, lasting << 32 | ties.ends[lasting]]
    long, key = np.flatnonzero(ties.active > 2), int(rng.integers(2**63))
    tie, slot = np.divmod(np.concatenate(found), 1 << 32)
    present = np.unique(np.r_[ties.source[tie], ties.target[tie]] << 32 | np.tile(slot, 2))
    cuts = np.flatnonzero(np.diff(np.cumsum(ties.active[long]) * CHOICES // BATCH)) + 1
    for batch in np.split(long, cuts):
        row, slot = _between(model, ties[batch], present, key, rng)
        found.append(batch[row] << 32 | slot)
    cells = np.concatenate(found)
    cells = np.sort(np.r_[cells, _for_empty_slots(ties, cells & 0xFFFFFFFF)])
    tie, slot = cells >> 32, cells & 0xFFFFFFFF
    edges = _share_edges(model, ties, tie, slot, rng)
    return Cells(tie, slot, edges, _apportion(ties.back, tie, edges.astype(float), rng))


def _between(
    model: TieModel, ties: Ties, present: Ints, key: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """The other active slots, without replacement, by the Gumbel top-k trick."""
    habits, inside = model.habits, ties.ends - ties.born - 1
    offered = np.minimum(inside, CHOICES * ties.active)
    row, place = np.repeat(np.arange(len(ties)), offered), places_in_runs(offered)
    # The slots that are not offered lie between the runs, at random.
    share = place // RUN + hashing.uniform(hashing.combine(key, ties.born[row], row, place // RUN))
    skipped = (inside - offered)[row] * share / -(-offered[row] // RUN)
    slot = (
        ties.born[row] + 1 + place + np.minimum(skipped.astype(np.int64), (inside - offered)[row])
    )
    number, source, target = model.slots.number[slot], ties.source[row], ties.target[row]
    age = (slot - ties.born[row]) / (inside[row] + 1)
    score = habits.appeal[slot] - habits.fading * age + rng.gumbel(size=len(row))
    for node in (source, target):
        there = present[np.searchsorted(present[:-1], node << 32 | slot)] == node << 32 | slot
        swings = (
            _swings(hashing.combine(key, node), number, NODE_SPANS) + there * PRESENCE / habits.blur
        )
        score += habits.node_swings * swings
    score += habits.tie_swings * _swings(hashing.combine(key, source, target), number, TIE_SPANS)
    low, high = score.min(initial=0), score.max(initial=0)
    best = np.argsort(row + (high - score) / (high - low + 1))[place < ties.active[row] - 2]
    return row[best], slot[best]


def _swings(keys: hashing.Keys, number: Ints, spans: tuple[int, ...]) -> Floats:
    """Noise that stays level for each span of slots, from a start that differs by key."""
    phase = (keys >> np.uint64(40)).astype(np.int64)
    noise = [
        hashing.normal(keys + ((number + phase) // span).astype(np.uint64), span) for span in spans
    ]
    return np.asarray(np.sum(noise, axis=0, dtype=np.float64))


def _for_empty_slots(ties: Ties, slot: Ints) -> Ints:
    """A cell for each slot that no tie chose, of the recurring tie that will last longest."""
    empty = np.flatnonzero(np.bincount(slot) == 0)
    order = np.argsort(ties.born, kind="stable")
    order = order[ties.active[order] > 2]
    longest = np.maximum.accumulate(ties.ends[order] << 32 | order)
    born = np.searchsorted(ties.born[order], empty)
    empty, alive = empty[born > 0], longest[born[born > 0] - 1]
    return ((alive & 0xFFFFFFFF) << 32 | empty)[alive >> 32 > empty]


def _share_edges(
    model: TieModel, ties: Ties, tie: Ints, slot: Ints, rng: np.random.Generator
) -> Ints:
    """One edge for each cell, and the tie's others raked towards each slot's real volume."""
    slots = len(model.slots.edges)
    spare = (ties.edges - np.bincount(tie, minlength=len(ties))).clip(0)
    volume = model.slots.edges if len(ties) == len(model.ties) else _volume_of_part(model, ties)
    room = (volume - np.bincount(slot, minlength=slots)).clip(0.1)
    weight = np.exp(ties.spread[tie] * rng.standard_normal(len(tie)))
    for _ in range(RAKING_ROUNDS):
        weight *= (spare / np.bincount(tie, weight, len(ties)))[tie]
        factor = room / np.bincount(slot, weight, slots).clip(1e-9)
        weight = weight * factor.clip(0.2, 5)[slot] ** (ties.spread[tie] > 0) + 1e-12
    return 1 + _apportion(spare, tie, weight, rng)


def _volume_of_part(model: TieModel, ties: Ties) -> Floats:
    """(slots,) the real volumes, times these ties' share of the activity of those alive then."""

    def rate(part: Ties) -> Floats:
        each, size = part.edges / (part.ends - part.born + 1), len(model.slots.edges) + 1
        return np.cumsum(
            np.bincount(part.born, each, size) - np.bincount(part.ends + 1, each, size)
        )

    return np.asarray(model.slots.edges * (rate(ties) / rate(model.ties).clip(1e-9))[:-1])


def _apportion(totals: Ints, tie: Ints, weight: Floats, rng: np.random.Generator) -> Ints:
    """Whole shares of each tie's total, by systematic sampling. A tie's cells lie together."""
    cells = np.bincount(tie, minlength=len(totals))
    until = np.cumsum(weight / np.bincount(tie, weight, len(totals))[tie]) - tie
    reached = (until.clip(0, 1) * totals[tie] + rng.uniform(0.01, 0.99, len(totals))[tie]).astype(
        int
    )
    shares = np.diff(reached, prepend=0)
    shares[run_starts(cells)] = reached[run_starts(cells)]
    return np.asarray(shares)
