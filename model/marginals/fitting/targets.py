"""What the simulated trips should add up to, and the factors that a fit starts from."""

import numpy as np

from tggan.model.core.arrays import sum_by
from tggan.model.marginals.binning import PHASES, SLOWNESS_CUTS, Binning
from tggan.model.marginals.estimation import geography
from tggan.model.marginals.estimation.flows import estimate_flows
from tggan.model.marginals.estimation.nodes import CLUSTERING, balanced, node_shares, while_open
from tggan.model.marginals.estimation.tails import longer_than, tail_shares
from tggan.model.marginals.estimation.travel_times import by_cell
from tggan.model.marginals.fitting.raking import LEADING
from tggan.model.marginals.noisy import SURE, Noisy
from tggan.model.marginals.profiles import PREFIX
from tggan.model.marginals.sampling.factors import CLOCK, DURATION, LENGTH, STAY, Factors
from tggan.model.marginals.sampling.flows import Flows
from tggan.model.marginals.survey.counter import Marginals

ORDERED = {*CLOCK, *DURATION, *STAY, "free"}
MOVES = ("source_move", "target_move", "loop", "chained")
TAILED = ("duration", "fine_duration", "slowness")
FINE = ("phase route", "freed parked wait", "source lateness", "pair lateness")
STAYS_OVERNIGHT = 0.4  # the share of days that start where the last one ended, and it did not start
LONGER_DAYS = 0.25  # the trips in a bin of lengths that is lost in the noise, over the last's
LOOP_TRUST = 4.0  # in the rough table's shape
IMPOSSIBLE = 3.0  # standard deviations
UNSEEN = 1e-7  # the factor of a cell that looks impossible


