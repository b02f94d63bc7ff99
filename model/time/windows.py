"""Cut a dataset into samples. This compares rows of different people, so it is not private."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.core.dataset import Dataset
from tggan.model.core.ordering import firsts_of_runs, order_by
from tggan.model.core.timeline import Timeline
from tggan.model.time.strays import strays
from tggan.model.time.window_lengths import fit_timeline


@dataclass(frozen=True)
class WindowedRows:
    timeline: Timeline
    rows: Ints  # (edges,) positions in the dataset, by sample and then time; ties keep their order
    tick: Ints  # (edges,)
    window: Ints  # (samples,) ascending
    lengths: Ints  # (samples,)
    unit: Ints | None  # (samples,) the person's code


def choose_timeline(dataset: Dataset) -> Timeline:
    return fit_timeline(dataset, _kept_rows(dataset))


def cut(dataset: Dataset) -> WindowedRows:
    rows = _kept_rows(dataset)
    timeline = fit_timeline(dataset, rows)
    return _cut(dataset, in_windows(rows, timeline, "sample" in rows), timeline)


def cut_by(dataset: Dataset, timeline: Timeline, first: int, last: int) -> WindowedRows:
    """On a timeline that other rows settled, without the rows that its windows do not hold."""
    rows = dataset.rows.select("time", *dataset.ids).with_row_index("row")
    rows = rows.filter(pl.col("time") >= timeline.time(np.array(first)) - timeline.step / 2)
    tick = pl.col("position") - pl.col("window") * timeline.stride
    held = pl.col("window").is_between(first, last) & (tick < timeline.ticks)
    return _cut(dataset, in_windows(rows, timeline, "sample" in rows).filter(held), timeline)


def _cut(dataset: Dataset, rows: pl.DataFrame, timeline: Timeline) -> WindowedRows:
    keys = {key: rows[key].to_numpy() for key in ("window", *dataset.ids)}
    tick = rows["position"].to_numpy() - keys["window"] * timeline.stride
    order = order_by(*keys.values(), tick)
    firsts = firsts_of_runs(*(key[order] for key in keys.values()))
    return WindowedRows(
        timeline,
        rows=rows["row"].to_numpy()[order].astype(np.int64),
        tick=tick[order],
        window=keys["window"][order[firsts]],
        lengths=np.diff(firsts, append=len(rows)),
        unit=keys["person"][order[firsts]].astype(np.int64) if "person" in keys else None,
    )


def in_windows(rows: pl.DataFrame, timeline: Timeline, by_sample: bool) -> pl.DataFrame:
    """Add `position` and `window`. With `by_sample`, a row takes its sample's first window."""
    position = pl.col("position")
    anchor = position.min().over("sample") if by_sample else position
    placed = rows.with_columns(position=timeline.position(rows["time"].to_numpy()))
    return placed.with_columns(window=anchor // timeline.stride)


def _kept_rows(dataset: Dataset) -> pl.DataFrame:
    rows, stray = dataset.rows.select("time", *dataset.ids).with_row_index("row"), strays(dataset)
    return rows.filter(~stray) if stray.any() else rows
