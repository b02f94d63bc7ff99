"""Temporal graphs as arrays of codes: what engines learn from, and what they give back."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tggan.model.core.arrays import Ints, Mask, places_in_runs, run_starts

HELD_OUT_EVERY = 10
FEWEST_UNITS_TO_HOLD_OUT = 20


@dataclass(frozen=True)
class Orders:
    """The samples to draw. An engine that decides when a sample ends may ignore `lengths`."""

    window: Ints  # (samples,)
    context: Ints  # (samples, len(schema.context_sizes))
    lengths: Ints  # (samples,) edges, at least 1
    # (samples,) those whose dates are to be typical ones, not as they were. None means none.
    typical: Mask | None = field(default=None, kw_only=True)


@dataclass(frozen=True, kw_only=True)
class GraphOrders(Orders):
    """Windows of the one long graph that `seed` stands for."""

    donor: Ints  # (samples,) the training window that each follows
    lap: Ints  # (samples,) 0 within the training period; else its turn over the `stretch`
    layer: Ints  # (samples,) below `layers`, where a window is drawn several times
    part: Ints  # (samples,) below `parts`, where a window of a grown graph is several samples
    seed: int
    nodes: int
    layers: int = 1
    parts: int = 1
    stretch: tuple[int, int] = (0, 0)  # the first and the stop window

    @classmethod
    def within_period(cls, orders: Orders, seed: int, nodes: int) -> Self:
        given, zeros = (orders.window, orders.context, orders.lengths), 0 * orders.window
        return cls(
            *given, donor=given[0], lap=zeros, layer=zeros, part=zeros, seed=seed, nodes=nodes
        )


@dataclass(frozen=True)
class Samples(Orders):
    """Edges lie sample after sample, and in time order within each."""

    source: Ints  # (edges,) positions in schema.nodes.names
    target: Ints
    tick: Ints  # from 0 to timeline.ticks - 1
    duration: Ints | None = None  # in parts of a tick (`Durations.parts`); -1 where unknown
    values: Ints | None = None  # (edges, len(schema.edge_attributes))
    unit: Ints | None = None  # (samples,) the person behind each sample, numbered from 0

    @cached_property
    def starts(self) -> Ints:
        """(samples,) the position of each sample's first edge."""
        return run_starts(self.lengths)

    @cached_property
    def sample(self) -> Ints:
        """(edges,) the sample of each edge."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def held_out(self) -> Mask:
        """(samples,) those of a tenth of the people, which no engine learns from.

        They stop training and serve the report. The choice takes no seed, so it can be made again.
        Very small datasets hold nobody out.
        """
        unit = np.arange(len(self.lengths)) if self.unit is None else self.unit
        people, person = np.unique(unit, return_inverse=True)
        if len(people) < FEWEST_UNITS_TO_HOLD_OUT:
            return np.zeros(len(unit), dtype=bool)
        # One from each ten of similar size, so that the held-out edges are about a tenth too.
        shuffled = np.random.default_rng(0).permutation(len(people))
        by_size = np.lexsort((shuffled, np.bincount(person, self.lengths)))
        return np.isin(person, by_size[HELD_OUT_EVERY // 2 :: HELD_OUT_EVERY])

    def duplicates(self) -> Mask:
        """(edges,) those whose sample already has the same pair at the same tick."""
        later = (np.diff(self.tick, prepend=0) | np.diff(self.sample, prepend=-1)) != 0
        moment, pair = np.cumsum(later), self.source << 32 | self.target
        tied = np.flatnonzero(~(later & np.roll(later, -1)))
        order = tied[np.lexsort((pair[tied], moment[tied]))]
        repeated = np.zeros(len(pair), dtype=bool)
        repeated[order[1:]] = (np.diff(pair[order]) == 0) & (np.diff(moment[order]) == 0)
        return repeated

    def keep_edges(self, kept: Mask) -> Self:
        """The edges marked, without the samples that this leaves empty."""
        lengths = np.bincount(self.sample[kept], minlength=len(self.lengths))
        return self._select(lengths > 0, lengths[lengths > 0], kept)

    def take(self, samples: Ints) -> Self:
        lengths = self.lengths[samples]
        edges = self.starts[samples].repeat(lengths) + places_in_runs(lengths)
        return self._select(samples, lengths, edges)

    def in_order_of_windows(self) -> Self:
        return self.take(np.argsort(self.window, kind="stable"))

    def undirected(self) -> Self:
        """With each edge from its lower node to its higher."""
        ends = self.source, self.target
        return replace(self, source=np.minimum(*ends), target=np.maximum(*ends))

    def in_one_block(self, nodes: int) -> Self:
        """With each node of a grown graph replaced by the real one that it is modelled on."""
        if max(self.source.max(initial=0), self.target.max(initial=0)) < nodes:
            return self
        return replace(self, source=self.source % nodes, target=self.target % nodes)

    def keep_samples(self, kept: Mask) -> Self:
        return self.keep_edges(np.repeat(kept, self.lengths))

    def followed_by(self, other: Self) -> Self:
        parts = {
            each.name: (getattr(self, each.name), getattr(other, each.name))
            for each in fields(self)
        }
        joined: dict[str, Any] = {
            name: np.concatenate(pair) for name, pair in parts.items() if pair[0] is not None
        }
        return replace(self, **joined)

    def _select(self, samples: Ints | Mask, lengths: Ints, edges: Ints | Mask) -> Self:
        return replace(
            self,
            window=self.window[samples],
            context=self.context[samples],
            lengths=lengths,
            unit=None if self.unit is None else self.unit[samples],
            source=self.source[edges],
            target=self.target[edges],
            tick=self.tick[edges],
            duration=None if self.duration is None else self.duration[edges],
            values=None if self.values is None else self.values[edges],
        )
