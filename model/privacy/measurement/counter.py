"""Answer the survey's questions with noise. A table may take several rounds."""

import math
from collections import Counter as Tally

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.ordering import order_by
from tggan.model.core.shards import Shards
from tggan.model.core.totals import Sums
from tggan.model.marginals.binning import TAILS, Binning
from tggan.model.marginals.noisy import Noisy
from tggan.model.marginals.profiles import Profiles
from tggan.model.marginals.trips import Trips
from tggan.model.privacy.measurement.bounds import LEAST_KEPT, VectorLengths
from tggan.model.privacy.measurement.curator import WHOLE, Curator, bounded
from tggan.model.privacy.measurement.octaves import Octaves
from tggan.model.privacy.measurement.residuals import FULL_WEIGHT, Bound, OwnTables

# These set only bounds and shares, so a wrong value costs accuracy and never privacy.
ROUNDS = ((1.0,), (0.3, 0.7), (0.2, 0.25, 0.55))  # each with its part of a table's share
HEAVY, FEW_CELLS, MOST_CELLS_IN_ROUNDS = 100, 200, 10_000
TRUST = 3.0  # in an expectation, as the shape of a gamma prior
BOUND_SHARE = 0.04
# A few units make most of the long trips. If a bound b cuts off the share SKEW / b, as in a Pareto
# tail, then noise and bias together are least at b = sqrt(SKEW * trips / noise).
SKEW = 0.3
# By a table's last axis. Light units go to much the same places as heavy ones, but at other times,
# in shorter days, and they take longer.
COHERENCE = 0.2
COHERENCES = {
    **dict.fromkeys(("source", "target"), 0.14),
    **dict.fromkeys(("balance", "distance", "date"), 0.1),
    **dict.fromkeys(("heading", "pair", "route", "listed"), 0.02),
    **dict.fromkeys(("duration", "overnight", "span"), 0.4),
    **dict.fromkeys(("length", "trips", "source_move", "target_move"), 0.6),
    **dict.fromkeys((*TAILS, "rough_duration"), 0.8),
}
MOST_PAIRS = 8  # that a unit proposes


