"""Training the walk network, and extending walks with it."""

from dataclasses import asdict
from typing import Self

import numpy as np
import torch
from torch import Tensor

from tggan.model.arrays import places_in_runs, run_starts
from tggan.model.engines.fitting import Schedule, fit
from tggan.model.engines.layers import batch_size
from tggan.model.engines.likelihood.lookups import Evidence
from tggan.model.engines.likelihood.network import Design, WalkNetwork
from tggan.model.engines.likelihood.tables import count_tables
from tggan.model.engines.likelihood.walks import LONGEST_REACH, Steps, Walks
from tggan.model.engines.protocol import Weights, named
from tggan.model.engines.run import Run, Tensors
from tggan.model.engines.split import Split
from tggan.model.options.likelihood import LikelihoodOptions
from tggan.model.samples import Orders, Samples
from tggan.model.schema import Schema

MOST_SLOTS = 16


class LikelihoodEngine:
    def __init__(
        self, schema: Schema, design: Design, tables: Tensors, device: torch.device
    ) -> None:
        self._schema, self._device = schema, device
        self._tables = {name: table.to(device) for name, table in tables.items()}
        self._network = WalkNetwork(schema, design, self._tables).to(device)

    @classmethod
    def train(cls, schema: Schema, samples: Samples, options: LikelihoodOptions, run: Run) -> Self:
        split, device = Split.of(samples), run.device
        tables, evidence = count_tables(schema, samples, split)
        engine = cls(schema, _design(samples, options), tables, device)
        walks = Walks.of(samples, len(schema.nodes.names), engine._network.design.reach, device)
        sample = samples.sample[split.seen]
        place = split.seen - samples.starts[sample]
        weekday = schema.timeline.weekday(samples.window[sample])
        columns = (
            split.seen,
            place,
            samples.lengths[sample] - place,
            samples.context[sample],
            weekday,
        )
        steps = Steps(*(torch.tensor(column, device=device) for column in columns))
        evidence = [Evidence(*(part.to(device) for part in each)) for each in evidence]

        def log_prob(batch: Tensor) -> Tensor:
            sources, targets = (each.part(batch) for each in evidence)
            return engine._network.log_prob(
                walks, Steps(*(c[batch] for c in steps)), sources, targets
            )

        fit(engine._network, log_prob, split, _schedule(len(split.practised), options), run)
        return engine

    @classmethod
    def restore(cls, schema: Schema, weights: Weights, device: torch.device) -> Self:
        engine = cls(schema, Design(**weights.design), weights.part("tables", device), device)
        engine._network.load_state_dict(weights.part("network", device))
        engine._network.eval()
        return engine

    def weights(self) -> Weights:
        tensors = named(tables=self._tables, network=self._network.state_dict())
        return Weights(asdict(self._network.design), tensors)

    @torch.inference_mode()
    def generate(self, orders: Orders, rng: torch.Generator) -> Samples:
        """Extend all walks in step, longest first, so that the live ones are always a prefix."""
        lengths, timeline = orders.lengths, self._schema.timeline
        order = np.argsort(-lengths, kind="stable")
        columns = (run_starts(lengths), lengths, orders.context, timeline.weekday(orders.window))
        start, length, context, weekday = (
            torch.tensor(c[order], device=self._device) for c in columns
        )
        walks = Walks.blank(int(lengths.sum()), len(self._schema.nodes.names), self._device)
        batch = batch_size(self._device)
        for place, live in enumerate((len(lengths) - np.bincount(lengths).cumsum()[:-1]).tolist()):
            for first in range(0, live, batch):
                part = slice(first, min(first + batch, live))
                at = start[part] + place
                steps = Steps(
                    at,
                    torch.full_like(at, place),
                    length[part] - place,
                    context[part],
                    weekday[part],
                )
                self._network.extend(walks, steps, place, rng)
        source, target, tick = (column.cpu().numpy() for column in walks.edges[:3])
        samples = Samples(orders.window, orders.context, lengths, source, target, tick)
        # A walk that runs out of time ends there, rather than pile its last edges up.
        in_time = tick < timeline.ticks
        return samples if in_time.all() else samples.keep_edges(in_time)


def _design(samples: Samples, options: LikelihoodOptions) -> Design:
    """The network is as large as the data can fill, and remembers as much as most steps have."""
    edges, depth = len(samples.tick), int(np.quantile(places_in_runs(samples.lengths), 0.9))
    slots = options.memory or min(max(depth, 3), MOST_SLOTS)
    return Design(
        width=options.width or (48 if depth > 8 else 32),
        slot_width=16 if depth > 8 else 8,
        slots=slots,
        reach=min(2 * depth, LONGEST_REACH) if depth > slots else 0,
        dropout=0.05 if edges < 30_000 else 0.0,
        ordered=bool((samples.source <= samples.target).all()),
    )


def _schedule(edges: int, options: LikelihoodOptions) -> Schedule:
    batch = 256 if edges < 30_000 else 512
    return Schedule(options.max_steps or 1500, min(batch, edges))
