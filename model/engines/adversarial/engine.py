"""The adversarial engine's implementation of the `Engine` protocol."""

from dataclasses import asdict
from typing import Any, Self

from tggan.model.core.samples import Orders, Samples
from tggan.model.core.schema import Schema
from tggan.model.engines import devices
from tggan.model.engines.adversarial.assembly import assemble
from tggan.model.engines.adversarial.networks.generator import DataShape, Generator
from tggan.model.engines.adversarial.settings import AdversarialSettings, choose_settings
from tggan.model.engines.adversarial.time.bins import BinLimits
from tggan.model.engines.adversarial.time.encoding import TimeScale
from tggan.model.engines.adversarial.training_loop import TrainingLoop
from tggan.model.engines.protocol import Chance, Weights
from tggan.model.engines.run import Run
from tggan.model.options.adversarial import AdversarialOptions


class AdversarialEngine:
    def __init__(self, generator: Generator) -> None:
        self.generator = generator.eval().requires_grad_(False)

    @classmethod
    def train(cls, schema: Schema, samples: Samples, options: AdversarialOptions, run: Run) -> Self:
        seen = samples.keep_samples(~samples.held_out)
        settings = choose_settings(options, len(schema.nodes.names), seen)
        cuts = BinLimits.of(seen, _clock(schema, settings))
        shape = _shape(schema, settings, cuts, int(samples.lengths.max()))
        return cls(TrainingLoop(samples, shape, settings, run).finish())

    @classmethod
    def restore(cls, schema: Schema, weights: Weights) -> Self:
        design = weights.design
        settings, cuts = AdversarialSettings(**design["settings"]), BinLimits(**design["cuts"])
        generator = Generator(_shape(schema, settings, cuts, design["longest"]), settings)
        generator.load_state_dict(weights.tensors())
        return cls(generator.to(devices.best_device()))

    def weights(self) -> Weights:
        shape = self.generator.shape
        design: dict[str, Any] = {
            "settings": asdict(self.generator.settings),
            "cuts": asdict(shape.cuts),
            "longest": shape.longest,
        }
        return Weights.of(design, self.generator.state_dict())

    def generate(self, orders: Orders, chance: Chance) -> Samples:
        return assemble(self.generator, orders, chance.generator)


def _shape(
    schema: Schema, settings: AdversarialSettings, cuts: BinLimits, longest: int
) -> DataShape:
    nodes, clock = len(schema.nodes.names), _clock(schema, settings)
    loops = schema.loops or schema.other_loops
    return DataShape(nodes, loops, schema.context_sizes, clock, cuts, longest)


def _clock(schema: Schema, settings: AdversarialSettings) -> TimeScale:
    timeline = schema.timeline
    return TimeScale(timeline.ticks, timeline.cycle, schema.min_gap, settings.fine_time)
