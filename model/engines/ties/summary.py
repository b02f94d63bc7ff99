"""Summarise the real edges of one long graph as ties and slots."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tggan.model.core.arrays import Floats, Ints, run_starts
from tggan.model.core.samples import Samples
from tggan.model.core.timeline import Timeline
from tggan.model.core.triangles import pair_keys
from tggan.model.engines.ties.model import BINS, PACES, QUANTILES, Cells, Slots, Ties, run_firsts

WANTED_SLOTS = 128


@dataclass(frozen=True)
class Summary:
    ties: Ties
    slots: Slots
    cells: Cells
    gaps: Ints  # (PACES, QUANTILES)
    slot: Ints  # (edges,)

    @classmethod
    def of(cls, timeline: Timeline, samples: Samples) -> Self:
        slots, slot = find_slots(timeline, samples)
        keys = pair_keys(samples.source, samples.target)
        order = np.argsort(keys, kind="stable")
        keys, at, tick, source = (x[order] for x in (keys, slot, samples.tick, samples.source))
        firsts, cell_firsts = run_firsts(keys), run_firsts(keys, at)
        edges, sizes = np.diff(firsts, append=len(keys)), np.diff(cell_firsts, append=len(keys))
        tie = np.repeat(np.arange(len(firsts)), edges)
        back = (source != source[firsts][tie]).astype(np.int64)
        cells = Cells(tie[cell_firsts], at[cell_firsts], sizes, np.add.reduceat(back, cell_firsts))
        active = np.bincount(cells.tie)

        later = np.ones(len(keys), dtype=bool)
        later[cell_firsts] = False
        gap, of = np.diff(tick, prepend=0)[later], tie[later]
        pause = gap > slots.horizon(timeline)
        short = (gap > 0) & ~pause
        pace, gaps = _paces(gap[short], of[short], len(firsts))
        ties = Ties(
            source=source[firsts],
            target=samples.target[order[firsts]],
            born=at[firsts],
            ends=at[firsts + edges - 1],
            active=active,
            edges=edges,
            back=np.add.reduceat(back, firsts),
            spread=_spread(cells, active),
            pauses=_means(of, pause, len(firsts)),
            at_once=_means(of, gap == 0, len(firsts)),
            pace=pace,
        )
        return cls(ties, slots, cells, gaps, slot)


def find_slots(timeline: Timeline, samples: Samples) -> tuple[Slots, Ints]:
    """The slots, and that of each edge. Few windows are split, so that ties still come and go."""
    parts = int(np.clip(round(WANTED_SLOTS / len(samples.window)), 1, timeline.stride))
    number = samples.window[samples.sample] * parts + samples.tick * parts // timeline.stride
    numbers, slot, edges = np.unique(number, return_inverse=True, return_counts=True)
    slots = Slots(np.array([parts]), samples.tick[[0, -1]], numbers, edges, edges[:0], edges[:0])
    begins, length = slots.bounds(timeline, slot)
    bins, counts = np.unique(
        slot * BINS + (samples.tick - begins) * BINS // length, return_counts=True
    )
    return replace(slots, bins=bins.astype(np.int64), edges_until=np.cumsum(counts)), slot


def quantiles(values: Ints, otherwise: int) -> Ints:
    """(QUANTILES,) values that occur, so that they keep to the data's steps."""
    if not len(values):
        return np.full(QUANTILES, otherwise)
    return np.sort(values)[(2 * np.arange(QUANTILES) + 1) * len(values) // (2 * QUANTILES)]


def _paces(gap: Ints, tie: Ints, ties: int) -> tuple[Ints, Ints]:
    """Class the ties by their mean log gap, with equally many gaps in each class."""
    mean = _means(tie, np.log(gap), ties)
    cuts = np.quantile(mean[tie], np.arange(1, PACES) / PACES) if len(gap) else np.zeros(0)
    pace = np.searchsorted(cuts, mean)
    return pace, np.stack([quantiles(gap[pace[tie] == each], 1) for each in range(PACES)])


def _spread(cells: Cells, active: Ints) -> Floats:
    spare, firsts = cells.edges - 1.0, run_starts(active)
    total, squares = np.add.reduceat(spare, firsts), np.add.reduceat(spare**2, firsts)
    variation = (squares * active - total**2) / (total**2).clip(1) * active / (active - 1).clip(1)
    return np.asarray(np.sqrt(np.log1p(variation.clip(0))))


def _means(group: Ints, values: np.ndarray, groups: int) -> Floats:
    return np.asarray(
        np.bincount(group, values, groups) / np.bincount(group, minlength=groups).clip(1)
    )
