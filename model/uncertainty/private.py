"""Size the errors of a private model, from the model and its noisy tables alone."""

from dataclasses import replace

import numpy as np

from tggan.model.core.progress import Watcher
from tggan.model.core.variance import Variance
from tggan.model.counts.tally import NODE_AXES, Tally, coded, level_name
from tggan.model.marginals.estimation.nodes import CLUSTERING
from tggan.model.marginals.exact import trips_of
from tggan.model.privacy.tables import Tables
from tggan.model.synthesizer import Synthesizer
from tggan.model.uncertainty import spreads
from tggan.model.uncertainty.drawing import Drawer, pooled, with_exact_volumes
from tggan.model.uncertainty.levels import fit_levels, with_the_unseen
from tggan.model.uncertainty.replaying import Replay, aligned
from tggan.model.uncertainty.versions import with_versions
from tggan.model.uncertainty.weighting import weights

REPLAYS = 2


def size_privately(model: Synthesizer, tables: Tables, watcher: Watcher | None = None) -> Tally:
    """Take plausible versions for the truth, measure them again, and see how far counts are off."""
    schema, drawer = model.schema, Drawer(model, watcher or Watcher())
    marginals, model = aligned(tables.marginals, schema), with_exact_volumes(model)
    draws = [drawer.draw(model, plausible=True) for _ in range(drawer.averaged)]
    replay = Replay(replace(tables, marginals=marginals), schema, drawer.scale)
    together = pooled(draws)
    edges, trips = coded(schema, together), trips_of(schema, together)

    volume = replay.volume_variance(draws[0])
    flows = spreads.flow_variances(marginals, model.trips.model.flows if model.trips else None)
    model = with_versions(model, tables, drawer, draws[0])
    rng, truths, estimates = np.random.default_rng(0), [], []
    for _ in range(REPLAYS):
        version = drawer.draw(model, plausible=True)
        truths.append(coded(schema, version))
        total = len(version.tick) / drawer.scale
        estimates.append(weights(replay.measured(version, rng), trips, total))
    levels = with_the_unseen(fit_levels(edges, estimates, truths, drawer.scale))

    # Versions lie nearer to the estimators' priors than real data does, so the replays alone would
    # flatter the tables of nodes and pairs.
    for axis in NODE_AXES:
        levels[axis] = (levels[axis] + flows.nodes).scaled(0.5)
    levels[level_name(set(NODE_AXES))] += flows.pairs.scaled(0.5)
    habits = CLUSTERING * (tables.findings.request.unit == "person" and not schema.people_last)
    levels = {
        name: each + Variance(0, habits * ("date" not in name.split()), volume)
        for name, each in levels.items()
    }
    return Tally.of(edges, weights(marginals, trips, marginals.volume.sum()), levels)
