"""The adversarial engine, as the rest of the product sees it."""

from dataclasses import asdict
from typing import Any, Self

import torch

from tggan.model.core.samples import Orders, Samples
from tggan.model.core.schema import Schema
from tggan.model.engines.adversarial.assembly import assemble
from tggan.model.engines.adversarial.bins import Cuts
from tggan.model.engines.adversarial.clock import Clock
from tggan.model.engines.adversarial.generator import Generator, Shape
from tggan.model.engines.adversarial.settings import Settings, choose_settings
from tggan.model.engines.adversarial.training import Training
from tggan.model.engines.protocol import Weights
from tggan.model.engines.run import Run
from tggan.model.options.adversarial import AdversarialOptions


class AdversarialEngine:
    def __init__(self, generator: Generator) -> None:
        self.generator = generator.eval().requires_grad_(False)

    @classmethod
    def train(cls, schema: Schema, samples: Samples, options: AdversarialOptions, run: Run) -> Self:
        seen = samples.keep_samples(~samples.held_out)
        settings = choose_settings(options, len(schema.nodes.names), seen)
        cuts = Cuts.of(seen, _clock(schema, settings))
        shape = _shape(schema, settings, cuts, int(samples.lengths.max()))
        return cls(Training(samples, shape, settings, run).finish())

    @classmethod
    def restore(cls, schema: Schema, weights: Weights, device: torch.device) -> Self:
        design = weights.design
        settings, cuts = Settings(**design["settings"]), Cuts(**design["cuts"])
        generator = Generator(_shape(schema, settings, cuts, design["longest"]), settings)
        generator.load_state_dict(weights.tensors)
        return cls(generator.to(device))

    def weights(self) -> Weights:
        shape = self.generator.shape
        design: dict[str, Any] = {
            "settings": asdict(self.generator.settings),
            "cuts": asdict(shape.cuts),
            "longest": shape.longest,
        }
        return Weights(design, self.generator.state_dict())

    def generate(self, orders: Orders, rng: torch.Generator) -> Samples:
        return assemble(self.generator, orders, rng)


def _shape(schema: Schema, settings: Settings, cuts: Cuts, longest: int) -> Shape:
    nodes, clock = len(schema.nodes.names), _clock(schema, settings)
    return Shape(nodes, schema.loops, schema.context_sizes, clock, cuts, longest)


def _clock(schema: Schema, settings: Settings) -> Clock:
    timeline = schema.timeline
    return Clock(timeline.ticks, timeline.cycle, schema.min_gap, settings.fine_time)
