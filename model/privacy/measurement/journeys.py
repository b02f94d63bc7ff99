"""Each unit's rows as samples."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from tggan.model.arrays import Ints, places_in_runs
from tggan.model.dataset import Dataset
from tggan.model.privacy.hops import LONGEST
from tggan.model.privacy.measurement.times import window_and_tick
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
