"""Answer the survey's questions with noise. A table may take several rounds."""

import math
from collections import Counter as Tally

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.ordering import order_by
from tggan.model.marginals.binning import Binning
from tggan.model.marginals.noisy import Noisy
from tggan.model.marginals.profiles import Profiles
from tggan.model.marginals.trips import Trips
from tggan.model.privacy.measurement.bounds import LEAST_KEPT, VectorLengths
from tggan.model.privacy.measurement.curator import WHOLE, Curator
from tggan.model.privacy.measurement.octaves import Octaves
from tggan.model.privacy.measurement.residuals import FULL_WEIGHT, Bound, OwnTables

# These set only bounds and shares, so a wrong value costs accuracy and never privacy.
ROUNDS = ((1.0,), (0.3, 0.7), (0.2, 0.25, 0.55))  # each with its part of a table's share
HEAVY, MOST_CELLS_IN_ROUNDS = 100, 10_000
TRUST = 3.0  # in an expectation, as the shape of a gamma prior
BOUND_SHARE = 0.04
REPEATS = 0.02  # a first guess at the chance that two of a unit's rows fall in one cell
# By a table's last axis. Light units go to much the same places as heavy ones, but at other times,
# and they take longer.
COHERENCE = 0.2
COHERENCES = {
    **dict.fromkeys(("source", "target"), 0.14),
    **dict.fromkeys(("balance", "distance", "far_tail", "date"), 0.1),
    **dict.fromkeys(("heading", "pair", "route", "listed"), 0.02),
    **dict.fromkeys(("duration", "tail"), 0.4),
}
MOST_PAIRS = 8  # that a unit proposes


class NoisyCounter:
    """Spends what is left of the curator's allowance. `held_in` is the share of units measured."""

    def __init__(
        self, curator: Curator, trips: Trips, activity: Octaves, total: float, held_in: float
    ) -> None:
        self._curator, self._trips, self._activity = curator, trips, activity
        self._left, self._held_in = curator.left * (1 - 1e-6), held_in
        self._rows = np.bincount(trips.unit)
        self._asked: Tally[str] = Tally()
        self.trips, self.people = total, float(activity.units.sum()) / held_in
        self.noise = curator.allowance.noise / math.sqrt(self._left) / held_in

    @property
    def unspent(self) -> float:
        return max(self._curator.left / self._left - 1e-5, 0)

    def count(self, binning: Binning, table: str, share: float, expected: Floats | None) -> Noisy:
        own, shape = self._own(binning, table, None), binning.shape(table)
        # The more rows a unit has, the more a better expectation shortens its vector.
        heavy = self.trips > HEAVY * self.people and math.prod(shape) < MOST_CELLS_IN_ROUNDS
        rounds = ROUNDS[heavy + (expected is None)]
        usual = np.zeros(shape) if expected is None else expected.reshape(shape)
        seen = self._measure(table, rounds[0] * share, own, usual, vote=expected is not None)
        for part in rounds[1:]:
            better = seen.cleaned() if expected is None else seen.shrunk(usual, TRUST)
            seen = seen.joined(self._measure(table, part * share, own, better))
        return seen

    def delays(self, binning: Binning, table: str, share: float, limit: float) -> Noisy:
        own = self._own(binning, table, binning.delays(self._trips, limit))
        return self._measure(f"delays by {table}", share, own, np.zeros(binning.shape(table)))

    def balance(self, binning: Binning, share: float, expected: Floats) -> Noisy:
        cells, values = binning.balance(self._trips)
        unit = np.tile(self._trips.unit, len(cells))
        own = OwnTables.of(self._rows, unit, cells.ravel(), expected.size, values.ravel())
        return self._measure("balance", share, own, expected)

    def count_people(self, binning: Binning, shares: dict[str, float]) -> dict[str, Noisy]:
        profiles, tables = Profiles(binning, self._trips), {}
        for name, share in shares.items():
            cell = profiles.cells(name)
            noisy = self._curator.count(
                name,
                share * self._left,
                profiles.unit[cell >= 0],
                cell[cell >= 0],
                profiles.shape(name),
            )
            tables[name] = Noisy(noisy.values / self._held_in, noisy.sigma / self._held_in)
        return tables

    def busiest_pairs(self, binning: Binning, share: float) -> Ints:
        trips = self._trips
        moving = np.flatnonzero(trips.loop == 0)
        pair = trips.source[moving].astype(np.int64) * binning.nodes + trips.target[moving]
        # Sorted, since how one unit's samples are ordered can depend on others' rows.
        order = order_by(pair)
        keys, unit = pl.DataFrame({"pair": pair[order]}), trips.unit[moving[order]]
        selected, _ = self._curator.select("pairs", share * self._left, unit, keys, MOST_PAIRS)
        return selected["pair"].to_numpy()

    def activity(self, shares: Floats) -> Floats:
        return self._activity.quantiles(shares)

    def _own(self, binning: Binning, table: str, values: Floats | None) -> OwnTables:
        cells, size = binning.cells(table, self._trips), math.prod(binning.shape(table))
        return OwnTables.of(self._rows, self._trips.unit, cells, size, values)

    def _measure(
        self,
        table: str,
        share: float,
        own: OwnTables,
        expected: Floats,
        vote: bool = True,
    ) -> Noisy:
        self._asked[table] += 1
        name = table if self._asked[table] == 1 else f"{table}, round {self._asked[table]}"
        share *= self._left
        usual = expected.ravel() / max(np.abs(expected).sum(), self.trips)
        repeats = REPEATS + (
            0.1 * float(usual @ usual) if usual.any() else min(4 / len(usual), 0.9)
        )
        lengths = VectorLengths(self._activity, repeats)
        if vote and self.trips > 1.2 * self.people:
            ballots = lengths.ballots(own.rows, own.lengths(own.value, usual))
            lengths = lengths.voted(
                self._curator.release(f"bound of {name}", BOUND_SHARE * share, ballots)
            )
            share *= 1 - BOUND_SHARE
        noise = self._curator.allowance.noise * math.sqrt(
            (np.count_nonzero(usual) or len(usual)) / share
        )
        coherence = COHERENCES.get(table.split()[-1], COHERENCE)
        length, slope = lengths.best_bound(noise, coherence)
        bound = Bound.of(length, slope, usual)
        noisy = self._curator.release(name, share, own.sums(bound))
        # The rows that were kept stand for all. Noise cannot make them more than there are.
        all_rows = self.trips * self._held_in * FULL_WEIGHT * bound.row / WHOLE
        kept = np.clip(noisy.values[-1], LEAST_KEPT[0] / 2 * all_rows, all_rows)
        scale = self.trips * bound.row / bound.one / float(kept)
        counts = scale * noisy.values[:-1] + self.trips * bound.expected / bound.one
        return Noisy(counts.reshape(expected.shape), scale * noisy.sigma)
