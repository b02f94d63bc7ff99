"""Estimate each pair's typical duration, in rounds that each measure what the last got wrong."""

from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Floats, Ints, sum_by
from tggan.model.marginals.binning import Binning
from tggan.model.marginals.estimation.nodes import CLUSTERING
from tggan.model.marginals.estimation.trilateration import typical_by_places
from tggan.model.marginals.noisy import Noisy
from tggan.model.marginals.sampling.flows import Flows
from tggan.model.marginals.trips import Trips

DISTANCE_POWER = 0.8  # a trip twice as far takes less than twice as long
TRIP_SPREAD = 0.3  # of a pair's durations, in logs


def first_guess(binning: Binning, flows: Flows, distances: Floats, median: float) -> Binning:
    """From the median of all durations, and distances in any unit."""
    logs = DISTANCE_POWER * np.log(distances + 0.15 * _median(distances, flows.zones) + 1e-9)
    typical = np.log(median + 0.5) + (logs - _median(logs, flows.zones)).clip(-3, 4)
    source, target = np.divmod(binning.listed, binning.nodes)
    listed = typical[binning.zone[source], binning.zone[target]]
    return replace(binning, typical=typical, listed_typical=listed)


def corrected(
    binning: Binning, flows: Flows, table: str, delays: Noisy, limit: float, spread: float
) -> Binning:
    """`delays` sums `Binning.delays` by cell. Before it, a cell's error is about `spread`."""
    if table == "listed":
        error = _errors(flows.listed, delays, limit, spread)
        return replace(binning, listed_typical=binning.listed_typical + error)
    trips = by_cell(binning, table, flows)
    error = _errors(trips, delays, limit, spread)
    if table == "distance":
        # A class that is too rare to measure keeps the correction of the nearest that is not.
        sure = np.flatnonzero(_trust(trips, delays, limit, spread)[1:] > 0.4) + 1
        if len(sure):
            error[1:] = np.interp(np.arange(1, len(error)), sure, error[sure])
    change = error[_cells(binning, table)]
    if table in ("source", "heading"):
        change = (change + change.T) * (0.8 if table == "source" else 0.6)
    return _changed(binning, change)


class PairTimes:
    """Gathers rounds of delays by pair, for zones whose places are only guessed."""

    def __init__(self, flows: Flows, places: Floats) -> None:
        self._flows, self._places = flows, places
        self._sums, self._precision = np.zeros((2, *flows.zones.shape))

    def corrected(self, binning: Binning, delays: Noisy, limit: float, spread: float) -> Binning:
        cell, trips = _cells(binning, "pair"), by_cell(binning, "pair", self._flows)
        slope, noise = trips * _slope(limit, spread), _noise(trips, delays, limit)
        self._precision += (slope**2 / noise)[cell]
        self._sums += (slope**2 / noise)[cell] * binning.typical
        self._sums += (slope * delays.values * limit / noise)[cell]
        seen, flows = self._sums / self._precision.clip(1e-12), self._flows.zones
        typical = typical_by_places(self._places, flows + flows.T, seen, self._precision)
        return _changed(binning, (typical - binning.typical).clip(-2, 2))


def _changed(binning: Binning, change: Floats) -> Binning:
    source, target = np.divmod(binning.listed, binning.nodes)
    return replace(
        binning,
        typical=binning.typical + change,
        listed_typical=binning.listed_typical + change[binning.zone[source], binning.zone[target]],
    )


def by_cell(binning: Binning, table: str, flows: Flows) -> Floats:
    """The flows between zones, as a table of one axis."""
    cells = _cells(binning, table).ravel()
    return sum_by(cells, flows.zones.ravel(), binning.shape(table)[0])


def _errors(trips: Floats, delays: Noisy, limit: float, spread: float) -> Floats:
    seen = delays.values.ravel() * limit / (trips * _slope(limit, spread)).clip(1e-9)
    return np.asarray((_trust(trips, delays, limit, spread) * seen).clip(-1.5 * limit, 1.5 * limit))


def _trust(trips: Floats, delays: Noisy, limit: float, spread: float) -> Floats:
    signal = (trips * _slope(limit, spread) * spread) ** 2
    return np.asarray(signal / (signal + _noise(trips, delays, limit)))


def _noise(trips: Floats, delays: Noisy, limit: float) -> Floats:
    """The variance of a cell's delays, in logs."""
    chance = CLUSTERING * trips * min(TRIP_SPREAD, limit / 1.5) ** 2
    return np.asarray((delays.sigma * limit) ** 2 + chance + 1e-12)


def _slope(limit: float, spread: float) -> float:
    """The share of trips whose delay is within the limit, and so moves with the error."""
    return float(np.tanh(0.85 * limit / np.hypot(TRIP_SPREAD, spread / 2)))


def _cells(binning: Binning, table: str) -> Ints:
    source, target = np.meshgrid(
        *[np.unique(binning.zone, return_index=True)[1]] * 2, indexing="ij"
    )
    return binning.cells(table, Trips(source=source, target=target, loop=0 * source))


def _median(values: Floats, weights: Floats) -> float:
    weights = weights.ravel() + 1e-12
    return float(np.quantile(values.ravel(), 0.5, weights=weights, method="inverted_cdf"))
