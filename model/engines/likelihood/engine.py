"""Train the walk network, and generate samples with it."""

import math
from dataclasses import asdict
from functools import reduce
from typing import Self

import numpy as np
import torch
from torch import Tensor

from tggan.model.core.arrays import Ints, places_in_runs, run_starts
from tggan.model.core.samples import Orders, Samples
from tggan.model.core.schema import Schema
from tggan.model.engines import devices
from tggan.model.engines.fitting import BATCH, Schedule, fit
from tggan.model.engines.layers import batch_size
from tggan.model.engines.likelihood.habits import draw_habits, habits, profiles
from tggan.model.engines.likelihood.network import FEWEST_SLOTS, Design, WalkNetwork
from tggan.model.engines.likelihood.nodes.count_tables import CountFeatures
from tggan.model.engines.likelihood.nodes.flows import corrections
from tggan.model.engines.likelihood.segments import (
    Segments,
    draw_segments,
    real_segments,
    time_quantiles,
)
from tggan.model.engines.likelihood.tables import count_tables
from tggan.model.engines.likelihood.time.days import first_dates, raked
from tggan.model.engines.likelihood.walks import LONGEST_REACH, TICK, Steps, WalkTable, exact_type
from tggan.model.engines.protocol import Chance, Weights, named
from tggan.model.engines.run import Run, Tensors
from tggan.model.engines.split import CALIBRATION_EDGES, Split, calibration_samples
from tggan.model.options.likelihood import LikelihoodOptions

