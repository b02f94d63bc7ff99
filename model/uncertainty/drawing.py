"""Draw whole synthetic populations, of a size that is quick to work on."""

from dataclasses import replace
from functools import reduce

import numpy as np

from tggan.model.core.progress import Progress, Watcher
from tggan.model.core.samples import Samples
from tggan.model.core.schema import VolumeSpreads
from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.synthesizer import Synthesizer

MOST_EDGES = 500_000  # in one draw
ENOUGH_EDGES, FEWEST_DRAWS, MOST_DRAWS = 300_000, 2, 4  # over which counts are averaged
STAGE = Progress(0.99, "sizing errors")


class Drawer:
    """Each draw has a new seed, and `scale` of the model's edges."""

    def __init__(self, model: Synthesizer, watcher: Watcher) -> None:
        edges = max(Plan(model.schema, GenerationOptions(0)).edges, 1)
        self.scale, self._seed, self._watcher = min(MOST_EDGES / edges, 1.0), 0, watcher
        self.averaged = int(np.clip(ENOUGH_EDGES // edges, FEWEST_DRAWS, MOST_DRAWS))

    def draw(self, model: Synthesizer, plausible: bool = False) -> Samples:
        self._seed += 1
        rng = np.random.default_rng(self._seed)
        # A smaller scale would leave out whole windows of one long graph.
        by_sample = bool(model.schema.layout.having("person", "sample"))
        options = GenerationOptions(
            self._seed, scale=self.scale if by_sample else None, plausible=plausible
        )
        plan, parts = Plan(model.schema, options), []
        for chunk in range(plan.chunks):
            self._watcher.report(STAGE)
            part = model.samples(plan, chunk)
            kept = rng.random(len(part.tick)) < (1 if by_sample else self.scale)
            parts.append(part.keep_edges(kept))
        return reduce(Samples.followed_by, parts)


def with_exact_volumes(model: Synthesizer) -> Synthesizer:
    """So that its versions differ only in their people."""
    spreads = VolumeSpreads(0.0, [0.0] * len(set(model.schema.volumes.window)))
    return replace(model, schema=replace(model.schema, spreads=spreads), spreads={})


def pooled(draws: list[Samples]) -> Samples:
    return reduce(Samples.followed_by, (replace(each, unit=None) for each in draws))