class Targets:
    """`trips` and `attributes` are raked to. `factors` has a table for each of them."""

    def __init__(self, marginals: Marginals) -> None:
        binning, tables = marginals.binning, marginals.tables
        self.flows = estimate_flows(binning, tables, marginals.users)[0]
        self.people = {name: table for name, table in tables.items() if name.startswith(PREFIX)}
        self.trips: dict[str, Noisy] = {}
        self.attributes: dict[str, Noisy] = {}
        self.factors = Factors(binning, {})
        for name, table in tables.items():
            last = name.split()[-1]
            if name in self.people:
                continue
            if last in (*LENGTH, *CLOCK, *STAY, *DURATION, *MOVES):
                self.factors.tables[name] = _first(name, table)
                self.trips[name] = _without_far_noise(table) if last in TAILED else table
            elif last.startswith("value:"):
                self.factors.tables[name] = table.shares()
            elif last.startswith(("class:", "group:")):
                self._add_attribute(name, _related(table))
        # Its factors start even, and hours that are lost in the noise must not stay so.
        self.trips["rest_day hour"] = Noisy(tables["rest_day hour"].cleaned((1,)), 0)
        if "looped rough_duration" in tables:
            self._add_round_trips(binning, tables)
        if "slowness" in tables:
            self._add_slow_tail(binning, tables)
        self._add_nodes(binning, tables, self.flows)
        for name in ("distance", "route")[binning.distance.size == 0 :]:
            self.trips[name] = Noisy(by_cell(binning, name, self.flows), 0)
            self.factors.tables[name] = np.ones(binning.shape(name))
        for name in (name for name in FINE if name in tables):
            # Even exact counts are of few people, who repeat their trips.
            self.trips[name] = Noisy(tables[name].values, max(tables[name].sigma, CLUSTERING))
            self.factors.tables[name] = np.ones(tables[name].values.shape)
        if len(self.flows.listed):
            listed = self.flows.listed.sum()
            counts = np.array([max(self.flows.zones.sum() - listed, listed / 100), listed])
            self.trips["listing"], self.factors.tables["listing"] = Noisy(counts, 0), np.ones(2)
        # A day's trips may all be within one cell, which hides that a vehicle does not return.
        dockless = binning.schema.places and binning.schema.layout.person_is_vehicle
        if "overnight" in tables and (
            dockless or tables["overnight"].shares()[0] > STAYS_OVERNIGHT
        ):
            self.trips["overnight"] = tables["overnight"]
            self.factors.tables["overnight"] = tables["overnight"].shares()

    @property
    def head_count(self) -> float:
        """Each table of people adds up to it."""
        sums = [table.values.sum() for table in self.people.values()]
        weights = [1 / (each.sigma**2 * each.values.size + 1e-9) for each in self.people.values()]
        return max(float(np.average(sums, weights=weights)), 1)

    def _add_round_trips(self, binning: Binning, tables: dict[str, Noisy]) -> None:
        """Their own rough table has less noise than their row among all durations."""
        seen, rough = tables["loop duration"], tables["looped rough_duration"]
        cuts = binning.coarse_duration_cuts
        wide = np.searchsorted(binning.rough_duration_cuts, cuts, side="right") - 1
        # Each rough bin is divided evenly, but for the last, which has no end.
        tail = -np.diff(longer_than(binning, tables, np.add(cuts, 0.5)), append=0)
        even = np.where(wide == wide.max(), tail.clip(1e-30), 1)
        totals = Noisy(rough.values[0], rough.sigma).cleaned((0,)) + 1e-3 * rough.sigma
        counts = even * (totals / sum_by(wide, even))[wide]
        counts = Noisy(seen.values[1], seen.sigma).shrunk(counts, LOOP_TRUST)
        counts *= (totals / sum_by(wide, counts))[wide]
        # Noise far out must not give more long round trips than there are long trips.
        most = np.where(cuts < binning.half_hour, np.inf, tail * self.flows.departures.sum())
        counts = np.minimum(counts, most.clip(0)) + 1e-12
        self.factors.tables["loop duration"][1] = counts / counts.sum()
        self.trips["loop duration"].values[1] = counts

    def _add_slow_tail(self, binning: Binning, tables: dict[str, Noisy]) -> None:
        """Rare long trips show better in the tables of durations, which have less noise."""
        typical = np.median(binning.typical[self.flows.zones >= self.flows.zones.mean()])
        longer = longer_than(binning, tables, np.exp(typical + SLOWNESS_CUTS))
        implied = -np.diff(longer, prepend=1, append=0)
        lost = np.isnan(self.trips["slowness"].values) & (np.r_[0, SLOWNESS_CUTS] >= 1)
        shares = self.factors.tables["slowness"]
        self.factors.tables["slowness"] = np.where(lost, implied + 1e-12, shares)

    def _add_attribute(self, name: str, counts: np.ndarray) -> None:
        self.attributes[name] = Noisy(counts, 0)
        possible = (counts > 0) | (counts.sum(-1, keepdims=True) == 0)
        self.factors.tables[name] = np.where(possible, 1, UNSEEN)

    def _add_nodes(self, binning: Binning, tables: dict[str, Noisy], flows: Flows) -> None:
        places = geography.known_places(binning.schema.nodes)
        places = None if places is None else geography.filled(places)
        sizes = {"source": flows.departures, "target": flows.arrivals}
        by_part = [end for end in sizes if f"part {end}" in tables]
        seen = [tables[f"part {end}"] for end in by_part]
        estimates = dict(
            zip(by_part, node_shares(seen, [sizes[e] for e in by_part], places), strict=True)
        )
        usual = np.outer(estimates["source"].sum(1) / sizes["source"].sum(), sizes["target"])
        counts = {f"part {end}": estimates.get(end, usual) for end in sizes}
        if "balance" in tables and seen[0].sigma:
            counts["part source"], counts["part target"] = balanced(
                counts["part source"],
                counts["part target"],
                binning.morning,
                tables["balance"],
                seen[0].sigma,
            )
        for name, table in tables.items():
            kind, _, end = name.partition(" ")
            if end in sizes and kind != "part":
                counts[name] = node_shares([table], [sizes[end]], places)[0]
                if kind == "stage":  # a round has no other order, though noise fills its cells
                    counts[name] = counts[name] * (_related(table) > 0)
                if kind == "period":
                    counts[name] = while_open(table, counts[name])
                    if f"{kind} target" not in tables:
                        counts[f"{kind} target"] = (
                            counts[name] * sizes["target"] / sizes[end].clip(1e-9)
                        )
        for name, each in counts.items():
            kind, end = name.split()
            if kind.startswith("group:") and int(kind[6:]) not in binning.schema.fixed_attributes:
                self._add_attribute(f"{end} {kind}", each.T + 0.3 * each.sum(1) / each.sum())
                continue
            self.trips[name] = Noisy(each, 0)
            usual = np.outer(each.sum(1), each.sum(0)) / each.sum()
            if kind == "turn":  # the table of parts has the rest
                turns = each.reshape(2, PHASES, -1)
                firsts = turns.sum(2, keepdims=True) / turns.sum((0, 2))[:, None].clip(1)
                usual = (firsts * turns.sum(0)).reshape(each.shape)
            pulls = (each + 2) / (usual + 2)
            if kind == "period":
                pulls *= while_open(Noisy(each, 0), np.ones_like(each))
            elif kind == "stage":
                pulls *= np.where(each > 0, 1, UNSEEN)
            self.factors.tables[name] = pulls


