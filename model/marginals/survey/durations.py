"""Count how long trips take: overall, between each pair of nodes, and in the tail."""

import numpy as np

from tggan.model.core.arrays import Floats, Ints
from tggan.model.marginals.estimation import geography, travel_times
from tggan.model.marginals.sampling.flows import Flows
from tggan.model.marginals.survey.counter import Survey

DURATION_CLASSES = 8
# Rare long trips would drown in the noise that common ones need, so they are counted apart. Each
# table starts at a quantile of the one before it, and is cut at multiples of that.
TAILS = {"tail": (0.8, [1, 1.3, 1.7]), "far_tail": (0.96, [1, 1.3, 1.7, 4])}


def count_durations(survey: Survey, flows: Flows, distances: Floats) -> None:
    share, lows = survey.shares["durations"], survey.binning.coarse_duration_cuts
    by_loop = survey.count("loop duration", 0.35 * share).cleaned((1,))
    counts, even = by_loop.sum(0), np.arange(1, DURATION_CLASSES) / DURATION_CLASSES
    survey.settle(duration_classes=_on_cuts(survey, _quantiles(counts, lows, even)))
    median = float(_quantiles(by_loop[0] if by_loop[0].any() else counts, lows, np.array(0.5)))
    survey.binning = travel_times.first_guess(
        survey.binning, flows, distances, max(median - 0.5, 0)
    )
    _refine_travel_times(survey, flows)
    for table, (level, multiples) in TAILS.items():
        cuts = _on_cuts(survey, _quantiles(counts, lows, np.array(level)) * np.array(multiples))
        survey.settle(**{table: cuts})
        below = np.interp(cuts, _edges(lows), np.r_[0, np.cumsum(counts)])
        expected = np.diff(below, append=counts.sum())
        counts, lows = survey.count(table, 0.22 * share, expected).cleaned(), cuts
    if not survey.counter.noise:
        dense = survey.cells(share) > survey.binning.zones**2 / 2
        survey.count("pair lateness" if dense else "source lateness", share)
    finer = ["reach slowness", "rest_day slowness", "loop fine_duration"]
    survey.count_affordable(["slowness", *finer], 0.21 * share)


def _edges(lows: Ints) -> Floats:
    return np.asarray(np.r_[lows, 1.26 * lows[-1] + 1])


def _quantiles(counts: Floats, lows: Ints, levels: Floats) -> Floats:
    shares = np.r_[0, np.cumsum(counts + 1e-12)] / (counts + 1e-12).sum()
    return np.asarray(np.interp(levels, shares, _edges(lows)))


def _on_cuts(survey: Survey, durations: Floats) -> Ints:
    """0, and the nearest of the finest cuts to each."""
    cuts = survey.binning.duration_cuts[:-1]
    return np.unique(np.r_[0, cuts[np.abs(cuts - durations[:, None]).argmin(1)]])


def _refine_travel_times(survey: Survey, flows: Flows) -> None:
    """Each round is a table, its share, the limit on a delay, and the error that is left."""
    mapped = geography.known_places(survey.binning.schema.nodes) is not None
    rounds = [("distance", 0.05, 1.0, 0.5), ("distance", 0.1, 0.4, 0.15)]
    if not survey.counter.noise:
        rounds += [("pair", 1, limit, 0.3) for limit in (1.0, 0.5)]
        rounds += [("route", 1, 0.2, 0.1)] * 2
        rounds += [("listed", 1, limit, 0.3) for limit in (1.0, 0.4)] * bool(len(flows.listed))
    elif mapped:
        rounds += [("source", 0.25, 0.35, 0.06), ("pair", 0.6, 0.35, 0.12)]
    else:
        rounds += [("heading", 0.35, 0.6, 0.25), ("pair", 0.5, 0.5, 0.25)]
    for table, part, limit, spread in rounds:
        if table == "source" and survey.binning.zones < survey.binning.nodes:
            table = "heading"
        share = part * survey.shares["travel times"]
        delays = survey.counter.delays(survey.binning, table, share, limit)
        survey.binning = travel_times.corrected(survey.binning, flows, table, delays, limit, spread)
