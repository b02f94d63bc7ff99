"""A trained model: its schema, and what draws its samples. Save, load and generate."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from safetensors.numpy import load, save

from tggan.model.core.arrays import Arrays, Ints
from tggan.model.core.blocks import with_block_names
from tggan.model.core.progress import History
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema
from tggan.model.core.stored import from_json, to_json
from tggan.model.counts.versions import version_of
from tggan.model.engines.network import Network
from tggan.model.engines.protocol import Weights, named
from tggan.model.engines.run import keep_freed_memory
from tggan.model.errors import InputError
from tggan.model.generation.plan import Plan
from tggan.model.generation.rows import to_rows
from tggan.model.generation.sides import on_their_sides
from tggan.model.marginals.generator import TripGenerator
from tggan.model.options.training import EngineName
from tggan.model.people.matching import orders_for, with_owners
from tggan.model.places.sampler import PointSampler

FORMAT = 2
NO_HISTORY = History("converged", 0, "", [])
MOST_REDRAWS, REDRAW_EDGES = 200, 100_000


def use_one_thread() -> None:
    """For a process that trains or draws from networks, which gain nothing from more."""
    import torch

    torch.set_num_threads(1)


@dataclass(frozen=True)
class _Header:
    """All that a model file holds besides tensors."""

    schema: Schema
    history: History
    engine: EngineName
    design: dict[str, Any]


@dataclass(frozen=True)
class Synthesizer:
    schema: Schema
    history: History
    engine_name: EngineName
    network: Network | None  # of the engines likelihood and adversarial
    trips: TripGenerator | None  # of the engine marginals; beside a network, it gives the people
    spreads: Arrays = field(default_factory=dict)  # within which versions of `trips` differ

    def to_bytes(self) -> bytes:
        """One safetensors file. Its description is JSON in a tensor, which has no size limit."""
        weights = self.network.weights() if self.network else Weights({}, {})
        header = to_json(_Header(self.schema, self.history, self.engine_name, weights.design))
        arrays = self.trips.arrays() if self.trips else {}
        arrays = weights.arrays | named(trips=arrays, spreads=self.spreads)
        arrays |= {"header": np.frombuffer(header, np.uint8), "format": np.array(FORMAT)}
        # safetensors copies an array's memory as it lies, whatever its strides.
        return save({name: np.asarray(each, order="C") for name, each in arrays.items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        keep_freed_memory()
        stored = load(data)
        if (found := int(stored["format"])) > FORMAT:
            raise InputError(f"This model has format {found}, which needs a newer tggan. Upgrade.")
        header = from_json(_Header, stored["header"].tobytes())
        schema, weights, network = header.schema, Weights(header.design, stored), None
        if header.engine != "marginals":
            network = Network.restore(header.engine, schema, weights)
        arrays, spreads = weights.part("trips").arrays, weights.part("spreads").arrays
        trips = TripGenerator.from_arrays(schema, arrays) if arrays else None
        return cls(schema, header.history, header.engine, network, trips, spreads)

    def rows(self, plan: Plan, chunk: int, label: str = "") -> pl.DataFrame:
        """One chunk in the form of `Dataset.rows`. `label` tells apart models that are alike."""
        # People who last are the same whichever dates are asked for.
        request = plan.seed if self.schema.people_last else to_json(plan.options).decode()
        label += " plausible" * plan.options.plausible
        digest = hashlib.sha256(json.dumps([self._fingerprint, label, request]).encode()).digest()
        rng, first = np.random.default_rng([plan.seed, chunk, 1]), plan.chunk(chunk).start
        samples, names = self.samples(plan, chunk), self.schema.nodes.names
        salt = int.from_bytes(digest)
        rows = to_rows(self.schema, samples.in_one_block(len(names)), rng, first, salt)
        if self._points:
            rows = rows.with_columns(**self._points.columns(samples.in_one_block(len(names)), rng))
        return with_block_names(rows, names, samples) if plan.options.node_count else rows

    def all_rows(self, plan: Plan, label: str = "") -> pl.DataFrame:
        """Every chunk at once, in memory."""
        return pl.concat(self.rows(plan, chunk, label) for chunk in range(plan.chunks))

    def samples(self, plan: Plan, chunk: int) -> Samples:
        numbers, rng = plan.chunk(chunk), np.random.default_rng([plan.seed, chunk])
        drawn = self._draw(plan, np.arange(numbers.start, numbers.stop), rng, plan.seed)
        if plan.options.samples is None or len(drawn.lengths) == len(numbers):
            return drawn
        # A condition can empty a sample. Others are drawn in its place, so that the count holds.
        tried, most = len(numbers), max(1, REDRAW_EDGES * plan.samples // plan.edges)
        for _ in range(MOST_REDRAWS):
            missing = len(numbers) - len(drawn.lengths)
            if missing == 0:
                return drawn.in_order_of_windows()
            if self.schema.layout.having("person", "sample"):
                count = min(2 * missing * tried // (len(drawn.lengths) + 1) + 1, most)
                again = rng.integers(plan.samples, size=count)
            else:  # one long graph has one sample in each window, so it is that window again
                again = np.array(numbers)[
                    ~np.isin(plan.orders(np.array(numbers)).window, drawn.window)
                ]
                again = again if len(again) else rng.choice(numbers, missing)
            more = self._draw_others(plan, again, rng)
            drawn = drawn.followed_by(more.keep_samples(np.arange(len(more.lengths)) < missing))
            tried += len(again)
        raise InputError(
            "Too few of the model's edges meet these conditions and dates to fill that many "
            "samples. Leave out samples, and set the size with scale.",
            "samples",
        )

    def _draw_others(self, plan: Plan, numbers: Ints, seeds: np.random.Generator) -> Samples:
        """Like the numbered samples, but of other people, and in no order."""
        if self.trips is None:
            return self._draw(plan, numbers, seeds, plan.seed)
        drawn = self._draw(plan, np.unique(numbers), seeds, int(seeds.integers(2**63)))
        return drawn.take(seeds.permutation(len(drawn.lengths)))

    def _draw(self, plan: Plan, numbers: Ints, seeds: np.random.Generator, seed: int) -> Samples:
        schema = self.schema
        if len(numbers) == 0:
            return schema.no_samples()
        samples = self._from_engine(plan, numbers, seeds, seed)
        if not schema.layout.directed:
            samples = samples.undirected()
        if schema.sides:
            samples = on_their_sides(samples, schema.sides, seeds)
        kept = plan.wanted(samples)
        if not schema.loops:
            kept &= (samples.source != samples.target) | schema.may_loop(samples.source)
        if not schema.duplicates:
            kept &= ~samples.duplicates()
        return samples if kept.all() else samples.keep_edges(kept)

    def _from_engine(
        self, plan: Plan, numbers: Ints, seeds: np.random.Generator, seed: int
    ) -> Samples:
        trips, network = self.trips, self.network
        if trips is None:
            assert network is not None
            return network.generate(plan.orders(numbers), int(seeds.integers(2**63)))
        trips = version_of(trips, self.spreads, plan.seed) if plan.options.plausible else trips
        slots = plan.slots(numbers, seed)
        if network is None and trips.roster:
            return trips.of_people(slots, plan.conditions)
        if network is None:
            return trips.anonymous(slots, plan.orders(numbers))
        days, lengths = trips.openings(slots, plan.conditions)
        orders = orders_for(days, lengths, plan.orders(numbers))
        samples = network.generate(orders, int(seeds.integers(2**63)))
        return with_owners(self.schema, samples, orders, days)

    @cached_property
    def _points(self) -> PointSampler | None:
        return PointSampler(self.schema, self.schema.places) if self.schema.places else None

    @cached_property
    def _fingerprint(self) -> str:
        return hashlib.sha256(replace(self, history=NO_HISTORY).to_bytes()).hexdigest()
