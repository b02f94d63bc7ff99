"""Count how long trips take: overall, between each pair of nodes, and in the tail."""

import math
from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Floats, Ints
from tggan.model.marginals.estimation import geography, travel_times
from tggan.model.marginals.noisy import Noisy
from tggan.model.marginals.sampling.flows import Flows
from tggan.model.marginals.survey.counter import Survey

DURATION_CLASSES = np.arange(1, 8) / 8  # the quantiles at which they are cut
FARE_LIMITS = np.array([0.5, 1, 1.5, 2, 4])  # in half hours
# For each cut, the share of the trips that should be longer, and its part of the topic's share.
TAIL_CUTS = {
    "tail": ((0.1, 0.17), (0.03, 0.18)),
    "far_tail": ((0.01, 0.15), (0.003, 0.06), (0.001, 0.04)),
}
BEFORE_TAIL = np.array([0.35, 0.18])  # likewise, of two cuts that the coarse table shows well
STEPS, POWERS = (1.15, 4), (0.5, 6)  # of one cut over the last, and of the tail's fall


def count_durations(survey: Survey, flows: Flows, places: Floats) -> None:
    share, lows = survey.shares["durations"], survey.binning.coarse_duration_cuts
    by_loop = survey.count("loop duration", 0.25 * share).cleaned((1,))
    if survey.shares["round trips"] and survey.counter.noise:
        # They are few, and unlike the others: false starts and outings.
        survey.count("looped rough_duration", survey.shares["round trips"])
    counts, even = by_loop.sum(0), DURATION_CLASSES
    survey.settle(duration_classes=_on_cuts(survey, _quantiles(counts, lows, even)))
    median = float(_quantiles(by_loop[0] if by_loop[0].any() else counts, lows, np.array(0.5)))
    survey.binning = travel_times.first_guess(
        survey.binning, flows, _distances(places), max(median - 0.5, 0)
    )
    _refine_travel_times(survey, flows, places)
    _count_tails(survey, _quantiles(counts, lows, 1 - BEFORE_TAIL))
    if not survey.counter.noise:
        dense = survey.cells(share) > survey.binning.zones**2 / 2
        survey.count("pair lateness" if dense else "source lateness", share)
    finer = ["reach slowness", "rest_day slowness", "loop fine_duration"]
    survey.count_affordable(["slowness", *finer], 0.15 * share)


def _count_tails(survey: Survey, quantiles: Floats) -> None:
    """Rare long trips would drown in the noise that common ones need, so each cut is counted apart.

    The last two counts show where the next cut belongs, if the tail falls as a power.
    """
    trips = survey.counter.trips
    known = list(zip(quantiles + np.array([0.5, 0.6]), BEFORE_TAIL, strict=True))
    for table, rounds in TAIL_CUTS.items():
        cuts, longer, sigmas = [0], [trips], list[float]()
        for wanted, part in rounds:
            (before, more), (last, left) = known[-2:]
            power = np.clip(np.log(more / left) / np.log(last / before), *POWERS)
            aim = last * np.clip((left / wanted) ** (1 / power), *STEPS)
            if last * STEPS[0] < survey.binning.half_hour < aim:  # the sharpest fall of all
                aim = survey.binning.half_hour
            cut = _on_cuts(survey, _on_limits(survey, np.array([aim])))[-1:]
            if cut[0] <= last:
                continue
            expected = trips * left * (last / cut) ** power
            beyond = replace(survey.binning, tail=cut, far_tail=cut)  # a table of one cell
            seen = survey.counter.count(beyond, table, part * survey.shares["durations"], expected)
            known.append((cut[0], max(seen.shrunk(expected, 1)[0] / trips, 1e-9)))
            cuts, longer, sigmas = [*cuts, *cut], [*longer, *seen.values], [*sigmas, seen.sigma]
        if sigmas:
            survey.settle(**{table: np.array(cuts)})
            sigma = math.prod(sigmas) ** (1 / len(sigmas))
            survey.tables[table] = Noisy(-np.diff(longer, append=0), sigma)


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
