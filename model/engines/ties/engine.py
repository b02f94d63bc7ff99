"""Fit the model of ties, and draw windows of the one graph that a seed stands for."""

import threading
from dataclasses import replace
from functools import lru_cache
from typing import Self

import numpy as np

from tggan.model.core import hashing
from tggan.model.core.arrays import Ints, places_in_runs
from tggan.model.core.samples import GraphOrders, Orders, Samples
from tggan.model.core.schema import Schema
from tggan.model.core.triangles import pair_keys
from tggan.model.engines.protocol import Chance, Weights
from tggan.model.engines.run import Run
from tggan.model.engines.ties.calibration import ROUNDS, fit
from tggan.model.engines.ties.draws import Draw, Request
from tggan.model.engines.ties.model import Edges, TieModel
from tggan.model.engines.ties.timing import draw_edges
from tggan.model.options.ties import TiesOptions

# Layers and laps take turns among this many draws of the ties. Their times always differ.
LAYER_DRAWS, LAP_DRAWS = 4, 16
CACHED_EDGES = 4_000_000


class TiesEngine:
    def __init__(self, schema: Schema, model: TieModel) -> None:
        if schema.lasting is None:
            raise ValueError("The schema must say what lasts.")
        self._schema, self._lasting, self._model = schema, schema.lasting, model
        self._nodes = len(schema.nodes.names)
        room = np.clip(CACHED_EDGES // model.slots.edges.sum(), 2 * LAYER_DRAWS, 100)
        self._draw = lru_cache(int(room))(lambda request: Draw.of(model, self._nodes, request))
        self._series, self._lock = lru_cache(4)(lambda *_: list[Draw]()), threading.Lock()

    @classmethod
    def train(cls, schema: Schema, samples: Samples, options: TiesOptions, run: Run) -> Self:
        """From all windows: one that was held out would be a hole in the graph."""

        def report(step: int, misses: dict[str, float]) -> bool:
            run.record(step, **misses)
            if step >= (options.max_steps or np.inf):
                run.stopped = "max_steps"
            return run.advance(min(step / ROUNDS, 1)) and run.stopped == "converged"

        return cls(schema, fit(schema, samples, np.random.default_rng(run.seed), report))

    @classmethod
    def restore(cls, schema: Schema, weights: Weights) -> Self:
        return cls(schema, TieModel.of(weights.arrays))

    def weights(self) -> Weights:
        return Weights({}, self._model.arrays())

    def generate(self, orders: Orders, chance: Chance) -> Samples:
        """Node `n` of block `b` has the code `n + b * len(schema.nodes.names)`."""
        if not isinstance(orders, GraphOrders):
            orders = GraphOrders.within_period(orders, chance.seed, self._lasting.nodes)
        blocks = -(-orders.nodes // self._lasting.nodes)
        held = -(-(blocks - orders.part) // orders.parts)
        sample = np.repeat(np.arange(len(held)), held)
        block = orders.part[sample] + places_in_runs(held) * orders.parts
        partial = (block + 1) * self._lasting.nodes > orders.nodes
        kind = self._draw_numbers(orders)[sample] * 2 + partial
        found = [
            self._edges(orders, sample[kind == each], block[kind == each], *divmod(int(each), 2))
            for each in np.unique(kind)
        ]
        edges = found[0].followed_by(*found[1:])
        edges = edges[np.lexsort((edges.tick, edges.owner))]
        lengths = np.bincount(edges.owner, minlength=len(held))
        window, context = orders.window[lengths > 0], orders.context[lengths > 0]
        return Samples(
            window, context, lengths[lengths > 0], edges.source, edges.target, edges.tick
        )

    def _draw_numbers(self, orders: GraphOrders) -> Ints:
        """(samples,) which draw of the ties each shows. The first `layers` are the period's."""
        if not self._lasting.repeats:
            return orders.lap * orders.layers + orders.layer
        # Laps before and after the period alternate, so an odd count lets each side have all draws.
        lap = np.where(orders.lap > 0, (orders.lap - 1) % (LAP_DRAWS + 1) + 1, 0)
        return np.asarray(lap * LAYER_DRAWS + orders.layer % LAYER_DRAWS)

    def _edges(
        self, orders: GraphOrders, sample: Ints, block: Ints, number: int, partial: int
    ) -> Edges:
        """The edges of these blocks of these samples, which all show one draw."""
        model, (whole, rest) = self._model, divmod(orders.nodes, self._lasting.nodes)
        period, others = range(len(model.slots.edges)), orders.nodes > self._lasting.nodes
        stretch = range(*model.slots.first_of(np.array(orders.stretch)))
        request = Request(orders.seed, number, period, rest if partial else None, others)
        if self._lasting.repeats:
            draw = self._draw(request._replace(slots=period if number < LAYER_DRAWS else stretch))
        else:
            draw = self._with_new_pairs(request, stretch, orders.layers)
        donor = orders.donor[sample]
        which, cells = draw.between(model.slots.first_of(donor), model.slots.first_of(donor + 1))
        sample, block = sample[which], block[which]
        if not len(sample):
            return Edges(sample, sample, sample, sample)
        keys = hashing.combine(
            orders.seed, orders.window[sample], orders.layer[sample], block, cells.slot, cells.tie
        )
        scene = np.cumsum(np.diff(which << 32 | cells.slot, prepend=-1) != 0)
        edges = draw_edges(model, self._schema, draw.ties, cells, scene, keys)

        # A crossing tie leads as many blocks onward from each block, so all degrees stay.
        steps = (hashing.combine(orders.seed, number, cells.tie) >> np.uint64(1)).astype(np.int64)
        beyond = (
            steps % max(whole, 1) if partial else (block + 1 + steps % max(whole - 1, 1)) % whole
        )
        far = np.where(draw.crosses[cells.tie], beyond, block)[edges.owner]
        near, forward = block[edges.owner], edges.source == draw.ties.source[cells.tie][edges.owner]
        source = edges.source + self._nodes * np.where(forward, near, far)
        target = edges.target + self._nodes * np.where(forward, far, near)
        edges = replace(edges, owner=sample[edges.owner], source=source, target=target)
        # Edges at one time go by source, in an order that says nothing of the real one.
        shuffled = hashing.combine(orders.seed, source, orders.window[edges.owner])
        return edges[np.lexsort((hashing.combine(shuffled, target), shuffled))]

    def _with_new_pairs(self, request: Request, stretch: range, layers: int) -> Draw:
        """Where no pair repeats, each draw avoids the pairs of all those before it."""
        with self._lock:
            series = self._series(request._replace(number=0), layers)
            while (number := len(series)) <= request.number:
                taken = [pair_keys(each.ties.source, each.ties.target) for each in series]
                slots = request.slots if number < layers else stretch
                wanted = request._replace(number=number, slots=slots)
                avoided = np.concatenate(taken) if taken else None
                series.append(Draw.of(self._model, self._nodes, wanted, avoided))
            return series[request.number]
