"""A trained model: its schema, engine and attribute model. Train, save, load and generate."""

import hashlib
import importlib
import json
import secrets
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
import safetensors.torch
import torch

from tggan.model.core.arrays import Ints
from tggan.model.core.blocks import with_block_names
from tggan.model.core.progress import History, Watcher
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema
from tggan.model.core.stored import from_json, to_json
from tggan.model.engines.attributes import AttributeModel
from tggan.model.engines.layers import keep_freed_memory
from tggan.model.engines.protocol import Engine, Weights, named
from tggan.model.engines.run import Run, best_device
from tggan.model.engines.split import calibration_samples
from tggan.model.engines.ties.choice import choose_engine
from tggan.model.errors import InputError
from tggan.model.generation.plan import Plan
from tggan.model.generation.rows import to_rows
from tggan.model.options.training import ENGINE_OPTIONS, EngineName, EngineOptions, TrainingOptions

FORMAT = 1
ATTRIBUTES_SHARE = 0.15  # of a training's time
# Fifteen digits, which spreadsheets and JavaScript keep exact.
FIRST_PERSON, PERSON_RANGE = 10**14, 8 * 10**14
MOST_REDRAWS, REDRAW_EDGES = 200, 100_000


def use_one_thread() -> None:
    """For worker processes. These networks are too small to gain from more threads."""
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
    engine: Engine
    attributes: AttributeModel | None
    device: torch.device

    @classmethod
    def train(
        cls,
        schema: Schema,
        samples: Samples,
        training: TrainingOptions,
        options: EngineOptions | None = None,
        watcher: Watcher | None = None,
    ) -> Self:
        name, schema = choose_engine(training, options, schema, samples)
        options = options or ENGINE_OPTIONS[name]()
        seed = secrets.randbits(32) if training.seed is None else training.seed
        run = Run(best_device(), seed, training.max_seconds, watcher or Watcher())
        torch.manual_seed(seed)
        attributes = None
        if _has_attributes(schema):
            run.begin_stage(0, ATTRIBUTES_SHARE)
            attributes = AttributeModel.train(schema, samples, options.max_steps, run)
            run.begin_stage(ATTRIBUTES_SHARE, 1)
        engine = _engine_class(name).train(schema, samples, options, run)
        if (
            attributes
            and schema.durations
            and len((orders := calibration_samples(samples)).lengths)
        ):
            rng = torch.Generator(run.device).manual_seed(seed)
            attributes.rake(engine.generate(orders, rng), rng)
        return cls(schema, run.history(), name, engine, attributes, run.device)

    def to_bytes(self) -> bytes:
        """One safetensors file. Its description is JSON in a tensor, which has no size limit."""
        weights = self.engine.weights()
        header = to_json(_Header(self.schema, self.history, self.engine_name, weights.design))
        # "marks" is the stored prefix of the attribute model's tensors.
        tensors = named(
            engine=weights.tensors,
            marks=self.attributes.weights().tensors if self.attributes else {},
        )
        tensors = {
            name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()
        }
        tensors["header"] = torch.frombuffer(bytearray(header), dtype=torch.uint8)
        tensors["format"] = torch.tensor(FORMAT)
        return safetensors.torch.save(tensors)

    @classmethod
    def from_bytes(cls, data: bytes, device: torch.device | None = None) -> Self:
        keep_freed_memory()
        device, stored = device or best_device(), Weights({}, safetensors.torch.load(data))
        if (found := int(stored.tensors["format"])) > FORMAT:
            raise InputError(f"This model has format {found}, which needs a newer tggan. Upgrade.")
        header = from_json(_Header, stored.tensors["header"].numpy().tobytes())
        schema, weights = header.schema, Weights(header.design, stored.part("engine", device))
        engine = _engine_class(header.engine).restore(schema, weights, device)
        attributes = None
        if _has_attributes(schema):
            attributes = AttributeModel.restore(
                schema, Weights({}, stored.part("marks", device)), device
            )
        return cls(schema, header.history, header.engine, engine, attributes, device)

    def rows(self, plan: Plan, chunk: int, label: str = "") -> pl.DataFrame:
        """One chunk in the form of `Dataset.rows`. `label` tells apart models that are alike."""
        request = json.dumps([self._fingerprint, label, to_json(plan.options).decode()])
        digest = int.from_bytes(hashlib.sha256(request.encode()).digest())
        first = plan.chunk(chunk).start
        first_person = FIRST_PERSON + digest % PERSON_RANGE + first
        rng = np.random.default_rng([plan.seed, chunk, 1])
        samples, names = self.samples(plan, chunk), self.schema.nodes.names
        rows = to_rows(self.schema, samples.in_one_block(len(names)), rng, first, first_person)
        return with_block_names(rows, names, samples) if plan.options.node_count else rows

    def samples(self, plan: Plan, chunk: int) -> Samples:
        numbers, rng = plan.chunk(chunk), np.random.default_rng([plan.seed, chunk])
        drawn = self._draw(plan, np.arange(numbers.start, numbers.stop), rng)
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
            more = self._draw(plan, again, rng)
            drawn = drawn.followed_by(more.keep_samples(np.arange(len(more.lengths)) < missing))
            tried += len(again)
        raise InputError(
            "Too few of the model's edges meet these conditions and dates to fill that many "
            "samples. Leave out samples, and set the size with scale.",
            "samples",
        )

    def _draw(self, plan: Plan, numbers: Ints, seeds: np.random.Generator) -> Samples:
        schema, orders = self.schema, plan.orders(numbers)
        if len(numbers) == 0:
            return schema.no_samples()
        rng = torch.Generator(self.device).manual_seed(int(seeds.integers(2**63)))
        samples = self.engine.generate(orders, rng)
        if not schema.layout.directed:
            ends = samples.source, samples.target
            samples = replace(samples, source=np.minimum(*ends), target=np.maximum(*ends))
        if self.attributes is not None:
            samples = self.attributes.add_to(samples, rng)
        kept = plan.wanted(samples)
        if not schema.loops:
            kept &= samples.source != samples.target
        if not schema.duplicates:
            kept &= ~samples.duplicates()
        return samples if kept.all() else samples.keep_edges(kept)

    @cached_property
    def _fingerprint(self) -> str:
        digest = hashlib.sha256()
        for _, tensor in sorted(self.engine.weights().tensors.items()):
            digest.update(tensor.detach().cpu().numpy().tobytes())
        return digest.hexdigest()


def _has_attributes(schema: Schema) -> bool:
    return schema.durations is not None or bool(schema.edge_attributes)


def _engine_class(name: EngineName) -> type[Engine]:
    module = importlib.import_module(f"tggan.model.engines.{name}")
    engine: type[Engine] = getattr(module, f"{name.title()}Engine")
    return engine
