"""Calibrate the model by simulation: draw a population's trips, compare, correct, and repeat.

Each round rakes the factors towards the tables of trips, and resamples the people towards the
tables of profiles. So whatever the habits of people do to the totals is corrected too.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Floats, Ints, places_in_runs, sum_by
from tggan.model.core.hashing import Keys, combine
from tggan.model.core.samples import Orders
from tggan.model.core.schema import Schema, Volumes
from tggan.model.marginals.fitting.balancing import best_variants
from tggan.model.marginals.fitting.raking import Raking
from tggan.model.marginals.fitting.targets import Targets
from tggan.model.marginals.fitting.traits import Candidates
from tggan.model.marginals.fitting.weighting import Constraint, calibrated_weights
from tggan.model.marginals.generator import TripGenerator, as_samples
from tggan.model.marginals.model import TripModel
from tggan.model.marginals.profiles import Profiles
from tggan.model.marginals.sampling.attributes import draw_fixed, drawing_order, tables_of
from tggan.model.marginals.survey.counter import Marginals
from tggan.model.marginals.trips import Trips
from tggan.model.people.roster import Roster
from tggan.model.people.slots import Quotas

ROUNDS, SETTLING = 18, 5  # the last few take ever shorter steps
ROUGH = 0.4  # of the people, in the first half of the rounds
FEWEST_TRIPS, MOST_TRIPS, TRIPS_FOR_EACH = 12_000, 400_000, 2  # in a round
MOST_SEAT_WINDOWS, FEWEST_SEATS = 4e6, 300
ATTRIBUTE_ROUNDS = 12
VARIANTS, MOST_COPIES_TO_BALANCE = 4, 1.5
DRAWS = 3  # of each variant, so that it is chosen for its habits and not for its luck
POLISHING, PLACES = (1.0, 0.8, 0.4), ("source", "target")
MOMENTUM = 0.6  # of the traits' means and covariances, while they keep moving one way
HIDDEN, MOST_HIDDEN = 1.15, 1.5  # seats for each person who is seen: at first, and ever

# Takes the round, the number of rounds and how far the simulation is off. False stops the fit.
Report = Callable[[int, int, float], bool]


def fit(
    marginals: Marginals, seed: int, report: Report, rounds: int = ROUNDS
) -> tuple[Schema, TripGenerator]:
    """The schema with its volumes, and what draws the samples."""
    calibration = _Calibration(marginals, seed)
    settling = min(SETTLING, rounds // 3)
    for number in range(rounds):
        left = rounds - number
        size = ROUGH if number + 1 < rounds // 2 else 1.0
        miss = calibration.step(min(left / (settling + 1), 1.0), size)
        if not report(number + 1, rounds, miss):
            break
    return calibration.finished(balance=number + 1 >= ROUNDS)


class _Calibration:
    def __init__(self, marginals: Marginals, seed: int) -> None:
        self.binning, self.volume = marginals.binning, marginals.volume
        self.rng, self.targets = np.random.default_rng(seed), Targets(marginals)
        self.factors, schema = self.targets.factors, self.binning.schema
        self.raking = Raking(self.factors, self.targets.trips)
        self.weekday = schema.timeline.weekday_kind(self.binning.windows)
        self.kind = self.binning.rest_day(self.weekday).astype(np.int64)
        self.roaming = "overnight" in self.factors.tables
        self.relative_length = self._relative_lengths(marginals)
        self.busy, self.mean_length = np.zeros(len(self.volume)), np.full(2, 2.0)
        total = self.volume.sum()
        self.scale = total / np.clip(TRIPS_FOR_EACH * total, FEWEST_TRIPS, MOST_TRIPS)
        self._rake_attributes(schema.fixed_attributes, None)
        self._momentum = np.zeros(1)
        self.candidates = self._first_candidates() if schema.people_last else None
        self._set_lengths(*self._simulate(None, 0.1)[:2])

    @property
    def samples(self) -> Floats:
        return np.asarray(self.volume / (self.mean_length[self.kind] * self.relative_length))

    def step(self, rate: float, size: float) -> float:
        """`size` is that of the next round, as a share of the largest."""
        roster = self.candidates.roster(self.binning, self.rng) if self.candidates else None
        lengths, trips, _ = self._simulate(roster)
        self.misses = self.raking.step(trips, self.volume.sum() / len(trips.tick), rate)
        self._set_lengths(lengths, trips, rate)
        if self.candidates:
            self._resample(self.candidates, trips, rate, size)
        return float(np.mean(list(self.misses.values())))

    def finished(self, balance: bool) -> tuple[Schema, TripGenerator]:
        roster, copies = None, 1.0
        if self.candidates:
            roster = self.candidates.roster(self.binning, self.rng)
        lengths, trips, keys = self._simulate(roster)
        self._set_lengths(lengths, trips, 0)
        fixed = len(self.binning.schema.fixed_attributes)
        self._rake_attributes(drawing_order(self.binning)[fixed:], (trips, keys))
        if self.candidates:
            # One copy is the whole population where that is small enough to hold.
            people = len(self.candidates) * self.scale
            seats = max(round(min(people, len(self.candidates))), 1)
            self.scale = copies = max(people / seats, 1.0)
            # In a population of many copies, chance evens out by itself.
            variants = VARIANTS if balance and copies <= MOST_COPIES_TO_BALANCE else 1
            roster = self._final_roster(self.candidates, seats, variants)
            # Those who are chosen differ from the candidates, but riders must keep their places.
            kept = () if self.roaming else PLACES
            for rate in POLISHING[not self.roaming :] if variants > 1 else ():
                lengths, trips, _ = self._simulate(roster)
                self.raking.step(trips, self.volume.sum() / len(trips.tick), rate, kept)
                self._set_lengths(lengths, trips, rate)
            lengths, trips, keys = self._simulate(roster)
        model = TripModel(self.factors, self.targets.flows, self.busy)
        model.add_attributes(trips, keys)
        volumes = self._volumes(lengths, trips, model.whole_windows)
        generator = TripGenerator(model, roster, copies)
        # As it will be loaded, so that it draws the same.
        stored = TripGenerator.from_arrays(self.binning.schema, generator.arrays())
        return replace(self.binning.schema, volumes=volumes), stored

    def _final_roster(self, candidates: Candidates, seats: int, variants: int) -> Roster:
        rosters = [
            candidates.bred(np.ones(len(candidates)), seats, self.rng).roster(
                self.binning, self.rng
            )
            for _ in range(variants)
        ]
        if variants == 1:
            return rosters[0]
        draws = ((self._simulate(each)[1] for _ in range(DRAWS)) for each in rosters)
        return Roster.mixed(rosters, best_variants(self.targets, draws, seats, self.scale))

    def _volumes(self, lengths: Ints, trips: Trips, whole_windows: bool) -> Volumes:
        schema, windows = self.binning.schema, self.binning.windows
        if whole_windows:
            # Rounded as a running total, so that windows with less than one edge keep their sum.
            sizes = np.diff(np.ceil(np.cumsum(self.volume)), prepend=0).astype(np.int64)
            windows, sizes = windows[sizes > 0], sizes[sizes > 0]
            return Volumes.of(Orders(windows, schema.timeline.kinds(windows), sizes))
        drawn = as_samples(schema, trips.window[trips.place == 0], lengths, trips)
        # A window in which the simulation had no sample borrows one.
        missing = np.setdiff1d(windows, drawn.window)
        like = np.r_[np.arange(len(lengths)), self.rng.integers(len(lengths), size=len(missing))]
        window, context = np.r_[drawn.window, missing], drawn.context[like]
        context[:, : len(schema.timeline.kind_sizes)] = schema.timeline.kinds(window)
        position = np.searchsorted(windows, window)
        weights = (self.samples / np.bincount(position))[position]
        return Volumes.of(Orders(window, context, lengths[like]), weights)

    def _simulate(self, roster: Roster | None, share: float = 1.0) -> tuple[Ints, Trips, Keys]:
        model, seed = TripModel(self.factors, self.targets.flows, self.busy), self._seed()
        wanted = self.samples * share / self.scale
        counts = np.diff(np.ceil(np.cumsum(wanted) - self.rng.random() / 2), prepend=0).astype(int)
        windows, repeats = self.binning.windows, bool(self.binning.schema.layout.having("sample"))
        if roster is None:
            window, keys = windows.repeat(counts), combine(seed, np.arange(counts.sum()))
            return model.anonymous(window, window, keys, draw_fixed(self.factors, keys))
        counts = counts if repeats else counts.clip(max=len(roster))
        quotas = Quotas(windows, self.weekday, 0 * windows, np.ones(len(windows)), counts)
        who = roster.travellers(quotas, seed, repeats)
        order = np.lexsort((who.generation, who.seat))
        window, turn = windows.repeat(counts)[order], places_in_runs(counts)[order] * repeats
        lengths, trips, keys = model.of_people(roster, who.take(order), window, window, turn)
        trips.unit = who.seat[order].repeat(lengths)
        return lengths, trips, keys

    def _set_lengths(self, lengths: Ints, trips: Trips, rate: float = 0) -> None:
        position = np.searchsorted(self.binning.windows, trips.window[trips.place == 0])
        days, rows = (sum_by(position, each, len(self.volume)) for each in (None, lengths))
        usual = rows.sum() / (days @ self.relative_length)
        self.mean_length = (sum_by(self.kind, rows, 2) + usual) / (
            sum_by(self.kind, days * self.relative_length, 2) + 1
        )
        wanted = days * self.mean_length[self.kind] * self.relative_length
        self.busy = (self.busy + rate * np.log((wanted + 100) / (rows + 100))).clip(-2, 2)

    def _relative_lengths(self, marginals: Marginals) -> Floats:
        """On a busy date more people travel, and each makes more trips; vehicles mostly so."""
        if "first date" in marginals.tables:
            lengths = self.volume / marginals.tables["first date"].values[0].clip(1)
        else:
            lengths = self.volume ** (0.5 if self.roaming else 0.1)
        mean = sum_by(self.kind, self.volume) / sum_by(self.kind, self.volume / lengths).clip(1e-9)
        return np.asarray(lengths / mean[self.kind])

    def _first_candidates(self) -> Candidates:
        people = self.targets.head_count * (1 if self.roaming else HIDDEN)
        most = max(MOST_SEAT_WINDOWS / len(self.volume), FEWEST_SEATS)
        count = max(
            round(np.clip(people / self.scale, min(FEWEST_SEATS, people / self.scale), most)), 1
        )
        self._most_seats = count
        count = self._seats(ROUGH)
        self.scale = people / count
        flows = self.targets.flows
        sizes = sum_by(self.binning.district[self.binning.zone], flows.departures + flows.arrivals)
        district = np.searchsorted(np.cumsum(sizes) / sizes.sum(), (np.arange(count) + 0.5) / count)
        values = draw_fixed(self.factors, combine(self._seed(), np.arange(count)))
        fixed = [values[number] for number in self.binning.schema.fixed_attributes]
        attributes = np.array(fixed, np.int64).reshape(-1, count).T
        return Candidates.drawn(district, attributes, self.roaming, self.rng)

    def _resample(self, candidates: Candidates, trips: Trips, rate: float, size: float) -> None:
        profiles, count = Profiles(self.binning, trips), len(candidates)
        constraints = [
            Constraint(
                profiles.unit,
                profiles.cells(name),
                table.values / self.scale,
                table.sigma / self.scale**0.5,
            )
            for name, table in self.targets.people.items()
        ]
        flows, shares = self.targets.flows, {}
        shares["district"] = sum_by(self.binning.district[self.binning.zone], flows.departures)
        for number in self.binning.schema.fixed_attributes:
            shares[f"value:{number}"] = self.factors.tables[f"value:{number}"].astype(float)
        for name, each in shares.items():
            wanted = each / each.sum() * len(trips.tick)
            constraints.append(Constraint(trips.unit, self.binning.cells(name, trips), wanted, 0))
        weights = calibrated_weights(constraints, count) ** rate
        # No table counts those who never travel. They keep their share, within a limit.
        others = weights[profiles.unit].sum()
        unseen = np.setdiff1d(np.arange(count), profiles.unit)
        weights[unseen] = others * min(
            1 / len(profiles.unit), (MOST_HIDDEN - 1) / max(len(unseen), 1)
        )
        # The simulated people who travel at all stand for the real ones.
        seen = max(others / weights.mean(), 1)
        self.scale *= (self.targets.head_count / seen / self.scale) ** rate
        self.candidates = candidates.bred(weights, self._seats(size), self.rng)
        # People who are far from the prior, as strict commuters are, would take too many rounds.
        response = candidates.response(weights)
        steady = response * self._momentum > 0
        self._momentum = MOMENTUM * (response + self._momentum * steady)
        self.candidates = self.candidates.moved(rate * self._momentum * steady)
        self.scale *= count / len(self.candidates)

    def _seats(self, size: float) -> int:
        return max(round(size * self._most_seats), min(self._most_seats, FEWEST_SEATS))

    def _rake_attributes(self, numbers: list[int], simulated: tuple[Trips, Keys] | None) -> None:
        model = TripModel(self.factors, self.targets.flows, self.busy)
        tables = [table for number in numbers for table in tables_of(self.factors, number)]
        raking = Raking(self.factors, {table: self.targets.attributes[table] for table in tables})
        for number in range(ATTRIBUTE_ROUNDS if tables else 0):
            if simulated is None:
                keys = combine(self._seed(), np.arange(FEWEST_TRIPS))
                trips = Trips(values=draw_fixed(self.factors, keys), place=np.zeros(len(keys)))
            else:
                trips, keys = simulated[0], combine(simulated[1], number)
                model.add_attributes(trips, keys)
            rate = min(1.0, (ATTRIBUTE_ROUNDS - number) / 4)
            raking.step(trips, self.volume.sum() / len(keys), rate)

    def _seed(self) -> int:
        return int(self.rng.integers(2**63))
