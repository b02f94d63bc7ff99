"""Exact tables, for a model without privacy."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints, sum_by, sum_by_cell
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema
from tggan.model.core.shards import Shards
from tggan.model.core.totals import Sums, by_key
from tggan.model.marginals.binning import Binning
from tggan.model.marginals.noisy import Noisy
from tggan.model.marginals.profiles import Profiles
from tggan.model.marginals.survey import survey
from tggan.model.marginals.survey.counter import Marginals
from tggan.model.marginals.trips import Trips

FEWEST_FOR_LISTED, MOST_LISTED = 2, 1_000_000
DELAY_PARTS = 1024  # `Binning.delays` are whole numbers of these


def exact_marginals(schema: Schema, shards: Shards[Samples]) -> Marginals:
    """Of all samples but the held-out ones, which count only towards the volumes."""
    sizes = shards.total("sizes", lambda own: by_key(pl.DataFrame([own.window, own.lengths])))
    window, length, samples = sizes.to_numpy().T
    windows, position = np.unique(window, return_inverse=True)
    volume, days = (sum_by(position, each) for each in (length * samples, samples))
    trips = shards.then(lambda own: trips_of(schema, own.keep_samples(~own.held_out)))
    counter = ExactCounter(trips, volume)
    marginals = survey(counter, schema, windows, np.ones(len(schema.nodes.names)))
    tables = marginals.tables | {"first date": Noisy(days[None].astype(float), 0)}
    binning = replace(marginals.binning, schema=schema, windows=windows)
    return replace(marginals, binning=binning, tables=tables)


def trips_of(schema: Schema, samples: Samples, chains: bool = True) -> Trips:
    """In order of unit, if there are units. Without `chains`, each row is a sample and a unit."""
    unit = np.arange(len(samples.lengths))
    if samples.unit is not None:
        order = np.argsort(samples.unit, kind="stable")
        unit = np.unique(samples.unit[order], return_inverse=True)[1]
        samples = samples.take(order)
    sample = samples.sample
    constant = iter(samples.context[:, len(schema.timeline.kind_sizes) :].T)
    varying = iter(() if samples.values is None else samples.values.T)
    return Trips.of(
        samples.lengths if chains else np.ones_like(sample),
        rules=schema.durations,
        unit=unit[sample] if chains else np.arange(len(sample)),
        window=samples.window[sample],
        weekday=schema.timeline.weekday_kind(samples.window)[sample],
        source=samples.source,
        target=samples.target,
        tick=samples.tick,
        duration=np.full(len(sample), -1) if samples.duration is None else samples.duration,
        values=[
            next(constant)[sample] if each.per_sample else next(varying)
            for each in schema.attributes
        ],
    )


class ExactCounter:
    """`volume` has the trips in each window, of which these are a part."""

    noise = unspent = 0.0

    def __init__(self, trips: Shards[Trips], volume: Floats) -> None:
        self._trips, self._volume = trips, volume
        found = trips.total(
            "activity", lambda own: by_key(pl.DataFrame({"rows": own.rows_of_units}))
        )
        self._rows, self._units = found.filter(pl.col("rows") > 0).sort("rows").to_numpy().T
        self._scale = volume.sum() / (self._rows @ self._units)
        self.trips, self.people = float(volume.sum()), self._units.sum() * self._scale

    def count(self, binning: Binning, table: str, share: float, expected: Floats | None) -> Noisy:
        if table == "date":
            return Noisy(self._volume, 0)
        return self._table(binning, table, lambda own: binning.count(table, own))

    def delays(self, binning: Binning, table: str, share: float, limit: float) -> Noisy:
        def sums(own: Trips) -> Floats:
            return binning.count(table, own, binning.delays(own, limit) * DELAY_PARTS)

        return Noisy(self._table(binning, f"delays by {table}", sums).values / DELAY_PARTS, 0)

    def balance(self, binning: Binning, share: float, expected: Floats) -> Noisy:
        def sums(own: Trips) -> Floats:
            cells, values = (each.ravel() for each in binning.balance(own))
            return sum_by_cell(cells, values, expected.shape)

        return self._table(binning, "balance", sums)

    def count_people(self, binning: Binning, shares: dict[str, float]) -> dict[str, Noisy]:
        def sums(own: Trips) -> Sums:
            profiles = Profiles(binning, own)
            return {name: profiles.count(name) for name in shares}

        found = self._trips.ask(f"people {binning.digest}", sums)
        return {name: Noisy(found[name] * self._scale, 0) for name in shares}

    def busiest_pairs(self, binning: Binning, share: float) -> Ints:
        def pairs(own: Trips) -> Sums:
            pair = (own.source * binning.nodes + own.target)[own.loop == 0]
            return {"pairs": by_key(pl.DataFrame({"pair": pair}))}

        def busiest(totals: Sums) -> Sums:
            found = totals["pairs"].filter(pl.col("weight") >= FEWEST_FOR_LISTED)
            return {"pairs": found.sort(-pl.col("weight"), "pair").head(MOST_LISTED)}

        return np.sort(self._trips.ask("pairs", pairs, busiest)["pairs"]["pair"].to_numpy())

    def activity(self, shares: Floats) -> Floats:
        """As `np.quantile` of all units' rows."""
        last = np.cumsum(self._units) - 1
        ranks = np.column_stack([last - self._units + 1, last]).ravel()
        return np.asarray(np.interp(shares * last[-1], ranks, self._rows.repeat(2)))

    def _table(self, binning: Binning, name: str, sums: Callable[[Trips], Floats]) -> Noisy:
        step = f"{name} {binning.digest}"
        total = self._trips.total(step, lambda own: np.rint(sums(own)).astype(np.int64))
        return Noisy(total * self._scale, 0)
