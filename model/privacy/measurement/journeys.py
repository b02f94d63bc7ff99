"""Each unit's rows as samples, and how they are counted."""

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
        most, cell = self.activity.most, np.zeros_like(self.unit)
        total = self.curator.count("edges", self.shares["edges"], self.unit, cell, (1,), most)
        return float(max(total.values[0], total.sigma) * most)

    def count(
        self,
        name: str,
        cell: Ints,
        shape: tuple[int, ...],
        repeats: float,
        counted: Mask | slice = slice(None),  # noqa: B008
        share: float | None = None,
    ) -> Noisy:
        """`repeats` is the usual chance that two of a unit's rows fall in one cell."""
        share = share or self.shares[name]
        sigma = self.curator.allowance.noise / np.sqrt(share)
        bound = self.activity.bound(sigma, int(np.prod(shape)), repeats)
        return self.curator.count(name, share, self.unit[counted], cell[counted], shape, bound)
