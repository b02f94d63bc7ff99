"""Plausible versions of a fitted model: its parameters, drawn anew within their errors."""

from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Arrays, Floats, part_of, sum_by
from tggan.model.marginals.generator import TripGenerator
from tggan.model.marginals.sampling.flows import Flows


def version_of(trips: TripGenerator, spreads: Arrays, seed: int) -> TripGenerator:
    """`spreads` are standard deviations of logarithms. Its people are others in any case."""
    rng, model, roster = np.random.default_rng([seed, 2]), trips.model, trips.roster
    if roster:
        roster = replace(roster, character=rng.integers(2**63, size=len(roster)))
    if not spreads:
        return replace(trips, roster=roster)
    tables = model.factors.tables | {
        name: (model.factors.tables[name] * _lognormal(spread, rng)).astype(np.float32)
        for name, spread in sorted(part_of("factors", spreads).items())
    }
    zone, flows = model.factors.binning.zone, model.flows
    node = _lognormal(spreads["nodes"], rng)
    sizes = flows.departures + flows.arrivals + 1e-9
    by_zone = sum_by(zone, sizes * node) / sum_by(zone, sizes)
    # Pairs are measured both ways together, so both ways err together.
    pair = np.triu(_lognormal(spreads["pairs"], rng))
    flows = Flows(
        flows.zones * (pair + np.triu(pair, 1).T) * np.outer(by_zone, by_zone),
        flows.departures * node,
        flows.arrivals * node,
        flows.listed * _lognormal(spreads["listed"], rng),
    )
    model = replace(model, factors=replace(model.factors, tables=tables), flows=flows)
    return replace(trips, model=model, roster=roster)


def _lognormal(spread: Floats, rng: np.random.Generator) -> Floats:
    """With a mean of 1."""
    return np.exp(spread * rng.standard_normal(spread.shape) - spread**2 / 2)
