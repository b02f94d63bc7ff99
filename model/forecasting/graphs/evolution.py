"""Convert a dataset's edges to snapshots, one for each window that has a link."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.core.attributes import codes_of
from tggan.model.core.dataset import Dataset
from tggan.model.core.layout import Layout
from tggan.model.core.timeline import DAY, WEEK, Timeline
from tggan.model.forecasting import limits
from tggan.model.forecasting.graphs.snapshots import SnapshotSequence
from tggan.model.forecasting.report import ForecastSummary
from tggan.model.generation.sides import sides_of
from tggan.model.options.forecasting import ForecastOptions
from tggan.model.time.strays import strays
from tggan.model.time.windows import choose_timeline

ENDS = ("source", "target")


@dataclass(frozen=True)
class SnapshotWindows:
    """Maps edges to snapshots. If all samples share one window, each sample is a snapshot."""

    layout: Layout
    timeline: Timeline | None  # None for a snapshot of each sample
    numbers: Ints  # of the windows, or samples, that have a link; ascending

    @classmethod
    def of(cls, rows: pl.DataFrame, layout: Layout, timeline: Timeline) -> Self:
        links = (rows["source"].cast(pl.String) != rows["target"].cast(pl.String)).to_numpy()
        numbers = np.unique(_numbers(rows, timeline)[links])
        if len(numbers) == 1 and layout.having("sample") and "sample" in rows.columns:
            return cls(layout, None, np.unique(_numbers(rows, None)[links]))
        return cls(layout, timeline, numbers)

    def snapshots(self, rows: pl.DataFrame, names: pl.Series) -> SnapshotSequence:
        """Edges of other windows are left out."""
        numbers = _numbers(rows, self.timeline)
        kept = np.isin(numbers, self.numbers)
        source, target = (
            rows[end].cast(pl.String).cast(pl.Enum(names)).to_physical().to_numpy()[kept]
            for end in ENDS
        )
        snapshot = np.searchsorted(self.numbers, numbers[kept])
        ends = source.astype(np.int64), target.astype(np.int64)
        return SnapshotSequence.of(
            *ends, snapshot, len(names), self._phases(), self.layout.directed
        )

    def starts(self) -> list[str]:
        """When each snapshot begins, in local time."""
        if self.timeline is None:
            return [f"sample {place}" for place in range(len(self.numbers))]
        times = self.timeline.time(self.numbers)
        if self.layout.axis == "plain":
            return [f"{time:.15g}" for time in times]
        if self.layout.axis == "months":
            return list(map(str, np.rint(times).astype("datetime64[M]")))
        unit, scale = ("s", 1) if self.timeline.length >= 1 else ("us", 10**6)
        return list(map(str, np.rint(times * scale).astype(f"datetime64[{unit}]")))

    def _phases(self) -> Ints:
        """Each snapshot's hour, weekday or month, and then that of the next which is ever used."""
        length = self.timeline.length if self.timeline else 0
        cycle = {"calendar": DAY if length < DAY else WEEK, "months": 12, "plain": 0}
        period = cycle[self.layout.axis] / length if length else 1
        period = round(period) if period >= 1 and abs(period - round(period)) < 1e-6 else 1
        phases = self.numbers % period
        complete = np.ptp(self.numbers) >= period
        wait = ((phases - phases[-1] - 1) % period).min() if complete else 0
        return np.append(phases, (phases[-1] + 1 + wait) % period)


@dataclass(frozen=True)
class Evolution:
    """A graph's snapshots, with the names of its nodes and its windows."""

    names: pl.Series
    windows: SnapshotWindows
    snapshots: SnapshotSequence
    sides: list[bool] | None = None  # which nodes are targets, where no source is ever one

    @classmethod
    def of(
        cls, dataset: Dataset, options: ForecastOptions, timeline: Timeline | None = None
    ) -> Self:
        """`timeline` is for synthetic rows, whose windows are those of their model."""
        if options.window is not None:
            whole = dataset.rows.drop("sample", "person", strict=False)
            asked = replace(dataset.options, window=options.window)
            dataset, timeline = replace(dataset, rows=whole, options=asked), None
        rows = dataset.rows.filter(~strays(dataset))
        windows = SnapshotWindows.of(rows, dataset.layout, timeline or choose_timeline(dataset))
        limits.check_snapshots(len(windows.numbers))
        names = node_names(rows)
        limits.check_nodes(len(names), options)
        snapshots = windows.snapshots(rows, names)
        snapshots = snapshots.accumulated() if options.cumulative else snapshots
        source, target = (codes_of(rows[end].unique(), names.to_list()) for end in ENDS)
        return cls(names, windows, snapshots, sides_of(source, target, len(names)))

    def summary(self, seed: int) -> ForecastSummary:
        snapshots, starts = self.snapshots, self.windows.starts()
        return ForecastSummary(
            nodes=snapshots.nodes,
            snapshots=len(snapshots),
            links=len(snapshots.pairs) // (1 if snapshots.directed else 2),
            directed=snapshots.directed,
            first=starts[0],
            last=starts[-1],
            seed=seed,
        )


def node_names(*tables: pl.DataFrame) -> pl.Series:
    """Sorted, so that a node's number says nothing of when it first appears."""
    ends = [rows[end].unique().cast(pl.String) for rows in tables for end in ENDS]
    return pl.concat(ends).unique().sort().alias("node")


def _numbers(rows: pl.DataFrame, timeline: Timeline | None) -> Ints:
    if timeline is None:
        return rows["sample"].rank("dense").to_numpy().astype(np.int64)
    return timeline.position(rows["time"].to_numpy()) // timeline.stride
