"""What is learned from one long graph: a row for each tie, its slots of time, and its habits."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.core.timeline import Timeline

BINS = 24  # in a slot; a pause longer than one of them ends a burst
QUANTILES = 64
PACES = 8
MEETINGS = 4  # two edges share a node that is the source or the target of each


def is_first(values: Ints) -> Mask:
    """Where each value occurs for the first time."""
    first = np.zeros(len(values), dtype=bool)
    first[np.unique(values, return_index=True)[1]] = True
    return first


def run_firsts(*keys: Ints) -> Ints:
    """The rows in which any of the keys, none of which is negative, differs from the row before."""
    return np.flatnonzero(np.any([np.diff(key, prepend=-1) for key in keys], axis=0))


class Table:
    """A dataclass of columns that are equally long."""

    def __getitem__(self, rows: Ints | Mask | slice) -> Self:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    def followed_by(self, *others: Self) -> Self:
        tables = [vars(each) for each in (self, *others)]
        return type(self)(
            **{key: np.concatenate([each[key] for each in tables]) for key in tables[0]}
        )


@dataclass(frozen=True)
class Ties(Table):
    """A tie is a pair of nodes with all the edges between them, in both directions."""

    source: Ints  # of its first edge
    target: Ints
    born: Ints  # its first slot
    ends: Ints  # its last slot
    active: Ints  # how many slots have edges
    edges: Ints
    back: Ints  # how many of them go from the target to the source
    spread: Floats  # how unevenly the active slots share the edges, as a log-normal sigma
    pauses: Floats  # the share of its gaps within a slot that end a burst
    at_once: Floats  # the share of them that are 0
    pace: Ints  # the class of the other gaps, from quick to slow

    def __len__(self) -> int:
        return len(self.source)

    def lives(self, nodes: int) -> tuple[Ints, Ints]:
        """(nodes,) the slots in which each joins and leaves."""
        joins, leaves = np.full(nodes, self.ends.max(initial=0)), np.zeros(nodes, dtype=np.int64)
        for end in (self.source, self.target):
            np.minimum.at(joins, end, self.born)
            np.maximum.at(leaves, end, self.ends)
        return joins, leaves


@dataclass(frozen=True)
class Cells(Table):
    """The slots in which ties are active."""

    tie: Ints
    slot: Ints
    edges: Ints
    back: Ints


@dataclass(frozen=True)
class Edges(Table):
    owner: Ints  # its cell, slot or sample
    source: Ints
    target: Ints
    tick: Ints  # in the window


@dataclass(frozen=True)
class Slots:
    """Equal parts of windows. Only those with edges are listed; a slot is its position here."""

    parts: Ints  # (1,) of a window
    extent: Ints  # (2,) the ticks of the first and the last edge, at which their slots are cut
    number: Ints  # (slots,) ascending: window * parts + part
    edges: Ints  # (slots,)
    bins: Ints  # those with edges, ascending: slot * BINS + bin
    edges_until: Ints  # up to and including each of those bins

    def bounds(self, timeline: Timeline, slot: Ints) -> tuple[Ints, Ints]:
        """Each slot's first tick in its window, and how many ticks it has."""
        parts = int(self.parts[0])
        part = self.number[slot] % parts
        start, stop = (-(-each * timeline.stride // parts) for each in (part, part + 1))
        start = np.where(slot == 0, self.extent[0], start)
        return start, np.where(slot == len(self.number) - 1, self.extent[1] + 1, stop) - start

    def first_of(self, window: Ints) -> Ints:
        """The first slot in or after each window."""
        return np.searchsorted(self.number, window * self.parts)

    def horizon(self, timeline: Timeline) -> int:
        """The longest gap within a burst, in ticks."""
        return timeline.stride // (int(self.parts[0]) * BINS)


@dataclass(frozen=True)
class Habits:
    """What all ties have in common. All but the quantiles are calibrated on drawn graphs."""

    appeal: Floats  # (slots,) the log weight of each slot for a tie that is alive in it
    node_swings: Floats  # (1,) how strongly a node's ties are active together
    tie_swings: Floats  # (1,) how strongly a tie's active slots lie together
    fading: Floats  # (1,) the fall in log weight from a tie's birth to its end
    turns: Floats  # (1,) above 0 a burst keeps its direction, and below 0 it alternates
    follows: Floats  # (MEETINGS,) the chance that a burst is set off by an edge of another tie
    lags: Ints  # (MEETINGS, QUANTILES) ticks from that edge
    gaps: Ints  # (PACES, QUANTILES) ticks between the edges of a burst
    blur: Floats  # (1,) from 1: how far draws stray from the real graph, so as not to replay it


@dataclass(frozen=True)
class TieModel:
    ties: Ties
    slots: Slots
    habits: Habits

    def arrays(self) -> dict[str, Ints | Floats]:
        parts = vars(self).items()
        return {f"{name}.{key}": each for name, part in parts for key, each in vars(part).items()}

    @classmethod
    def of(cls, arrays: dict[str, Ints | Floats]) -> Self:
        def part(name: str, kind: type) -> object:
            return kind(*(arrays[f"{name}.{each.name}"] for each in fields(kind)))

        return cls(part("ties", Ties), part("slots", Slots), part("habits", Habits))  # type: ignore[arg-type]
