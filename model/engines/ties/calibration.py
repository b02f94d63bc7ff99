"""Fit the habits by simulated moments: draw, compare with the real graph, and correct."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tggan.model.core import hashing
from tggan.model.core.arrays import Floats, Ints, run_starts
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema
from tggan.model.core.triangles import pair_keys
from tggan.model.engines.ties.activity import draw_cells
from tggan.model.engines.ties.draws import Draw, Request
from tggan.model.engines.ties.model import (
    MEETINGS,
    Cells,
    Edges,
    Habits,
    TieModel,
    Ties,
    run_firsts,
)
from tggan.model.engines.ties.summary import Summary, quantiles
from tggan.model.engines.ties.timing import draw_edges

ROUNDS = 10
MOST_TIMED_EDGES = 100_000
MOST_SWINGS = 4.0
NEAR = 16  # edges are also counted within this part of the horizon
MOST_REPLAYED, BLURS = 0.05, (3.0, 8.0)
STEADY_SLOTS, STEADY_SHARE = 8, 0.4  # any model repeats a tie that is there on so many ticks

# Takes a round's number and how far its draw is from the real graph. False ends the fit.
Reporter = Callable[[int, dict[str, float]], bool]


def fit(schema: Schema, samples: Samples, rng: np.random.Generator, report: Reporter) -> TieModel:
    """If draws then repeat too many real edges, they are blurred until they do not."""
    real = _Moments(schema, samples, rng)
    model, going = real.first_guess(), True
    for number in range(1, ROUNDS + 1):
        habits, misses = real.corrected(model, min(1, 4 / number))
        model = replace(model, habits=habits)
        if not (going := report(number, misses)):
            break
    for blur in BLURS:
        if real.replayed(model) <= MOST_REPLAYED:
            break
        model = replace(model, habits=replace(model.habits, blur=np.array([blur])))
        if going:
            model = replace(model, habits=real.corrected(model, 0.5)[0])
    return model


class _Moments:
    """The real graph's statistics. Those of timing are from a bounded sample of the slots."""

    def __init__(self, schema: Schema, samples: Samples, rng: np.random.Generator) -> None:
        self._schema, self._rng = schema, rng
        self._real = real = Summary.of(schema.timeline, samples)
        self._horizon, sizes = real.slots.horizon(schema.timeline), real.slots.edges
        shuffled, self._timed = rng.permutation(len(sizes)), np.zeros(len(sizes), dtype=bool)
        self._timed[shuffled] = run_starts(sizes[shuffled]) < MOST_TIMED_EDGES
        edges = Edges(real.slot, samples.source, samples.target, samples.tick)
        self._edges = edges[self._timed[real.slot]]
        self._meetings = _Meetings(self._edges, self._horizon)
        self._inner, self._rhythm = (
            _inner_cells(real.ties, real.cells),
            _rhythm(real.ties, real.cells),
        )
        self._company, self._replies = (
            self._meetings.company(),
            _replies(self._edges, self._horizon),
        )

    def first_guess(self) -> TieModel:
        real, zero, half = self._real, np.zeros(1), np.full(1, 0.5)
        appeal = np.log((self._inner + 0.1) / (_alive(real.ties, len(self._inner)) + 1))
        lags = np.stack([quantiles(self._meetings.lags(each), 0) for each in range(MEETINGS)])
        follows = np.full(MEETINGS, 0.1)
        habits = Habits(appeal, half, half, zero, zero, follows, lags, real.gaps, np.ones(1))
        return TieModel(real.ties, real.slots, habits)

    def corrected(self, model: TieModel, step: float) -> tuple[Habits, dict[str, float]]:
        """Better habits, and by how much a draw with the present ones missed."""
        ties, habits = model.ties, model.habits
        cells = draw_cells(model, ties, self._rng)
        made = self._timed_edges(model, ties, cells)
        shift = np.log((self._inner + 1) / (_inner_cells(ties, cells) + 1))
        nodes, gaps, age = rhythm = self._rhythm - _rhythm(ties, cells)
        company = (self._company - _Meetings(made, self._horizon).company()) / (
            self._company + 0.05
        )
        replies = self._replies - _replies(made, self._horizon)
        sharp = 1 + habits.node_swings + habits.tie_swings  # strong swings drown a small change
        habits = replace(
            habits,
            appeal=habits.appeal + step * shift * sharp / 2,
            node_swings=(habits.node_swings - 8 * step * nodes).clip(0, MOST_SWINGS),
            tie_swings=(habits.tie_swings - 6 * step * gaps).clip(0, MOST_SWINGS),
            fading=habits.fading - 8 * step * age * sharp,
            turns=(habits.turns - 4 * step * replies * (1 + habits.turns.clip(0))).clip(-1, 50),
            follows=(habits.follows + step * company * (habits.follows + 0.2)).clip(0, 4),
        )
        timing = np.abs(company).mean() + abs(replies)
        return habits, {"activity": float(np.abs(rhythm).mean()), "timing": float(timing)}

    def replayed(self, model: TieModel) -> float:
        """The share of a draw's edges that real ones match in pair and tick, steady ties aside."""
        request = Request(int(self._rng.integers(2**62)), 0, range(len(self._timed)))
        draw = Draw.of(model, len(self._schema.nodes.names), request)
        made, ties = self._timed_edges(model, draw.ties, draw.cells), model.ties
        ticks = (ties.ends - ties.born + 1) * (self._schema.timeline.stride / model.slots.parts)
        steady = (ties.edges >= STEADY_SHARE * ticks) & (ties.active >= STEADY_SLOTS)
        pairs = [pair_keys(each.source, each.target) for each in (made, self._edges, ties[steady])]
        keys = [
            hashing.combine(p, e.owner, e.tick)
            for p, e in zip(pairs, (made, self._edges), strict=False)
        ]
        return float((np.isin(keys[0], keys[1]) & ~np.isin(pairs[0], pairs[2])).mean())

    def _timed_edges(self, model: TieModel, ties: Ties, cells: Cells) -> Edges:
        cells = cells[self._timed[cells.slot]]
        keys = hashing.combine(int(self._rng.integers(2**63)), cells.tie, cells.slot)
        made = draw_edges(model, self._schema, ties, cells, cells.slot, keys)
        return replace(made, owner=cells.slot[made.owner])


