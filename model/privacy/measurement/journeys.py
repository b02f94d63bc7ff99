"""Each unit's rows as samples, and how they are counted."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from tggan.model.arrays import Ints, Mask, places_in_runs
from tggan.model.dataset import Dataset
from tggan.model.privacy.hops import LONGEST
from tggan.model.privacy.measurement.curator import Curator
from tggan.model.privacy.measurement.times import window_and_tick
from tggan.model.privacy.measurement.units import OCTAVES, Activity, octave_of_units
from tggan.model.privacy.noisy import Noisy
from tggan.model.timeline import Timeline

# For each kind of table: the usual chance that two of a unit's rows fall in one cell, and how
# eagerly heavy units are scaled down. Light units go to much the same places as heavy ones, but at
# other times. These set only the bound, so a wrong value costs accuracy and never privacy.
BOUNDS = {
    "dates": (0.01, 3),
    "lengths": (0.25, 3),
    "starts": (0.03, 3),
    "gaps": (0.015, 3),
    "clock": (0.06, 8),
    "halves": (0.05, 8),
    "pace": (0.02, 3),
    "departures": (0.05, 4),
    "arrivals": (0.15, 4),
    "returns": (0.04, 4),
    "sources": (0.06, 10),
    "flows": (0.08, 20),
    "durations": (0.08, 3),
    "overlaps": (0.4, 100),
    "shares": (0.3, 3),
}


@dataclass(frozen=True)
class Journeys:
    """Rows in sample order. No sample holds two units, or crosses the end of a window."""

    rows: Ints  # (edges,) positions in the dataset
    unit: Ints  # (edges,)
    window: Ints  # (edges,)
    tick: Ints  # (edges,)
    lengths: Ints  # (samples,)

    @classmethod
    def of(cls, dataset: Dataset, unit: Ints, timeline: Timeline) -> Self:
        window, tick = window_and_tick(timeline, dataset.rows["time"].to_numpy())
        keys = ["unit", *(key for key in ("sample", "person") if key in dataset.rows), "window"]
        ordered = (
            dataset.rows.with_columns(unit=pl.Series(unit), window=pl.Series(window))
            .select(*keys, "time")
            .with_row_index("row")
            .sort(*keys, "time", "row")
        )
        runs = ordered.select(pl.struct(keys).rle().struct.field("len")).to_series().to_numpy()
        starts = np.flatnonzero(places_in_runs(runs.astype(np.int64)) % LONGEST == 0)
        rows = ordered["row"].to_numpy().astype(np.int64)
        return cls(rows, unit[rows], window[rows], tick[rows], np.diff(starts, append=len(rows)))


@dataclass(frozen=True)
class Counter:
    """Counts rows, with each unit bounded as the noisy activity suggests."""

    curator: Curator
    shares: dict[str, float]
    activity: Activity
    unit: Ints  # (edges,)

    @classmethod
    def of(cls, curator: Curator, shares: dict[str, float], unit: Ints) -> Self:
        octaves = curator.count("activity", shares["activity"], *octave_of_units(unit), (OCTAVES,))
        return cls(curator, shares, Activity.of(octaves), unit)

    def count_edges(self) -> float:
        """Under a bound that hardly anyone reaches, so that bounding does not shrink the volume."""
        share, cell = self.shares["edges"], np.zeros_like(self.unit)
        # The tail that the activity does not show holds about as many units again.
        most = self.activity.rows_exceeded_by(self._sigma(share) / 2)
        total = self.curator.count("edges", share, self.unit, cell, (1,), most)
        return float(max(total.values[0], total.sigma) * most)

    def count(
        self,
        name: str,
        cell: Ints,
        shape: tuple[int, ...],
        counted: Mask | None = None,
        share: float | None = None,
    ) -> Noisy:
        """The first word of `name` is the table's kind, which has a share unless one is given."""
        kind = name.split()[0]
        share = share or self.shares[kind]
        repeats, eagerness = BOUNDS[kind]
        # Bias and noise balance when about this many units are scaled down.
        balance = self._sigma(share) * math.sqrt(math.prod(shape))
        most = self.activity.rows_exceeded_by(eagerness * balance)
        bound = math.sqrt(most + repeats * most * (most - 1))
        rows = slice(None) if counted is None else counted
        return self.curator.count(name, share, self.unit[rows], cell[rows], shape, bound)

    def _sigma(self, share: float) -> float:
        return self.curator.allowance.noise / math.sqrt(share)
