"""A trained engine together with the model of its edges' durations and attributes."""

import importlib
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from tggan.model.core.samples import Orders, Samples
from tggan.model.core.schema import Schema
from tggan.model.engines.protocol import Chance, Engine, Weights, named
from tggan.model.engines.run import Run
from tggan.model.engines.split import calibration_samples

if TYPE_CHECKING:
    from tggan.model.engines.attributes import AttributeModel

ATTRIBUTES_SHARE = 0.15  # of a training's time


@dataclass(frozen=True)
class Network:
    schema: Schema
    engine: Engine
    attributes: "AttributeModel | None"

    @classmethod
    def train(
        cls, name: str, schema: Schema, samples: Samples, options: Any, run: Run, done: float
    ) -> Self:
        """`done` is the share of the run that came before."""
        if name != "ties" or _has_attributes(schema):
            run.start_torch()
        attributes = None
        if _has_attributes(schema):
            run.begin_stage(done, done := done + ATTRIBUTES_SHARE)
            attributes = _attribute_class().train(schema, samples, options.max_steps, run)
        run.begin_stage(done, 1)
        engine = _engine_class(name).train(schema, samples, options, run)
        if (
            attributes
            and schema.durations
            and len((orders := calibration_samples(samples)).lengths)
        ):
            chance = Chance(run.seed)
            attributes.rake(engine.generate(orders, chance), chance.generator)
        return cls(schema, engine, attributes)

    @classmethod
    def restore(cls, name: str, schema: Schema, weights: Weights) -> Self:
        attributes = None
        if _has_attributes(schema):
            attributes = _attribute_class().restore(schema, weights.part("marks"))
        return cls(schema, _engine_class(name).restore(schema, weights.part("engine")), attributes)

    def weights(self) -> Weights:
        own = self.engine.weights()
        # "marks" is the stored prefix of the attribute model's arrays.
        marks = self.attributes.weights().arrays if self.attributes else {}
        return Weights(own.design, named(engine=own.arrays, marks=marks))

    def generate(self, orders: Orders, seed: int) -> Samples:
        chance = Chance(seed)
        samples = self.engine.generate(orders, chance)
        if not self.schema.layout.directed:
            samples = samples.undirected()
        return self.attributes.add_to(samples, chance.generator) if self.attributes else samples


def _has_attributes(schema: Schema) -> bool:
    return schema.durations is not None or bool(schema.edge_attributes)


# Both are imported late, since ties without attributes need no torch.
def _attribute_class() -> type["AttributeModel"]:
    from tggan.model.engines.attributes import AttributeModel

    return AttributeModel


def _engine_class(name: str) -> type[Engine]:
    module = importlib.import_module(f"tggan.model.engines.{name}")
    engine: type[Engine] = getattr(module, f"{name.title()}Engine")
    return engine
