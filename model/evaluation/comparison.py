"""Prepare real, held-out and synthetic edges for comparison, in the real windows and capped."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tggan.model.core.arrays import Mask
from tggan.model.core.attributes import codes_of
from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.layout import Layout
from tggan.model.core.timeline import DAY, HOUR, Timeline
from tggan.model.evaluation.report import Sides, Terms
from tggan.model.reading.summary import people_are
from tggan.model.time.strays import strays
from tggan.model.time.windows import choose_timeline, in_windows

MOST_REAL, MOST_HELD_OUT, MOST_SYNTHETIC = 400_000, 40_000, 100_000


@dataclass(frozen=True)
class Comparison:
    """Each side's units (people, or else samples) are shuffled, so its head is a random subset.

    Edges are sorted by unit, sample and time, with these columns and the attributes:

    - `unit`, `sample`: numbered from 0, and `place`, `length`: in and of the sample.
    - `source`, `target`: positions in `nodes`, which starts with the busiest; `pair`: both.
    - `time`, and `duration` where there are end times: on the layout's axis.
    - `position`, `window`, `tick`: on the timeline, and `gap`: ticks since the edge before.
    """

    edges: Sides[pl.DataFrame]
    nodes: list[str]
    layout: Layout
    timeline: Timeline
    unseen: bool  # whether the generator never saw the held-out side
    real_edges: int  # before the cap

    @property
    def has_clock(self) -> bool:
        timeline = self.timeline
        return timeline.calendar and timeline.step < DAY and max(self._span, timeline.length) > HOUR

    @property
    def has_dates(self) -> bool:
        return self.timeline.calendar and self.timeline.step <= DAY <= self._span

    @property
    def window_name(self) -> str:
        return "day" if self.timeline.calendar and self.timeline.length == DAY else "window"

    @property
    def _span(self) -> float:
        return float(np.ptp(self.edges.real["time"].to_numpy()))

    @property
    def words(self) -> Terms:
        layout = self.layout
        if layout.has_points:
            units = people_are(layout) if layout.having("person") else "samples"
            return Terms("trips", "areas", units)
        if not layout.having("person"):
            trips = layout.directed and layout.having("end_time")
            return (
                Terms("trips", "stops", "samples") if trips else Terms("edges", "nodes", "samples")
            )
        if layout.person_is_node:
            return Terms("edges", "nodes", "people")
        return Terms("trips", "stops", people_are(layout))


@dataclass(frozen=True)
class Whole:
    """Both sides with nobody held out, and with the columns of `Comparison.edges`."""

    real: pl.DataFrame
    synthetic: pl.DataFrame
    nodes: list[str]
    other: int  # the node that stands for dropped ones, or -1
    all_dates: bool  # or only the first ones, of a graph too long to compare


def whole_sides(
    dataset: Dataset, synthetic: pl.DataFrame, timeline: Timeline, until: float, other: str | None
) -> Whole:
    """Each side up to the time `until`, and then capped as the real side of a comparison is."""
    real, made = (
        _sorted_and_capped(
            _with_windows(rows.filter(pl.col("time") <= until), timeline, dataset.ids), MOST_REAL
        )
        for rows in (dataset.rows.filter(~strays(dataset)), synthetic)
    )
    nodes = _busiest_first(Sides(real, real.clear(), made))
    real, made = (_coded(side, nodes, dataset.layout.directed) for side in (real, made))
    return Whole(real, made, nodes, nodes.index(other) if other in nodes else -1, until == np.inf)


def compare(dataset: Dataset, synthetic: pl.DataFrame, unseen: Mask | None = None) -> Comparison:
    """`synthetic` has the form of `Dataset.rows`.

    `unseen` marks the real rows that its generator never saw. Without any, some real people are
    held out here: they give a baseline for fidelity, but cannot test membership.
    """
    timeline, kept = choose_timeline(dataset), ~strays(dataset)
    keys = dataset.ids
    rows = _with_windows(dataset.rows.filter(kept), timeline, keys)
    known = unseen is not None and 0 < unseen[kept].sum() < len(rows)
    if unseen is not None and known:
        aside = pl.Series(unseen[kept])
    else:
        aside = _among_first_units(rows, min(len(rows) // 2, MOST_HELD_OUT), pl.col("until"))
    edges = Sides(
        _sorted_and_capped(rows.filter(~aside), MOST_REAL),
        _sorted_and_capped(rows.filter(aside), MOST_HELD_OUT),
        _sorted_and_capped(_with_windows(synthetic, timeline, keys), MOST_SYNTHETIC),
    )
    nodes = _busiest_first(edges)
    coded = edges.each(lambda side: _coded(side, nodes, dataset.layout.directed))
    return Comparison(coded, nodes, dataset.layout, timeline, bool(known), len(rows))


def _with_windows(rows: pl.DataFrame, timeline: Timeline, keys: list[str]) -> pl.DataFrame:
    """Give each row its window and its unit. Units are hashed, which shuffles them."""
    tick = pl.col("position") - pl.col("window") * timeline.stride
    return in_windows(rows, timeline, "sample" in keys).with_columns(
        unit=pl.col(keys[-1] if keys else "window").cast(pl.Int64).hash(),
        sample=pl.col("sample") if "sample" in keys else 0,
        tick=tick.clip(0, timeline.ticks - 1),
    )


def _among_first_units(rows: pl.DataFrame, edges: int, counted: pl.Expr) -> pl.Series:
    """Mark the rows of each unit whose running count of edges is within `edges`."""
    units = rows["unit"].value_counts().sort("unit").with_columns(until=pl.col("count").cum_sum())
    return rows["unit"].is_in(units.filter(counted <= edges)["unit"].implode())


def _sorted_and_capped(rows: pl.DataFrame, most: int) -> pl.DataFrame:
    """Sort and cap the rows. Samples stay whole, unless one alone exceeds the cap."""
    rows = rows.filter(_among_first_units(rows, most, pl.col("until") - pl.col("count")))
    rows = (
        rows.sort("unit", "window", "sample", "position", maintain_order=True)
        .with_columns(
            unit=pl.col("unit").rle_id().cast(pl.Int64),
            sample=pl.struct("unit", "window", "sample").rle_id().cast(pl.Int64),
        )
        .with_columns(
            place=pl.int_range(pl.len()) - _first_row_of(pl.col("sample")),
            length=pl.len().over("sample").cast(pl.Int64),
        )
        .with_columns(gap=pl.when(pl.col("place") > 0).then(pl.col("position").diff()))
        .head(2 * most)
    )
    if "end_time" in rows.columns:
        return rows.with_columns(duration=(pl.col("end_time") - pl.col("time")).round(6))
    return rows


def _first_row_of(group: pl.Expr) -> pl.Expr:
    return (pl.int_range(pl.len()) * group.ne_missing(group.shift())).cum_max()


def _busiest_first(edges: Sides[pl.DataFrame]) -> list[str]:
    """By the real side alone, so that a choice of busy nodes favours neither of the others."""
    counts = pl.concat(
        side.group_by(node=end).len().select(pl.col("node").cast(pl.String), pl.col("len") * weight)
        for side, weight in zip(edges, (1, 0, 0), strict=True)
        for end in ENDS
    )
    totals = counts.group_by("node").sum()
    return totals.sort("len", "node", descending=[True, False])["node"].to_list()


def _coded(edges: pl.DataFrame, nodes: list[str], directed: bool) -> pl.DataFrame:
    ends = np.stack([codes_of(edges[end], nodes) for end in ENDS])
    source, target = ends if directed else np.sort(ends, axis=0)
    return edges.with_columns(source=source, target=target, pair=source * len(nodes) + target)