class NoisyCounter:
    """Spends what is left of the curator's allowance. `held_in` is the share of units measured."""

    def __init__(
        self,
        curator: Curator,
        trips: Shards[Trips],
        activity: Octaves,
        total: float,
        held_in: float,
    ) -> None:
        self._curator, self._trips, self._activity = curator, trips, activity
        self._left, self._held_in = curator.left * (1 - 1e-6), held_in
        self._asked: Tally[str] = Tally()
        self.trips, self.people = total, float(activity.units.sum()) / held_in
        self.noise = curator.allowance.noise / math.sqrt(self._left) / held_in

    @property
    def unspent(self) -> float:
        return max(self._curator.left / self._left - 1e-5, 0)

    def count(self, binning: Binning, table: str, share: float, expected: Floats | None) -> Noisy:
        own, shape = self._trips.beside(_own_counts, binning, table), binning.shape(table)
        # The more rows a unit has, the more a better expectation shortens its vector.
        heavy = self.trips > HEAVY * self.people and math.prod(shape) < MOST_CELLS_IN_ROUNDS
        vague = expected is None or table in TAILS
        rounds = ROUNDS[heavy + (vague or (heavy and math.prod(shape) < FEW_CELLS))]
        usual = np.zeros(shape) if expected is None else expected.reshape(shape)
        seen = self._measure(binning, table, rounds[0] * share, own, usual, expected is not None)
        for part in rounds[1:]:
            better = seen.cleaned() if expected is None else seen.shrunk(usual, TRUST)
            seen = seen.joined(self._measure(binning, table, part * share, own, better))
        return seen

    def delays(self, binning: Binning, table: str, share: float, limit: float) -> Noisy:
        own, none = self._trips.beside(_own_counts, binning, table, limit), binning.shape(table)
        return self._measure(binning, f"delays by {table}", share, own, np.zeros(none))

    def balance(self, binning: Binning, share: float, expected: Floats) -> Noisy:
        own = self._trips.beside(_own_balance, binning, expected.size)
        return self._measure(binning, "balance", share, own, expected)

    def count_people(self, binning: Binning, shares: dict[str, float]) -> dict[str, Noisy]:
        def sums(trips: Trips) -> Sums:
            profiles, tables = Profiles(binning, trips), {}
            for name in shares:
                cell, shape = profiles.cells(name), profiles.shape(name)
                tables[name] = bounded(profiles.unit[cell >= 0], cell[cell >= 0], shape)
            return tables

        own = {name: share * self._left for name, share in shares.items()}
        found = self._curator.release_all(own, self._trips, sums, binning.digest)
        return {
            name: Noisy(noisy.values / self._held_in, noisy.sigma / self._held_in)
            for name, noisy in found.items()
        }

    def busiest_pairs(self, binning: Binning, share: float) -> Ints:
        def pairs(trips: Trips) -> tuple[Ints, pl.DataFrame]:
            moving = np.flatnonzero(trips.loop == 0)
            pair = trips.source[moving].astype(np.int64) * binning.nodes + trips.target[moving]
            # Sorted, since how one unit's samples are ordered can depend on others' rows.
            order = order_by(pair)
            return trips.unit[moving[order]], pl.DataFrame({"pair": pair[order]})

        found, _ = self._curator.select("pairs", share * self._left, self._trips, pairs, MOST_PAIRS)
        return found["pair"].to_numpy()

    def activity(self, shares: Floats) -> Floats:
        return self._activity.quantiles(shares)

    def _measure(
        self,
        binning: Binning,
        table: str,
        share: float,
        own: Shards[OwnTables],
        expected: Floats,
        vote: bool = True,
    ) -> Noisy:
        self._asked[table] += 1
        name = table if self._asked[table] == 1 else f"{table}, round {self._asked[table]}"
        share *= self._left
        usual = expected.ravel() / max(np.abs(expected).sum(), self.trips)
        lengths = VectorLengths.guessed(
            self._activity,
            usual if vote else None,
            len(usual),
            binning.schema.layout.person_is_vehicle,
        )
        if vote and self.trips > 1.2 * self.people:
            ballots = self._curator.release(
                f"bound of {name}",
                BOUND_SHARE * share,
                own,
                lambda each: lengths.ballots(each.rows, each.lengths(each.value, usual)),
            )
            lengths = lengths.voted(ballots)
            share *= 1 - BOUND_SHARE
        noise = self._curator.allowance.noise * math.sqrt(
            (np.count_nonzero(usual) or len(usual)) / share
        )
        coherence = COHERENCES.get(table.split()[-1], COHERENCE)
        length, slope = lengths.best_bound(noise, coherence)
        if table in TAILS:
            length = max(length, math.sqrt(SKEW * expected.sum() * self._held_in / noise))
        bound = Bound.of(length, slope, usual)
        noisy = self._curator.release(
            name, share, own, lambda each: each.sums(bound), binning.digest
        )
        # The rows that were kept stand for all. Noise cannot make them more than there are.
        all_rows = self.trips * self._held_in * FULL_WEIGHT * bound.row / WHOLE
        seen = Noisy(noisy.values[-1] / all_rows, noisy.sigma / all_rows)
        seen = seen.joined(lengths.kept(length))
        kept = float(np.clip(seen.values, LEAST_KEPT[0] / 2, 1))
        # The error in what was kept scales all residuals alike.
        scaling = float(np.sqrt(np.mean(noisy.values[:-1] ** 2))) * seen.sigma / kept / noisy.sigma
        if table in TAILS:  # its bound keeps nearly all
            kept, scaling = 1.0, 0.0
        scale = self.trips * bound.row / bound.one / (kept * all_rows)
        counts = scale * noisy.values[:-1] + self.trips * bound.expected / bound.one
        return Noisy(counts.reshape(expected.shape), scale * noisy.sigma * math.hypot(1, scaling))


def _own_counts(trips: Trips, binning: Binning, table: str, limit: float = 0) -> OwnTables:
    """With a `limit`, each trip adds its delay."""
    cells, size = binning.cells(table, trips), math.prod(binning.shape(table))
    values = binning.delays(trips, limit) if limit else None
    return OwnTables.of(trips.rows_of_units, trips.unit, cells, size, values)


def _own_balance(trips: Trips, binning: Binning, size: int) -> OwnTables:
    cells, values = binning.balance(trips)
    unit = np.tile(trips.unit, len(cells))
    return OwnTables.of(trips.rows_of_units, unit, cells.ravel(), size, values.ravel())
