"""Measure a synthetic population as the real one was measured: a parametric bootstrap."""

import math
from dataclasses import replace

import numpy as np
import polars as pl
from opendp.mod import Measurement

from tggan.model.core.arrays import Ints, sum_by
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema
from tggan.model.core.shards import Shards
from tggan.model.marginals.exact import trips_of
from tggan.model.marginals.noisy import BOUNDING, Noisy
from tggan.model.marginals.survey import survey
from tggan.model.marginals.survey.counter import Marginals
from tggan.model.privacy.accounting.cost import Cost
from tggan.model.privacy.measurement.counter import NoisyCounter
from tggan.model.privacy.measurement.curator import WHOLE, Curator
from tggan.model.privacy.measurement.octaves import Octaves
from tggan.model.privacy.measurement.units import AUDITED_EVERY
from tggan.model.privacy.tables import Tables

SURVEY_STARTS = "date"  # the step with which the schema is settled
# In standard deviations of a total's noise: the rows beyond its bound that the activity's octaves
# show roughly, and at most, those of an octave that is lost in their noise.
BEYOND_BOUND, HIDDEN = 0.5, 2.0


class _SeededCurator(Curator):
    """Its noise follows from a seed, so it is for synthetic rows alone."""

    def __init__(self, allowance: Cost, rng: np.random.Generator) -> None:
        super().__init__(allowance)
        self._rng = rng

    def add_noise(self, name: str, sums: Ints, gaussian: Measurement) -> Ints:
        noise = self._rng.normal(0, WHOLE * self.costs[name].noise, len(sums))
        return sums + noise.astype(np.int64)

    def keep_heavy(self, name: str, sums: pl.DataFrame, selection: Measurement) -> pl.DataFrame:
        cost = self.costs[name]
        noisy = self.add_noise(name, sums["weight"].to_numpy(), selection)
        height = math.sqrt(-2 * math.log(max(cost.selection_delta, 1e-300)))
        return sums.with_columns(weight=noisy).filter(noisy > WHOLE * (1 + height * cost.noise))


class Replay:
    """`scale` is the size of a synthetic population, as a share of the real one."""

    def __init__(self, tables: Tables, schema: Schema, scale: float) -> None:
        self._tables, self._schema, self._scale = tables, schema, scale
        self._chains = tables.findings.request.unit != "row"
        self._held_in = 1 - tables.findings.request.audit / AUDITED_EVERY

    def measured(self, samples: Samples, rng: np.random.Generator) -> Marginals:
        trips, real = trips_of(self._schema, samples, self._chains), self._tables.marginals
        costs = self._tables.findings.costs
        if SURVEY_STARTS not in costs:  # release 0.1.0's, whose survey is gone
            tables = {
                name: Noisy(
                    real.binning.count(name, trips) / self._scale
                    + rng.normal(0, BOUNDING * table.sigma, table.values.shape),
                    table.sigma,
                )
                for name, table in real.tables.items()
            }
            return replace(real, tables=tables, volume=tables["date"].shrunk(real.volume, 1.0))
        steps = list(costs)
        allowance = self._scaled(Cost.total(costs[s] for s in steps[steps.index(SURVEY_STARTS) :]))
        whole = Shards.of(trips)
        activity = Octaves.counted(
            _SeededCurator(self._scaled(costs["activity"]), rng), "", 0.99, whole
        )
        counter = NoisyCounter(_SeededCurator(allowance, rng), whole, activity, len(trips.tick), 1)
        found = survey(counter, self._schema, real.binning.windows, real.users, self._chains)
        return aligned(found, self._schema)

    def total_spread(self, samples: Samples) -> float:
        """The total's standard error over the total: noise, the bound, and those held out."""
        found, rows = self._tables.findings, trips_of(self._schema, samples, self._chains).unit
        rows, units = np.bincount(rows), found.costs["edges"].noise
        total = self._tables.marginals.volume.sum() * self._held_in / (1 - (found.left_out or 0))
        if found.total_noise is None:  # release 0.1.0 did not keep it
            octaves = Octaves(sum_by(np.log2(rows[rows > 0]).astype(np.int64), None))
            most = octaves.bound_of_total(self._scaled(found.costs["edges"]).noise)[0]
        else:
            most = found.total_noise * total / units
        # A bound at the top of its octave shows that to be crowded, so the next is hardly empty.
        # The hours of a day limit a vehicle, which has no such tail.
        crowded = (2 ** (math.log2(most + 1) % 1) - 1) ** 4 * (found.request.unit != "vehicle")
        error = units * most / total * math.hypot(1, BEYOND_BOUND, HIDDEN * crowded)
        held_out = (1 / self._held_in - 1) * self._scale * (rows @ rows) / rows.sum() ** 2
        return math.sqrt(error**2 + held_out)

    def _scaled(self, cost: Cost) -> Cost:
        """Fewer units need less noise to be measured as well."""
        return replace(cost, rho=cost.rho * (self._held_in / self._scale) ** 2)


def aligned(marginals: Marginals, schema: Schema) -> Marginals:
    """With its windows counted as the schema counts them."""
    binning, timeline = marginals.binning, schema.timeline
    moved = round((binning.schema.timeline.origin - timeline.origin) / timeline.length)
    binning = replace(binning, schema=schema, windows=binning.windows + moved)
    return replace(marginals, binning=binning)