MOST_SLOTS, MOST_COPIES, RAKING_ROUNDS = 16, 4, 2
FEWEST_STEPS, MOST_STEPS = 120, 1200
SMALL = 30_000  # edges, below which a network soon overfits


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
        segments, known = real_segments(schema, samples), time_quantiles(schema, samples)
        firsts = _first_steps(schema, samples, segments, device)
        whole, samples = samples, _as_walks(samples, segments)
        design = _design(samples, options)
        tables, evidence = count_tables(schema, samples, split)
        tables["outlines"] = known
        evidence = [CountFeatures(*(part.to(device) for part in each)) for each in evidence]
        walks = WalkTable.of(samples, len(schema.nodes.names), design.reach, firsts.left)
        if design.reach:
            lasts = walks.edges[:, firsts.at + firsts.left.long() - 1]
            firsts = firsts._replace(habits=habits(lasts, firsts.left, design.reach))
            learned = torch.tensor(split.learned[samples.starts], device=device)
            tables["habits"] = profiles(firsts.left[learned], firsts.habits[:, learned])
        engine = cls(schema, design, tables, device)
        walk = torch.tensor(samples.sample[split.seen], device=device)
        place = torch.tensor(split.seen, device=device) - firsts.at[walk]

        def log_prob(batch: Tensor) -> Tensor:
            sources, targets = (each.part(batch) for each in evidence)
            steps = firsts.later(walk[batch], place[batch])
            return engine._network.log_prob(walks, steps, sources, targets)

        fit(engine._network, log_prob, split, _schedule(len(split.training), design, options), run)
        engine._rake(whole, split, run)
        return engine

    @classmethod
    def restore(cls, schema: Schema, weights: Weights) -> Self:
        tables = weights.part("tables").tensors()
        engine = cls(schema, Design(**weights.design), tables, devices.best_device())
        engine._network.load_state_dict(weights.part("network").tensors())
        engine._network.eval()
        return engine

    def weights(self) -> Weights:
        tensors = named(tables=self._tables, network=self._network.state_dict())
        return Weights.of(asdict(self._network.design), tensors)

    def _rake(self, samples: Samples, split: Split, run: Run) -> None:
        """Calibrate the tables on generated walks, since small errors accumulate along a walk."""
        schema, tables, real = self._schema, self._tables, calibration_samples(samples)
        if not len(real.lengths):
            return
        copies = min(CALIBRATION_EDGES // len(real.tick), MOST_COPIES)
        real, group = reduce(Samples.followed_by, [real] * copies), tables["group"].cpu().numpy()
        chance = Chance(run.seed)
        for _ in range(RAKING_ROUNDS):
            if not run.advance(1):
                return
            drawn = self.generate(real, chance)
            for end, shift in corrections(group, samples, split.learned, drawn).items():
                tables[f"{end}.flows"] += shift.to(run.device)
            if schema.timeline.day_ticks:
                tables["dates"].copy_(raked(tables["dates"], schema, real, drawn))

    @torch.inference_mode()
    def generate(self, orders: Orders, chance: Chance) -> Samples:
        """Extend all walks in step, longest first, so that the live ones are always a prefix."""
        device, network, rng = self._device, self._network, chance.generator
        shares = torch.rand(len(orders.lengths), generator=rng, device=device).cpu().numpy()
        known = self._tables["outlines"].cpu().numpy()
        segments = draw_segments(self._schema, orders, known, shares)
        firsts, lengths = _first_steps(self._schema, orders, segments, device), segments.lengths
        firsts = firsts.later(firsts.left.argsort(descending=True, stable=True), 0)
        if network.design.reach:
            firsts = firsts._replace(habits=draw_habits(self._tables["habits"], firsts.left, rng))
        walks = WalkTable.blank(
            int(lengths.sum()), network.nodes, network.design.reach, firsts.left
        )
        batch = batch_size(device)
        for place, live in enumerate((len(lengths) - np.bincount(lengths).cumsum()[:-1]).tolist()):
            for first in range(0, live, batch):
                steps = firsts.later(slice(first, min(first + batch, live)), place)
                network.extend(walks, steps, place, rng)
        source, target, tick = walks.edges[: TICK + 1].long().cpu().numpy()
        samples = Samples(orders.window, orders.context, orders.lengths, source, target, tick)
        # A walk that runs out of time ends there, rather than pile its last edges up.
        in_time = tick < network.clock.ticks
        return samples if in_time.all() else samples.keep_edges(in_time)


def _first_steps(schema: Schema, orders: Orders, segments: Segments, device: torch.device) -> Steps:
    """The first step of each walk, with no habits yet."""
    sample, lengths, start, stop = segments
    exact = exact_type(schema.timeline.ticks, len(schema.nodes.names))

    def tensor(column: Ints, dtype: torch.dtype = torch.int64) -> Tensor:
        return torch.as_tensor(column, dtype=dtype, device=device)

    return Steps(
        at=tensor(run_starts(lengths)),
        place=tensor(0 * lengths, exact),
        left=tensor(lengths, exact),
        start=tensor(start, exact),
        stop=tensor(stop, exact),
        context=tensor(orders.context.T[:, sample]),
        weekday=tensor(schema.timeline.weekday(orders.window)[sample]),
        date=tensor(first_dates(schema, orders)[sample]),
        habits=torch.zeros(1, device=device).expand(2, len(lengths)),
    )


def _as_walks(samples: Samples, segments: Segments) -> Samples:
    """The same edges, with each segment as a sample."""
    sample = segments.sample
    if len(sample) == len(samples.lengths):
        return samples
    window, context = samples.window[sample], samples.context[sample]
    return Samples(window, context, segments.lengths, samples.source, samples.target, samples.tick)


def _design(samples: Samples, options: LikelihoodOptions) -> Design:
    """Choose the network's width and memory from the size of the data and its walks."""
    edges, depth = len(samples.tick), int(np.quantile(places_in_runs(samples.lengths), 0.9))
    slots = options.memory or min(max(depth, FEWEST_SLOTS), MOST_SLOTS)
    return Design(
        width=options.width or (48 if depth > 8 else 32),
        slot_width=16 if depth > 8 else 8,
        slots=slots,
        reach=min(2 * depth, LONGEST_REACH) if depth > slots else 0,
        dropout=0.1 if edges < SMALL else 0.0,
        ordered=bool((samples.source <= samples.target).all()),
    )


def _schedule(edges: int, design: Design, options: LikelihoodOptions) -> Schedule:
    """Early stopping may end it sooner. A step on long walks costs three times as much."""
    usual = math.isqrt(edges) if design.reach else edges // 100
    steps = options.max_steps or min(max(usual, FEWEST_STEPS), MOST_STEPS)
    batch = min(max(edges // 10, 32), BATCH, edges)
    return Schedule(steps, batch, rate=0.017, limited=options.max_steps is not None)
