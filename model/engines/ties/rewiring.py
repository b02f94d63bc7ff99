"""Draw who is tied to whom: swap the targets of like ties, then restore the triangles.

A swap keeps each node's degree, its side of a bipartite graph and about when it is active.
"""

from dataclasses import replace

import numpy as np

from tggan.model.core import hashing
from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.core.triangles import SimpleGraph, pair_keys
from tggan.model.engines.ties.groups import in_groups, swap_members
from tggan.model.engines.ties.model import TieModel, Ties, is_first

SHUFFLES, FEWEST_PROPOSALS = 6, 20_000
FEWEST_REPAIRS, MOST_REPAIRS, REPAIRED_TIES = 8, 60, 1_000_000  # rounds, and ties in all rounds
PATIENCE = 5  # repairs end once so many rounds together gain under a fifth of CLOSE_ENOUGH
EVIDENCE = 4  # each so many further active slots divide a tie's chance of being drawn anew by e
QUIET = 0.25  # of the median slot's edges
LONG = 1 / 3  # of the period
CLOSE_ENOUGH = 0.03
MOST_SIZES_APART, NEAR_TIES = 8, 10
SLACK_OF_PERIOD, SLACK_OF_LIFE = 0.02, 0.25  # how far apart in time two swapped ties may be


def unsettled(model: TieModel, ties: Ties, rng: np.random.Generator) -> Mask:
    """The ties that are drawn anew. A pair that recurs for long is a flow, and mostly stays.

    A brief one is an episode, and one that is born or ends in a quiet slot would stand out there.
    """
    volume = model.slots.edges
    stays = -np.expm1((1 - ties.active) / (EVIDENCE * model.habits.blur))
    stays *= np.minimum((ties.ends - ties.born) / (LONG * len(volume)), 1) ** 2
    quiet = volume < QUIET * np.median(volume)
    stays[(quiet[ties.born] | quiet[ties.ends]) & (ties.active < len(volume) / 2)] = 0
    return np.asarray((rng.random(len(ties)) >= stays) & (ties.source != ties.target))


