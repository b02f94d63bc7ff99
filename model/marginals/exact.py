"""Exact tables, for a model without privacy."""

from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Floats, Ints, sum_by
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema
from tggan.model.marginals.binning import Binning
from tggan.model.marginals.noisy import Noisy
from tggan.model.marginals.profiles import Profiles
from tggan.model.marginals.survey import survey
from tggan.model.marginals.survey.counter import Marginals
from tggan.model.marginals.trips import Trips

FEWEST_FOR_LISTED, MOST_LISTED = 2, 1_000_000


def exact_marginals(schema: Schema, samples: Samples) -> Marginals:
    """Of all samples but the held-out ones, which count only towards the volumes."""
    windows, position = np.unique(samples.window, return_inverse=True)
    volume, days = (sum_by(position, each) for each in (samples.lengths, None))
    counter = _ExactCounter(schema, samples.keep_samples(~samples.held_out), volume)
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


class _ExactCounter:
    noise = unspent = 0.0

    def __init__(self, schema: Schema, samples: Samples, volume: Floats) -> None:
        self._trips = trips_of(schema, samples)
        self._rows = np.unique(self._trips.unit, return_counts=True)[1]
        self._volume, self._scale = volume, volume.sum() / len(samples.tick)
        self.trips, self.people = float(volume.sum()), len(self._rows) * self._scale

    def count(self, binning: Binning, table: str, share: float, expected: Floats | None) -> Noisy:
        if table == "date":
            return Noisy(self._volume, 0)
        return Noisy(binning.count(table, self._trips) * self._scale, 0)

    def delays(self, binning: Binning, table: str, share: float, limit: float) -> Noisy:
        return Noisy(
            binning.count(table, self._trips, binning.delays(self._trips, limit)) * self._scale, 0
        )

    def balance(self, binning: Binning, share: float, expected: Floats) -> Noisy:
        cells, values = (each.ravel() for each in binning.balance(self._trips))
        sums = sum_by(cells + 1, values, expected.size + 1)[1:]
        return Noisy(sums.reshape(expected.shape) * self._scale, 0)

    def count_people(self, binning: Binning, shares: dict[str, float]) -> dict[str, Noisy]:
        profiles, tables = Profiles(binning, self._trips), {}
        for name in shares:
            shape = profiles.shape(name)
            counts = np.bincount(profiles.cells(name) + 1, minlength=np.prod(shape) + 1)[1:]
            tables[name] = Noisy(counts.reshape(shape) * self._scale, 0)
        return tables

    def busiest_pairs(self, binning: Binning, share: float) -> Ints:
        trips = self._trips
        pairs = (trips.source * binning.nodes + trips.target)[trips.loop == 0]
        pairs, counts = np.unique(pairs, return_counts=True)
        busiest = np.argsort(-counts, kind="stable")[:MOST_LISTED]
        return np.sort(pairs[busiest[counts[busiest] >= FEWEST_FOR_LISTED]])

    def activity(self, shares: Floats) -> Floats:
        return np.asarray(np.quantile(self._rows, shares))
