"""Size the errors of a private model, from the model and its noisy tables alone."""

from dataclasses import replace

import numpy as np

from tggan.model.core.progress import Watcher
from tggan.model.core.variance import Variance
from tggan.model.counts.tally import NODE_AXES, Tally, coded, level_name
from tggan.model.marginals.estimation.dates import is_faint
from tggan.model.marginals.estimation.nodes import CLUSTERING
from tggan.model.marginals.exact import trips_of
from tggan.model.marginals.survey.counter import Marginals
from tggan.model.privacy.measurement import MOST_LEFT_OUT
from tggan.model.privacy.tables import Tables
from tggan.model.synthesizer import Synthesizer
from tggan.model.uncertainty import spreads
from tggan.model.uncertainty.drawing import Drawer, pooled, with_exact_volumes
from tggan.model.uncertainty.levels import fit_levels, with_the_unseen
from tggan.model.uncertainty.replaying import Replay, aligned
from tggan.model.uncertainty.versions import with_versions
from tggan.model.uncertainty.weighting import weights

REPLAYS = 2
HEAVY_USERS = 0.15  # added to a node's variances, since bounds cut those who keep to a few nodes


def size_privately(model: Synthesizer, tables: Tables, watcher: Watcher | None = None) -> Tally:
    """Take plausible versions for the truth, measure them again, and see how far counts are off."""
    schema, drawer = model.schema, Drawer(model, watcher or Watcher())
    marginals, model = aligned(tables.marginals, schema), with_exact_volumes(model)
    draws = [drawer.draw(model, plausible=True) for _ in range(drawer.averaged)]
    replay = Replay(replace(tables, marginals=marginals), schema, drawer.scale)
    together = pooled(draws)
    edges, trips = coded(schema, together), trips_of(schema, together)

    # The edges of dropped nodes are real too, and the count of them is rough.
    left_out = tables.findings.left_out or 0
    restored = min(left_out, MOST_LEFT_OUT)  # more would distort the nodes that remain
    volume = replay.total_spread(draws[0]) ** 2 + (left_out - restored / 2) ** 2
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
    # flatter the tables of nodes and pairs. That holds most for people, who have habits.
    people = tables.findings.request.unit == "person"
    for axis in NODE_AXES:
        levels[axis] = (levels[axis] + flows.nodes).scaled(0.5 + HEAVY_USERS * people)
    own_pairs = flows.pairs.scaled(0.25) + Variance(linear=CLUSTERING)
    levels[level_name(set(NODE_AXES))] += flows.pairs.scaled(0.25) + own_pairs.scaled(people)
    if "date" in levels:
        levels = _with_dates(levels, marginals)
    habits = CLUSTERING * (people and not schema.people_last)
    levels = {
        name: each + Variance(0, habits * ("date" not in name.split()), volume)
        for name, each in levels.items()
    }
    total = marginals.volume.sum() / (1 - restored)
    return Tally.of(edges, weights(marginals, trips, total), levels)


def _with_dates(levels: dict[str, Variance], marginals: Marginals) -> dict[str, Variance]:
    seen = marginals.tables["date"]
    if not is_faint(seen):
        # A short period gives the replays few numbers, and little of the bias of a kind of day.
        return levels | {"date": (levels["date"] + spreads.date_variance(marginals)).scaled(0.5)}
    # The period itself is a guess, so a date is known no better than its noisy count.
    unknown = Variance(quadratic=max(seen.sigma / marginals.volume.mean(), 1) ** 2)
    return {n: each + unknown if "date" in n.split() else each for n, each in levels.items()}
