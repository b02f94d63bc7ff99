"""One draw of the graph's ties and of their active slots. It follows from its `Request` alone."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tggan.model.core.arrays import Ints, Mask, places_in_runs
from tggan.model.core.triangles import SimpleGraph, pair_keys
from tggan.model.engines.ties.activity import draw_cells
from tggan.model.engines.ties.model import Cells, TieModel, Ties, is_first
from tggan.model.engines.ties.resizing import crossing, sample_nodes, shrink
from tggan.model.engines.ties.rewiring import moved, rewire, unsettled

TRIES = 12


class Request(NamedTuple):
    seed: int
    number: int  # tells apart the draws of one seed
    slots: range  # those that are needed
    nodes: int | None = None  # if fewer than the real graph has
    beside_others: bool = False  # whether there are whole blocks to which its ties can lead


@dataclass(frozen=True)
class Draw:
    ties: Ties
    crosses: Mask  # (ties,) whether the target is in another block, where there are several
    cells: Cells  # by slot

    @classmethod
    def of(cls, model: TieModel, nodes: int, request: Request, taken: Ints | None = None) -> Self:
        """No tie has one of the `pair_keys` that are `taken`."""
        rng, slots = np.random.default_rng([request.seed, request.number]), request.slots
        ties = model.ties[(model.ties.born < slots.stop) & (model.ties.ends >= slots.start)]
        triangles = SimpleGraph(ties.source, ties.target, nodes).triangles()
        free, kept = unsettled(model, ties, rng), np.ones(nodes, dtype=bool)
        if request.nodes is not None:
            same_in_all_draws = np.random.default_rng(request.seed)
            kept = sample_nodes(model.ties, nodes, request.nodes, same_in_all_draws)
            ties, changed = shrink(ties, kept, rng)
            free = changed | unsettled(model, ties, rng)
        inside = kept[ties.target]
        wired = rewire(ties[inside], free[inside], triangles * kept, rng)
        ties = wired.followed_by(ties[~inside & request.beside_others])
        ties = moved(ties, float(model.habits.blur[0]), nodes, rng)
        if taken is not None:
            ties = _avoiding(ties, taken, rng)
        crosses = np.zeros(len(ties), dtype=bool)
        if request.beside_others:
            crosses = crossing(ties, nodes, rng)
            if request.nodes is not None:  # nothing leads back, so each target keeps one tie
                crosses = (crosses & ~is_first(ties.target)) | ~kept[ties.target]
        cells = draw_cells(model, ties, rng)
        cells = cells[(slots.start <= cells.slot) & (cells.slot < slots.stop)]
        return cls(ties, crosses, cells[np.argsort(cells.slot, kind="stable")])

    def between(self, first: Ints, stop: Ints) -> tuple[Ints, Cells]:
        """The cells of each range of slots, with the position of their range."""
        low, high = (np.searchsorted(self.cells.slot, each) for each in (first, stop))
        which = np.repeat(np.arange(len(low)), high - low)
        return which, self.cells[low[which] + places_in_runs(high - low)]


def _avoiding(ties: Ties, taken: Ints, rng: np.random.Generator) -> Ties:
    """A tie whose pair is taken tries other ties' ends, and is left out if none is free."""
    source, target = ties.source.copy(), ties.target.copy()
    clash = np.flatnonzero(np.isin(pair_keys(source, target), taken))
    for attempt in range(TRIES if len(clash) else 0):
        target[clash] = rng.choice(ties.target, len(clash))
        if attempt >= TRIES // 2:
            source[clash] = rng.choice(ties.source, len(clash))
        keys = pair_keys(source, target)
        used = np.isin(keys[clash], np.r_[taken, np.delete(keys, clash)])
        clash = clash[used | ~is_first(keys[clash]) | (source == target)[clash]]
    return replace(ties, source=source, target=target)[np.delete(np.arange(len(ties)), clash)]
