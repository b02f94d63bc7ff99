"""Size the errors of a model without privacy, against the rows that it learned."""

import numpy as np

from tggan.model.core.progress import Watcher
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema
from tggan.model.counts.tally import Tally, coded
from tggan.model.synthesizer import Synthesizer
from tggan.model.uncertainty.drawing import Drawer, pooled
from tggan.model.uncertainty.levels import fit_levels, with_the_unseen


def size_exactly(
    model: Synthesizer,
    real: tuple[Schema, Samples] | None,
    watcher: Watcher | None = None,
    share: float = 1.0,
) -> Tally:
    """For a model of real rows, of which `real` is this `share`. Without any, a draw stands in."""
    drawer = Drawer(model, watcher or Watcher())
    edges = coded(model.schema, pooled([drawer.draw(model) for _ in range(drawer.averaged)]))
    weight = np.full(len(edges), 1 / drawer.scale / drawer.averaged)
    if real is None:
        truth = coded(model.schema, drawer.draw(model))
        levels = with_the_unseen(fit_levels(edges, [weight], [truth], drawer.scale))
    else:
        levels = fit_levels(edges, [weight], [coded(*real)], share)
    return Tally.of(edges, weight, levels)
