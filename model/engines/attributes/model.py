"""Train the attribute network, and add durations and attributes to generated samples."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor

from tggan.model.core.arrays import Floats, Ints, places_in_runs
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema
from tggan.model.engines import devices
from tggan.model.engines.attributes.durations import FLOOR
from tggan.model.engines.attributes.network import AttributeHead, AttributeNetwork, EdgeFeatures
from tggan.model.engines.attributes.pairs import look_up, pair_tables
from tggan.model.engines.fitting import BATCH, Schedule, fit
from tggan.model.engines.layers import batch_size, columns
from tggan.model.engines.node_groups import group_tables
from tggan.model.engines.protocol import Weights, named
from tggan.model.engines.run import Run, Tensors
from tggan.model.engines.sampling import draw, uniform
from tggan.model.engines.split import Split

STEPS = 300
MOST_LISTED = 1000  # with no more distinct durations than this, only those are drawn
GOLDEN = (5**0.5 - 1) / 2


class AttributeModel:
    """Durations are drawn after all start times, so a trip always ends before the next."""

    def __init__(self, schema: Schema, tables: Tensors, device: torch.device) -> None:
        self._schema, self._device = schema, device
        self._tables = {name: table.to(device) for name, table in tables.items()}
        self._network = AttributeNetwork(schema, self._tables).to(device)

    @classmethod
    def train(cls, schema: Schema, samples: Samples, max_steps: int | None, run: Run) -> Self:
        split = Split.of(samples)
        seen, learned = split.seen, split.learned
        logs = _log_durations(samples)
        tables = group_tables(schema.nodes, samples.source[learned], samples.target[learned])
        # Like the volumes, these include held-out people: one regular can move a pair's median.
        tables |= pair_tables(schema.nodes, samples.source, samples.target, logs)
        durations = np.unique(np.zeros(0) if samples.duration is None else samples.duration)
        tables["only"] = torch.tensor(
            durations[durations >= 0] if len(durations) <= MOST_LISTED else []
        )
        model = cls(schema, tables, run.device)

        edges = model._edges(samples, model._duration_limits(samples), seen)
        excess = (logs[seen] - edges.usual.cpu().numpy()).astype(np.float32)
        values = (
            np.zeros((len(logs), 0), dtype=np.int64) if samples.values is None else samples.values
        )
        before = np.roll(values, 1, axis=0)
        before[samples.starts] = [head.none for head in model._network.attributes]
        truth = [
            torch.tensor(each, device=run.device) for each in (values[seen], before[seen], excess)
        ]

        def log_prob(batch: Tensor) -> Tensor:
            return model._network.log_prob(edges.part(batch), *(each[batch] for each in truth))

        batch = min(BATCH, len(split.training))
        steps = min(STEPS, max_steps or STEPS)
        schedule = Schedule(steps, batch, rate=0.015, limited=steps < STEPS, resumable=False)
        fit(model._network, log_prob, split, schedule, run)
        return model

    @classmethod
    def restore(cls, schema: Schema, weights: Weights) -> Self:
        model = cls(schema, weights.part("tables").tensors(), devices.best_device())
        model._network.load_state_dict(weights.part("network").tensors())
        return model

    def weights(self) -> Weights:
        return Weights.of({}, named(tables=self._tables, network=self._network.state_dict()))

    @torch.no_grad()
    def rake(self, drawn: Samples, rng: torch.Generator) -> None:
        """Calibrate each pair's durations on edges that the engine generated."""
        edges = self._edges(drawn, self._duration_limits(drawn), slice(None))
        state, _ = self._draw_attributes(edges, rng)
        self._network.duration.rake(state, edges.pair, edges.last)

    @torch.inference_mode()
    def add_to(self, samples: Samples, rng: torch.Generator) -> Samples:
        rules, limit = self._schema.durations, self._duration_limits(samples)
        edges = self._edges(samples.in_one_block(len(self._schema.nodes.names)), limit, slice(None))
        state, values = self._draw_attributes(edges, rng)
        if values:
            samples = replace(samples, values=torch.stack(values, 1).cpu().numpy())
        if rules is None:
            return samples
        given = (state, edges.pair, edges.limit, edges.last, _stratified_by_pair(edges, rng))
        excess = _in_batches(partial(self._network.duration.sample, rng=rng), *given)
        durations = ((edges.usual + excess).exp() - FLOOR).floor().cpu().numpy()
        allowed = self._tables["only"].cpu().numpy()
        if len(allowed):
            nearest = np.searchsorted((allowed[1:] + allowed[:-1]) / 2, durations)
            durations = allowed[
                np.minimum(nearest, np.searchsorted(allowed[1:], limit, side="right"))
            ]
        return replace(samples, duration=durations.clip(rules.shortest, limit).astype(np.int64))

    def _draw_attributes(
        self, edges: EdgeFeatures, rng: torch.Generator
    ) -> tuple[Tensor, list[Tensor]]:
        """The state that durations are drawn from, and a column for each attribute."""
        state, values = (
            _in_batches(lambda *part: self._network.state(EdgeFeatures(*part)), *edges),
            [],
        )
        for head in self._network.attributes:
            values.append(_draw_along_walks(head, state, edges.place, rng))
            state += head.chosen(values[-1])
        return state.relu_(), values

    def _duration_limits(self, samples: Samples) -> Floats:
        """(edges,) the longest duration allowed."""
        rules, limit = self._schema.durations, np.full(len(samples.tick), np.inf)
        if rules is not None and rules.pause is not None:
            limit[:-1] = (np.diff(samples.tick) * rules.parts - rules.pause).clip(rules.shortest)
            limit[samples.starts - 1] = np.inf
        return limit

    def _edges(self, samples: Samples, limit: Floats, which: Ints | slice) -> EdgeFeatures:
        timeline, sample, tick = self._schema.timeline, samples.sample[which], samples.tick[which]
        day = timeline.cycle
        weekday = (timeline.weekday(samples.window)[sample] + tick // day) % 7

        def tensor(column: np.ndarray) -> Tensor:
            return torch.as_tensor(column, device=self._device)

        source, target = tensor(samples.source[which]), tensor(samples.target[which])
        pair, usual = look_up(self._tables, source, target)
        relative = ((tensor(limit[which]) + (1 + FLOOR)).log() - usual).float()
        return EdgeFeatures(
            source,
            target,
            pair,
            usual,
            limit=relative,
            last=_in_batches(self._network.duration.bin, pair, relative),
            clock=tensor(tick % day / day).float(),
            weekend=tensor((weekday >= 5) & timeline.calendar),
            place=tensor(places_in_runs(samples.lengths)[which]),
            context=tensor(samples.context.T[:, sample]),
        )


def _in_batches(function: Callable[..., Tensor], *given: Tensor) -> Tensor:
    """`function` on a batch of each tensor at a time. The edges are the last dimension."""
    batches = (each.split(batch_size(each.device), -1) for each in given)
    return torch.cat([function(*batch) for batch in zip(*batches, strict=True)], -1)


def _log_durations(samples: Samples) -> Floats:
    """Integer durations are jittered by up to 1, which breaks ties."""
    if samples.duration is None:
        return np.full(len(samples.tick), np.nan)
    spread = samples.duration + np.random.default_rng(0).random(len(samples.tick))
    return np.log(np.where(samples.duration < 0, np.nan, spread + FLOOR))


def _stratified_by_pair(edges: EdgeFeatures, rng: torch.Generator) -> Tensor:
    """(edges,) uniform numbers, stratified in each common pair to stabilise its median."""
    order = (edges.pair * 32 + (2 * edges.limit.clamp(-5, 5)).long()).int().argsort(stable=True)
    steps = torch.arange(len(order), device=order.device, dtype=torch.float64) * GOLDEN
    share = (steps + uniform(order[:1], rng)).frac_()
    return torch.where(edges.pair > 0, share.index_copy(0, order, share), uniform(order, rng))


def _draw_along_walks(
    head: AttributeHead, state: Tensor, place: Tensor, rng: torch.Generator
) -> Tensor:
    """(edges,) an attribute, drawn for all first edges, then all second ones, and so on."""
    values = torch.full_like(place, head.none)
    for step, edges in enumerate(place.argsort(stable=True).split(place.bincount().tolist())):
        for part in edges.split(batch_size(place.device)):
            before = values.take(part - 1 if step else part)
            values[part] = draw(head.logits(columns(state, part), before), uniform(part, rng))
    return values
