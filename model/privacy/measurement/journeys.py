"""Each unit's rows as samples."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tggan.model.core.arrays import Ints, places_in_runs
from tggan.model.core.dataset import Dataset
from tggan.model.core.ordering import firsts_of_runs, order_by
from tggan.model.core.timeline import Timeline
from tggan.model.privacy.hops import LONGEST
from tggan.model.privacy.measurement.times import window_and_tick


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
        times = dataset.rows["time"].to_numpy()
        keys = [unit, *(dataset.rows[key].to_numpy() for key in dataset.ids)]
        rows = order_by(*keys, times)
        window, tick = window_and_tick(timeline, times[rows])
        runs = np.diff(firsts_of_runs(*(key[rows] for key in keys), window), append=len(rows))
        starts = np.flatnonzero(places_in_runs(runs) % LONGEST == 0)
        return cls(rows, unit[rows], window, tick, np.diff(starts, append=len(rows)))
