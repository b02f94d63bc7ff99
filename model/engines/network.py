"""A trained engine together with the model of its edges' durations and attributes."""

import importlib
from dataclasses import dataclass
from typing import Any, Self

import torch

from tggan.model.core.samples import Orders, Samples
from tggan.model.core.schema import Schema
from tggan.model.engines.attributes import AttributeModel
from tggan.model.engines.protocol import Engine, Weights, named
from tggan.model.engines.run import Run
from tggan.model.engines.split import calibration_samples

ATTRIBUTES_SHARE = 0.15  # of a training's time


@dataclass(frozen=True)
class Network:
    schema: Schema
    engine: Engine
    attributes: AttributeModel | None
    device: torch.device

    @classmethod
    def train(
        cls, name: str, schema: Schema, samples: Samples, options: Any, run: Run, done: float
    ) -> Self:
        """`done` is the share of the run that came before."""
        torch.manual_seed(run.seed)
        attributes = None
        if _has_attributes(schema):
            run.begin_stage(done, done := done + ATTRIBUTES_SHARE)
            attributes = AttributeModel.train(schema, samples, options.max_steps, run)
        run.begin_stage(done, 1)
        engine = _engine_class(name).train(schema, samples, options, run)
        if (
            attributes
            and schema.durations
            and len((orders := calibration_samples(samples)).lengths)
        ):
            rng = torch.Generator(run.device).manual_seed(run.seed)
            attributes.rake(engine.generate(orders, rng), rng)
        return cls(schema, engine, attributes, run.device)

    @classmethod
    def restore(cls, name: str, schema: Schema, weights: Weights, device: torch.device) -> Self:
        own = Weights(weights.design, weights.part("engine", device))
        attributes = None
        if _has_attributes(schema):
            marks = Weights({}, weights.part("marks", device))
            attributes = AttributeModel.restore(schema, marks, device)
        return cls(schema, _engine_class(name).restore(schema, own, device), attributes, device)

    def weights(self) -> Weights:
        own = self.engine.weights()
        # "marks" is the stored prefix of the attribute model's tensors.
        marks = self.attributes.weights().tensors if self.attributes else {}
        return Weights(own.design, named(engine=own.tensors, marks=marks))

    def generate(self, orders: Orders, seed: int) -> Samples:
        rng = torch.Generator(self.device).manual_seed(seed)
        samples = self.engine.generate(orders, rng)
        if not self.schema.layout.directed:
            samples = samples.undirected()
        return self.attributes.add_to(samples, rng) if self.attributes else samples


def _has_attributes(schema: Schema) -> bool:
    return schema.durations is not None or bool(schema.edge_attributes)


def _engine_class(name: str) -> type[Engine]:
    module = importlib.import_module(f"tggan.model.engines.{name}")
    engine: type[Engine] = getattr(module, f"{name.title()}Engine")
    return engine