def _first(name: str, table: Noisy) -> np.ndarray:
    ordered = tuple(number for number, axis in enumerate(name.split()) if axis in ORDERED)
    if name == "rest_day length":
        # Noise in a bin of long days would add many trips to a few people.
        last, shares = table.summed(0).extent() - 1, table.shares()
        beyond = np.arange(1, shares.shape[1] - last)
        shares[:, last + 1 :] = shares[:, [last]] * LONGER_DAYS**beyond**1.5 * bool(table.sigma)
        return shares
    if name == "slowness":
        return tail_shares(table)
    if name in LEADING and name.endswith(MOVES) and table.sigma:
        # Faint cells are many, and together they hold most of the loops.
        rows = Noisy(table.values.sum(-1), table.sigma * table.values.shape[-1] ** 0.5).cleaned()
        overall = table.cleaned().reshape(-1, table.values.shape[-1]).sum(0) + 1e-3 * table.sigma
        counts = table.shrunk((rows[..., None] + table.sigma) * overall / overall.sum(), 1.0)
        return np.asarray(counts / counts.sum(-1, keepdims=True))
    if name in LEADING:
        return table.shares(ordered) + 1e-12
    if name == "loop duration":
        loops = Noisy(table.values[1], table.sigma)
        loops = loops if loops.values.max() > SURE * loops.sigma else table.summed(0)
        return np.stack([np.ones(len(loops.values)), tail_shares(loops)])
    return np.ones(table.values.shape)


def _without_far_noise(table: Noisy) -> Noisy:
    """NaN far out in a tail. Fitted as it is, noise there would make trips that last for days."""
    if not table.sigma:
        return table
    rows = [Noisy(row, table.sigma) for row in table.values.reshape(-1, table.values.shape[-1])]
    # A row in which nothing stands out says nothing.
    kept = [
        np.where(np.arange(len(row.values)) < row.clear_cells(), row.values, np.nan)
        * (row.values.max() > SURE * row.sigma)
        for row in rows
    ]
    return Noisy(np.reshape(kept, table.values.shape), table.sigma)


def _related(table: Noisy) -> np.ndarray:
    """Counts that lean towards independence, with none in the cells that look impossible."""
    if not table.sigma:
        return table.values
    counts = table.values.reshape(-1, table.values.shape[-1])
    rows, columns = (Noisy(counts, table.sigma).summed(axis).cleaned() for axis in (1, 0))
    usual = np.outer(rows, columns) / columns.sum()
    seen = Noisy(counts, table.sigma)
    # The faint cells together show how much of their usual count they hold, which may be nothing.
    faint = counts < IMPOSSIBLE * table.sigma
    lacking = faint & (usual > table.sigma / 2)
    held, noise = counts[lacking].sum(), IMPOSSIBLE * table.sigma * np.sqrt(lacking.sum())
    if noise < usual[lacking].sum() / 2:
        # A value that is rare everywhere cannot show where it is missing.
        shown = faint & (~faint).any(1, keepdims=True) & (~faint).any(0)
        usual = np.where(shown, usual * (held > noise) * min(held / usual[lacking].sum(), 1), usual)
    estimate = seen.shrunk(usual, 1.0) * (usual > 0)
    return np.asarray(estimate.reshape(table.values.shape))