def _alive(ties: Ties, slots: int) -> Ints:
    """(slots,) how many ties could choose each."""
    long = ties[ties.active > 2]
    change = np.bincount(long.born + 1, minlength=slots) - np.bincount(long.ends, minlength=slots)
    return np.cumsum(change)


def _inner_cells(ties: Ties, cells: Cells) -> Ints:
    """(slots,) the ties that are active in each, between their birth and their end."""
    inner = (cells.slot > ties.born[cells.tie]) & (cells.slot < ties.ends[cells.tie])
    return np.bincount(cells.slot[inner], minlength=int(ties.ends.max()) + 1)


def _rhythm(ties: Ties, cells: Cells) -> Floats:
    """The log number of active nodes by slot, the mean log gap between cells, and their age."""
    ends = np.r_[ties.source[cells.tie], ties.target[cells.tie]]
    nodes = len(np.unique(ends << 32 | np.tile(cells.slot, 2)))
    long = cells[ties.active[cells.tie] > 2]
    if not len(long.tie):
        return np.array([np.log(nodes), 0, 0])
    gaps = np.diff(long.slot)[np.diff(long.tie) == 0]
    age = (long.slot - ties.born[long.tie]) / (ties.ends - ties.born)[long.tie]
    return np.array([np.log(nodes), np.log(gaps).mean(), age.mean()])


def _replies(edges: Edges, horizon: int) -> float:
    """The share of the steps within two-way bursts that turn round. Slots own the edges."""
    pair = pair_keys(edges.source, edges.target)
    order = np.lexsort((edges.tick, edges.owner, pair))
    edges, pair = edges[order], pair[order]
    firsts = run_firsts(pair, edges.owner)
    both = np.minimum.reduceat(edges.source, firsts) != np.maximum.reduceat(edges.source, firsts)
    steps = np.repeat(both, np.diff(firsts, append=len(pair)))
    steps[firsts] = False
    steps &= np.diff(edges.tick, prepend=0) <= horizon
    return float((np.diff(edges.source, prepend=0) != 0)[steps].sum() / max(steps.sum(), 1))


class _Meetings:
    """How edges follow those of other ties at the same node. Slots own the edges."""

    def __init__(self, edges: Edges, horizon: int) -> None:
        self._edges, self._horizon = edges, horizon
        self._clock, self._moment = np.unique(edges.tick, return_inverse=True)
        self._nodes = self._numbered(np.stack([edges.source, edges.target]))
        ends = np.stack([edges.source << 32 | edges.target, edges.target << 32 | edges.source])
        self._arcs = self._numbered(np.unique(ends, return_inverse=True)[1].reshape(2, -1))

    def company(self) -> Floats:
        """(MEETINGS,) the mean log count of such edges shortly before an edge."""
        found = np.zeros(MEETINGS)
        for reach in (self._horizon, self._horizon // NEAR):
            since = np.searchsorted(self._clock, self._edges.tick - reach)
            for meeting in range(MEETINGS):
                others = self._count(self._nodes, meeting, since)
                found[meeting] += np.log1p(others - self._count(self._arcs, meeting, since)).mean()
        return found

    def lags(self, meeting: int) -> Ints:
        """The ticks since the last such edge, where that is within the horizon."""
        role, own = divmod(meeting, 2)
        order = np.argsort(keys := self._nodes[role] + self._moment, kind="stable")
        place = np.searchsorted(keys[order], self._nodes[own] + self._moment, side="right") - 1
        if role == own:
            place[order] = np.arange(len(order)) - 1
        last = order[place]
        lag = self._edges.tick - self._edges.tick[last]
        met = (place >= 0) & (self._nodes[role][last] == self._nodes[own])
        met &= self._arcs[role][last] != self._arcs[own]
        return np.asarray(lag[met & (lag <= self._horizon)])

    def _numbered(self, values: Ints) -> Ints:
        """(2, edges) a number for each value in each slot, with room to add a moment to it."""
        found = np.unique(values << 32 | self._edges.owner, return_inverse=True)[1]
        return found.reshape(2, -1) * len(self._clock)

    def _count(self, groups: Ints, meeting: int, since: Ints) -> Ints:
        role, own = divmod(meeting, 2)
        keys = np.sort(groups[role] + self._moment)
        until = np.searchsorted(keys, groups[own] + self._moment, side="right")
        return np.asarray(until - np.searchsorted(keys, groups[own] + since))