def rewire(ties: Ties, free: Mask, triangles: Ints, rng: np.random.Generator) -> Ties:
    """`triangles` is (nodes,): how many each node should be in."""
    if np.count_nonzero(free) < 2:
        return ties
    grouped = in_groups(ties)
    regrouped = swap_members(ties, grouped, free, rng)
    # A group that found no other members would be a copy, so it is broken up.
    same = (regrouped.source == ties.source) & (regrouped.target == ties.target)
    grouped &= ~same
    wiring = _Wiring(regrouped, ties, np.flatnonzero(free & ~grouped), len(triangles), rng)
    if len(wiring.free) < 2:
        return regrouped
    for number in range(SHUFFLES):
        any_two, siblings = (
            wiring.like_ties(1 + number % 3),
            wiring.like_ties(3, of_one_source=True),
        )
        wiring.swap(*wiring.allowed(*np.hstack([any_two, siblings])))
    for number in range(2 * SHUFFLES):
        stuck = wiring.stuck_ties()
        wiring.swap(*wiring.allowed(*stuck, stretch=np.inf, alive=number < 1.5 * SHUFFLES))
    misses = [np.inf] * PATIENCE
    for number in range(np.clip(REPAIRED_TIES // len(ties), FEWEST_REPAIRS, MOST_REPAIRS)):
        found = wiring.graph.triangles()
        sums = np.array([(t.sum(), wiring.graph.clustering(t).sum()) for t in (triangles, found)])
        misses.append(float((np.abs(sums[1] - sums[0]) / sums[0].clip(1)).mean()))
        if misses[-1] < CLOSE_ENOUGH or misses[-1 - PATIENCE] - misses[-1] < CLOSE_ENOUGH / 5:
            break
        wiring.repair(triangles, found, stretch=1 + number / 3)
    return replace(regrouped, target=wiring.target)


def moved(ties: Ties, blur: float, nodes: int, rng: np.random.Generator) -> Ties:
    """Shift each tie's birth and end by about `blur` slots, while both its nodes are there."""
    joins, leaves = ties.lives(nodes)
    first = np.maximum(joins[ties.source], joins[ties.target])
    last = np.minimum(leaves[ties.source], leaves[ties.target])
    early, late = np.rint(blur * rng.standard_normal((2, len(ties)))).astype(np.int64)
    life = ties.ends - ties.born
    # A node's first and last ties say when it joins and leaves.
    early, late = early * (ties.born > first), late * (ties.ends < last)
    brief, room = life < 4 * blur, np.where(life < 4 * blur, life, ties.active - 1)
    born = (ties.born + early * (~brief | (ties.ends < last))).clip(first, last - room)
    ends = np.where(brief, born + life, (ties.ends + late).clip(born + room, last))
    # Some ties stay, so that no slot is left without any.
    order = np.argsort(ties.born, kind="stable")
    order = order[ties.active[order] > 2]
    stays = is_first(ties.born) | is_first(ties.ends)
    stays[order] |= is_first(np.maximum.accumulate(ties.ends[order]))
    return replace(
        ties, born=np.where(stays, ties.born, born), ends=np.where(stays, ties.ends, ends)
    )


class _Wiring:
    def __init__(
        self, ties: Ties, real: Ties, free: Ints, nodes: int, rng: np.random.Generator
    ) -> None:
        self.ties, self.free, self.rng = ties, free, rng
        self.source, self.target = ties.source, ties.target.copy()
        self.graph = SimpleGraph(self.source, self.target, nodes)
        self.life, self.slots = ties.ends - ties.born, int(ties.ends.max(initial=0)) + 3
        # A target's time is that of the tie it came with, so that swaps do not add up to a drift.
        self.came_with = np.arange(len(ties))
        self.real = np.sort(hashing.combine(pair_keys(real.source, real.target), real.born))
        self.joins, self.leaves = ties.lives(nodes)

    def like_ties(self, octaves: int, of_one_source: bool = False) -> tuple[Ints, Ints]:
        """Pairs of ties of one size that are born at about the same time."""
        free = self.free
        life, size = (
            (np.log2(each[free] + 0.5) / octaves + 1 + self.rng.random()).astype(np.int64)
            for each in (self.life, self.ties.edges)
        )
        kind = (life * 64 + size) * 2 + (self.ties.back[free] > 0)
        if of_one_source:
            kind = kind // 2 + (self.source[free] << 12)
        born = self.ties.born[free] + self.rng.random(len(free)) * 1.2
        order = free[np.argsort(kind * self.slots + born)][self.rng.integers(2) :]
        return order[:-1:2], order[1::2]

    def stuck_ties(self) -> tuple[Ints, Ints]:
        """Each free tie that is still as it really was, with any that is born near it."""
        order = self.free[np.argsort(self.ties.born[self.free] + self.rng.random(len(self.free)))]
        place = np.flatnonzero(self._is_real(order, self.target[order]))
        near = place + self.rng.integers(-NEAR_TIES, NEAR_TIES + 1, len(place))
        return order[place], order[near.clip(0, len(order) - 1)]

    def closing_ties(self) -> tuple[Ints, Ints]:
        """Each free tie, with one that leads to a neighbour's neighbour of its source."""
        free, graph = self.free, self.graph
        like = (np.log2(self.life + 1) / 2 + self.rng.random()).astype(
            np.int64
        ) * self.slots + self.ties.born
        tie = np.tile(free, min(2 + FEWEST_PROPOSALS // len(free), 20))
        node = self.source[tie]
        for _ in range(2):
            step = (self.rng.random(len(tie)) * graph.degree[node]).astype(np.int64)
            node = graph.neighbours[graph.first[node] + step]
        keys = self.target[free] * (like.max() + 1) + like[free] + self.rng.random(len(free))
        order = np.argsort(keys)
        sought = node * (like.max() + 1) + like[tie] + self.rng.random(len(tie))
        place = np.searchsorted(keys[order], sought) + self.rng.integers(-2, 2, size=len(tie))
        other = free[order[place.clip(0, len(free) - 1)]]
        found = self.target[other] == node
        return tie[found], other[found]

    def allowed(
        self, one: Ints, other: Ints, *, stretch: float = 1, alive: bool = True
    ) -> tuple[Ints, Ints]:
        """The swaps that make two new pairs, near in time, and while their targets are `alive`."""
        ties, fits = self.ties, np.ones(len(one), dtype=bool)
        for tie, giver in ((one, other), (other, one)):
            source, target, home = self.source[tie], self.target[giver], self.came_with[giver]
            slack = stretch * (1 + SLACK_OF_PERIOD * self.slots + SLACK_OF_LIFE * self.life[home])
            fits &= (source != target) & (
                ~self.graph.has(source, target) | (source == self.source[giver])
            )
            fits &= ties.edges[tie] <= MOST_SIZES_APART * ties.edges[giver]
            fits &= ~self._is_real(tie, target)
            if alive:
                fits &= self.joins[target] <= ties.born[tie]
                fits &= ties.ends[tie] <= self.leaves[target]
            fits &= np.abs(ties.born[tie] - ties.born[home]) <= slack
            fits &= np.abs(ties.ends[tie] - ties.ends[home]) <= slack
        return one[fits], other[fits]

    def swap(self, one: Ints, other: Ints) -> None:
        """Of the swaps that share a tie or make the same pair, only the first is made."""
        both, givers = np.column_stack([one, other]).ravel(), np.column_stack([other, one]).ravel()
        made = pair_keys(self.source[both], self.target[givers])
        kept = np.repeat((is_first(both) & is_first(made)).reshape(-1, 2).all(1), 2)
        for column in (self.target, self.came_with):
            column[both[kept]] = column[givers[kept]]
        self.graph = SimpleGraph(self.source, self.target, self.graph.nodes)

    def repair(self, wanted: Ints, found: Ints, stretch: float) -> None:
        """One round of swaps from the triangles found at each node towards those wanted."""
        proposals = np.hstack([self.like_ties(2), self.closing_ties()])
        one, other = self.allowed(*proposals, stretch=stretch)
        one, other = (each[self.source[one] != self.source[other]] for each in (one, other))
        gain, change = self._gains(one, other, (wanted - found) / (np.maximum(wanted, found) + 1))
        best = np.argsort(-gain, kind="stable")[: np.count_nonzero(gain > 0)]
        # Each gain supposes that the other swaps are not made, so too many would overshoot.
        best = best[3 * np.cumsum(np.abs(change[best])) <= np.abs(wanted - found).sum() / 2 + 3]
        self.swap(one[best], other[best])

    def _is_real(self, tie: Ints, target: Ints) -> Mask:
        """Whether, with these targets, a real tie has the same pair and the same birth."""
        births = hashing.combine(pair_keys(self.source[tie], target), self.ties.born[tie])
        found: Mask = self.real[np.searchsorted(self.real[:-1], births)] == births
        return found

    def _gains(self, one: Ints, other: Ints, price: Floats) -> tuple[Floats, Floats]:
        """What each swap adds in triangles: at the price of their three nodes, and in number."""
        gain, change = np.zeros((2, len(one)))
        for tie, giver in ((one, other), (other, one)):
            source, old, new = self.source[tie], self.target[tie], self.target[giver]
            for target, sign in ((old, -1), (new, 1)):
                for swap, third in self.graph.common(source, target):
                    stays = (sign < 0) | (
                        (third != old[swap]) & (third != self.source[giver[swap]])
                    )
                    worth = price[source[swap]] + price[target[swap]] + price[third]
                    gain += sign * np.bincount(swap, worth * stays, len(one))
                    change += sign * np.bincount(swap, stays, len(one))
        return gain, change
