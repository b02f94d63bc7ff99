"""Test a network on later edges: how it ranks their targets, and whether its chances are true."""

from itertools import pairwise

import numpy as np

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.forecasting.events.history.events import Triples
from tggan.model.forecasting.events.history.features import History
from tggan.model.forecasting.events.network import Network
from tggan.model.forecasting.events.report import CalibrationBin, RankAccuracy
from tggan.model.forecasting.events.sampling import Sampler

RIVALS = 100
BOUNDS = (0.0, 0.001, 0.01, 0.03, 0.1, 0.3, 0.6, 1.0)


def ranking(
    network: Network, history: History, sampler: Sampler, rows: Ints
) -> dict[str, RankAccuracy]:
    """Each edge's target against nodes drawn evenly from those seen before it."""
    events, links, received = history.events, history.links, history.received
    real, now = events.triples(rows), events.tick[rows]
    targets = np.vstack([real.target, sampler.seen_nodes(now, RIVALS)])
    triples = Triples(real.source[None], targets, real.time[None])
    link, taken = links.before(history.pair(triples), now), received.before(targets, now)
    scores = {
        "forecaster": network.chances(history, triples),
        "edge_bank": link > 0,
        "latest_partner": np.where(link > 0, links.tick[link], -1),
        "busiest_target": np.where(taken > 0, taken - received.first[taken], -1),
    }
    is_false = ~history.occurs(triples)
    return {name: _accuracy(each, is_false, link[0] > 0) for name, each in scores.items()}


def calibration(
    network: Network, history: History, sampler: Sampler, rows: Ints
) -> list[CalibrationBin]:
    """Over all targets of these edges' sources. A drawn one stands for others like it."""
    candidates = sampler.candidates(rows)
    chances = network.chances(history, candidates.triples)
    stands_for = candidates.weights / candidates.rates
    stands_for[0] = 1
    bins = []
    for low, high in pairwise(BOUNDS):
        weights = stands_for * ((chances > low) & (chances <= high))
        if total := weights.sum():
            score, observed = (weights * chances).sum() / total, weights[0].sum() / total
            bins.append(CalibrationBin(low, high, float(score), float(observed)))
    return bins


def _accuracy(scores: np.ndarray, is_false: Mask, is_repeat: Mask) -> RankAccuracy:
    """A tie counts as half, as in the Temporal Graph Benchmark."""
    above, level = ((each & is_false).sum(0) for each in (scores > scores[0], scores == scores[0]))
    reciprocal = 1 / (1 + above + level / 2)
    by_kind = (_mean(reciprocal[kind]) for kind in (is_repeat, ~is_repeat))
    return RankAccuracy(float(reciprocal.mean()), *by_kind)


def _mean(values: Floats) -> float | None:
    return float(values.mean()) if len(values) else None
