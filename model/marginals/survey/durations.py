"""Count how long trips take: overall, between each pair of nodes, and in the tail."""

import numpy as np

from tggan.model.core.arrays import Floats, Ints
from tggan.model.marginals.estimation import geography, travel_times
from tggan.model.marginals.sampling.flows import Flows
from tggan.model.marginals.survey.counter import Survey

DURATION_CLASSES = np.arange(1, 8) / 8  # the quantiles at which they are cut
FARE_LIMITS = np.array([0.5, 1, 1.5, 2, 4])  # in half hours
# Rare long trips would drown in the noise that common ones need, so they are counted apart. A cut
# at 0 is the first of two quantiles, and one at 1 the second, on a scale of logarithms.
TAIL_QUANTILES = np.array([0.8, 0.96])
TAILS = {"tail": [0, 0.35, 0.7], "far_tail": [1, 1.5, 2, 3]}


def count_durations(survey: Survey, flows: Flows, places: Floats) -> None:
    share, lows = survey.shares["durations"], survey.binning.coarse_duration_cuts
    by_loop = survey.count("loop duration", 0.25 * share).cleaned((1,))
    counts, even = by_loop.sum(0), DURATION_CLASSES
    survey.settle(duration_classes=_on_cuts(survey, _quantiles(counts, lows, even)))
    median = float(_quantiles(by_loop[0] if by_loop[0].any() else counts, lows, np.array(0.5)))
    survey.binning = travel_times.first_guess(
        survey.binning, flows, _distances(places), max(median - 0.5, 0)
    )
    _refine_travel_times(survey, flows, places)
    near, far = _quantiles(counts, lows, TAIL_QUANTILES) + 1e-9
    for table, powers in TAILS.items():
        cuts = near * np.clip(far / near, 1.3, 5) ** np.array(powers)
        cuts = _on_cuts(survey, _on_limits(survey, cuts))
        survey.settle(**{table: cuts})
        below = np.interp(cuts, _edges(lows), np.r_[0, np.cumsum(counts)])
        survey.count(table, 0.3 * share, np.diff(below, append=counts.sum()))
    if not survey.counter.noise:
        dense = survey.cells(share) > survey.binning.zones**2 / 2
        survey.count("pair lateness" if dense else "source lateness", share)
    finer = ["reach slowness", "rest_day slowness", "loop fine_duration"]
    survey.count_affordable(["slowness", *finer], 0.15 * share)


def _distances(places: Floats) -> Floats:
    distances = geography.distances_between(places)
    return np.where(np.isnan(distances), np.nanmedian(distances) / 2, distances)


def _edges(lows: Ints) -> Floats:
    return np.asarray(np.r_[lows, 1.26 * lows[-1] + 1])


def _quantiles(counts: Floats, lows: Ints, levels: Floats) -> Floats:
    shares = np.r_[0, np.cumsum(counts + 1e-12)] / (counts + 1e-12).sum()
    return np.asarray(np.interp(levels, shares, _edges(lows)))


def _on_limits(survey: Survey, durations: Floats) -> Floats:
    """Durations fall sharply where a fare's free time ends, so a cut near there moves to it."""
    limits = FARE_LIMITS * survey.binning.half_hour
    nearest = limits[np.abs(np.log(limits / durations[:, None])).argmin(1)]
    return np.where(np.abs(np.log(nearest / durations)) < 0.16, nearest, durations)


def _on_cuts(survey: Survey, durations: Floats) -> Ints:
    """0, and the nearest of the finest cuts to each."""
    cuts = survey.binning.duration_cuts[:-1]
    return np.unique(np.r_[0, cuts[np.abs(cuts - durations[:, None]).argmin(1)]])


def _refine_travel_times(survey: Survey, flows: Flows, places: Floats) -> None:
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
        rounds = [("distance", 0.05, 1.0, 0.5)]
    for table, part, limit, spread in rounds:
        if table == "source" and survey.binning.zones < survey.binning.nodes:
            table = "heading"
        share = part * survey.shares["travel times"]
        delays = survey.counter.delays(survey.binning, table, share, limit)
        survey.binning = travel_times.corrected(survey.binning, flows, table, delays, limit, spread)
    if survey.counter.noise and not mapped:
        pairs = travel_times.PairTimes(flows, places)
        for part, limit, spread in ((0.4, 0.8, 0.45), (0.55, 0.5, 0.25)):
            share = part * survey.shares["travel times"]
            delays = survey.counter.delays(survey.binning, "pair", share, limit)
            survey.binning = pairs.corrected(survey.binning, delays, limit, spread)
