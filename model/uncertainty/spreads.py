"""How far each parameter of a private model may be from the truth, given its table's noise.

Each is a posterior standard deviation of a logarithm, under the prior that its estimator uses.
"""

from dataclasses import dataclass

import numpy as np

from tggan.model.core.arrays import Arrays, Floats, Ints, with_prefix
from tggan.model.core.variance import Variance
from tggan.model.marginals.binning import TAILS
from tggan.model.marginals.estimation import dates, nodes
from tggan.model.marginals.estimation.flows import (
    DIRECTION_TRUST,
    PAIR_TRUST,
    both_ways_table,
    estimate_flows,
)
from tggan.model.marginals.fitting.raking import LEADING, USUAL_SPREAD, choice_of
from tggan.model.marginals.model import TripModel
from tggan.model.marginals.noisy import BOUNDING
from tggan.model.marginals.sampling.flows import Flows
from tggan.model.marginals.survey.counter import Marginals
from tggan.model.marginals.trips import Trips

UNGUIDED = 1.0  # the prior's spread, for a table that no other one says anything about
PAIR_SPREAD = (1 / PAIR_TRUST + 1 / DIRECTION_TRUST) ** 0.5
WITH_TAILS = (*TAILS, "loop duration")


@dataclass(frozen=True)
class FlowVariances:
    nodes: Variance
    pairs: Variance


def window_spreads(marginals: Marginals, windows: Ints) -> Floats:
    volume = np.interp(windows, marginals.binning.windows, marginals.volume)
    seen = marginals.tables["date"]
    return _posterior(volume, seen.sigma, UNGUIDED if dates.is_faint(seen) else dates.TRUST**-0.5)


def date_variance(marginals: Marginals) -> Variance:
    volume = marginals.volume
    return Variance.fitted(volume, volume * window_spreads(marginals, marginals.binning.windows))


def flow_variances(marginals: Marginals, flows: Flows | None) -> FlowVariances:
    binning = marginals.binning
    flows = flows or estimate_flows(binning, marginals.tables, marginals.users, 0.3)[0]
    spreads, zones = _flow_spreads(marginals, flows), flows.zones.ravel()
    pairs = Variance.fitted(zones, zones * spreads["pairs"].ravel())
    return FlowVariances(
        Variance.fitted(flows.departures, flows.departures * spreads["nodes"]),
        pairs if binning.zones == binning.nodes else Variance(quadratic=PAIR_SPREAD**2),
    )


def model_spreads(marginals: Marginals, model: TripModel, trips: Trips) -> Arrays:
    """`trips` are drawn from the model."""
    tables, scale = marginals.tables, marginals.volume.sum() / max(len(trips.tick), 1)
    measured = [
        name
        for name, factor in model.factors.tables.items()
        if name in tables and tables[name].values.shape == factor.shape and name != "route"
    ]
    # Tables that bear on one choice each tell about the same error, and so share it.
    choices, factors = [choice_of(name) for name in measured if name not in WITH_TAILS], {}
    for name in measured:
        unguided = name in (*LEADING, *TAILS) or name.startswith("value:")
        counts = marginals.binning.count(name, trips) * scale
        spread = _posterior(counts, tables[name].sigma, UNGUIDED if unguided else USUAL_SPREAD)
        factors[name] = (
            spread / (1 if name in WITH_TAILS else choices.count(choice_of(name))) ** 0.5
        )
    spreads = with_prefix("factors", factors) | _flow_spreads(marginals, model.flows)
    return {name: each.astype(np.float32) for name, each in spreads.items()}


def _flow_spreads(marginals: Marginals, flows: Flows) -> Arrays:
    tables = marginals.tables
    ends = [tables[n] for n in ("source", "target", "part source", "part target") if n in tables]
    sizes, pairs = (
        (flows.departures + flows.arrivals) / 2,
        both_ways_table(marginals.binning, tables),
    )
    listed = tables["listed"].sigma if "listed" in tables else 0
    return {
        "nodes": _posterior(sizes, nodes.total(ends).sigma, USUAL_SPREAD),
        "pairs": _posterior(
            flows.zones + flows.zones.T, pairs.sigma if pairs else np.inf, PAIR_SPREAD
        ),
        "listed": _posterior(flows.listed, listed, UNGUIDED),
    }


def _posterior(counts: Floats, sigma: float, prior: float) -> Floats:
    if not sigma:
        return np.zeros(counts.shape)
    return np.asarray((prior**-2 + (counts / (BOUNDING * sigma)) ** 2) ** -0.5)
