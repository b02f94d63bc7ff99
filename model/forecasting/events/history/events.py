"""Edges and triples as arrays, with their nodes numbered."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.core.dataset import ENDS
from tggan.model.core.hashing import Keys
from tggan.model.core.ordering import firsts_of_runs, order_by
from tggan.model.forecasting.events.history.streams import locate


@dataclass(frozen=True)
class Triples:
    """The three arrays broadcast."""

    source: Ints
    target: Ints
    time: Floats

    def __getitem__(self, rows: slice | Ints) -> Self:
        return type(self)(self.source[..., rows], self.target[..., rows], self.time[..., rows])


@dataclass(frozen=True)
class Events:
    """The distinct (source, target, time), in time order. An undirected edge is there both ways.

    Nodes are numbered in the order of their names' hashes, so the order of two nodes depends on
    no other node, and on no edge.
    """

    source: Ints
    target: Ints
    tick: Ints  # the place of its time in `times`
    copies: Ints  # how many rows it stands for
    times: Floats  # distinct and ascending
    hashes: Keys  # (nodes,)

    @classmethod
    def of(cls, edges: pl.DataFrame, directed: bool, *others: pl.Series) -> Self:
        """`others` are the names of further nodes that need a number."""
        named = pl.concat(_hashes(names) for names in (*edges.select(ENDS), *others))
        numbers = named.rank("dense").to_numpy().astype(np.int64) - 1
        hashes = np.empty(numbers.max() + 1, np.uint64)
        hashes[numbers] = named.to_numpy()
        source, target = numbers[: 2 * len(edges)].reshape(2, -1)
        times, tick = np.unique(edges["time"].to_numpy(), return_inverse=True)
        if not directed:
            source, target, tick = np.r_[source, target], np.r_[target, source], np.tile(tick, 2)
        pair = source * len(hashes) + target
        order = order_by(tick, pair)
        firsts = firsts_of_runs(tick[order], pair[order])
        kept, copies = order[firsts], np.diff(firsts, append=len(order))
        return cls(source[kept], target[kept], tick[kept], copies, times, hashes)

    def __len__(self) -> int:
        return len(self.tick)

    @property
    def nodes(self) -> int:
        return len(self.hashes)

    def numbers(self, names: pl.Series) -> Ints:
        return locate(self.hashes, _hashes(names).to_numpy())

    def triples(self, rows: Ints) -> Triples:
        return Triples(self.source[rows], self.target[rows], self.times[self.tick[rows]])

    def around(self, triples: Triples) -> Self:
        """All that the features of these triples read: the edges of their nodes' neighbours."""
        near = np.zeros(self.nodes, bool)
        near[triples.source] = near[triples.target] = True
        early = self.tick < np.searchsorted(self.times, triples.time.max())
        own = self._touching(near) & early
        near[self.source[own]] = near[self.target[own]] = True
        kept = np.flatnonzero(self._touching(near) & early)
        fields = ("source", "target", "tick", "copies")
        return replace(self, **{field: getattr(self, field)[kept] for field in fields})

    def _touching(self, nodes: Mask) -> Mask:
        touching: Mask = nodes[self.source] | nodes[self.target]
        return touching


def _hashes(names: pl.Series) -> pl.Series:
    return names.cast(pl.String).hash(0)
