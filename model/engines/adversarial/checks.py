"""How far a generator is from held-out samples: the figures that stop training."""

import numpy as np
import torch

from tggan.model.core.arrays import Floats, places_in_runs
from tggan.model.core.samples import Orders, Samples
from tggan.model.engines.adversarial.assembly import assemble
from tggan.model.engines.adversarial.chance import Chance
from tggan.model.engines.adversarial.generator import Generator, Shape
from tggan.model.engines.adversarial.imitation import imitation_loss
from tggan.model.engines.adversarial.settings import Settings
from tggan.model.engines.adversarial.walks import WalkSampler
from tggan.model.measures.continuous import CONTINUOUS_MEASURES, Contacts
from tggan.model.measures.mmd import mmd

MOST_SAMPLES, MOST_EDGES, FIRST_EDGES = 500, 10_000, 500  # the last is for each sample
BATCHES = 12  # of walks


class Checks:
    """Every check uses the same random numbers, so two figures differ by the weights alone."""

    def __init__(
        self, samples: Samples, shape: Shape, settings: Settings, device: torch.device
    ) -> None:
        self.shape, self.settings, self.device = shape, settings, device
        rng = np.random.default_rng(0)
        sampler = WalkSampler(samples, shape.clock.ticks, settings, device)
        self.walks = [sampler.draw(settings.batch_size, rng) for _ in range(BATCHES)]

        mean_edges = np.minimum(samples.lengths, FIRST_EDGES).mean()
        count = min(MOST_SAMPLES, int(MOST_EDGES / mean_edges))
        real = samples.keep_samples(rng.permutation(len(samples.lengths)) < count)
        self.real = self._measure(real.keep_edges(places_in_runs(real.lengths) < FIRST_EDGES))
        rows = np.tile(np.arange(len(real.lengths)), count // len(real.lengths))
        self.orders = Orders(real.window[rows], real.context[rows], real.lengths[rows])

    @torch.inference_mode()
    def loss(self, generator: Generator) -> float:
        chance = Chance(self._rng())
        return (
            float(sum(imitation_loss(generator, walks, chance) for walks in self.walks)) / BATCHES
        )

    def mmd(self, generator: Generator) -> float:
        """0 where there are too few samples to compare."""
        made = self._measure(assemble(generator, self.orders, self._rng(), FIRST_EDGES))
        return float(np.mean([mmd(*pair) or 0 for pair in zip(self.real, made, strict=True)]))

    def _rng(self) -> torch.Generator:
        return torch.Generator(self.device).manual_seed(0)

    def _measure(self, samples: Samples) -> list[Floats]:
        chosen, nodes = self.settings.stop_measure, self.shape.nodes
        if chosen == "node_degree":
            return [node_degree(samples, nodes)]
        contacts = Contacts(samples, nodes, self.shape.clock.ticks)
        if chosen == "all":
            return [node_degree(samples, nodes), *map(contacts.measure, CONTINUOUS_MEASURES)]
        return [contacts.measure(chosen)]


def node_degree(samples: Samples, nodes: int) -> Floats:
    """(samples, nodes) each node's edges, as in appendix A.3. It tells nodes apart."""
    cells = samples.sample * nodes + np.stack([samples.source, samples.target])
    degrees = np.bincount(cells.ravel(), minlength=len(samples.lengths) * nodes)
    return degrees.reshape(-1, nodes).astype(float)
