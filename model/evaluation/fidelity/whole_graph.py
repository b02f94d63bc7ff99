"""Measures of one long graph as a whole: what lasts from window to window."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.questions import Grade
from tggan.model.core.timeline import DAY, Timeline
from tggan.model.core.triangles import SimpleGraph, pair_keys
from tggan.model.evaluation.report import WholeMeasure
from tggan.model.time.strays import strays

MOST_EDGES = 200_000
FEWEST_EDGES = 100
GOOD, FAIR = 0.1, 0.25
LEAST_SHARE = 0.25  # a smaller share is judged by its difference, as if it were this large

Kind = Literal["count", "share", "spread", "time"]


class _Measure(NamedTuple):
    name: str
    title: str
    kind: Kind
    value: Floats | float


def compared_until(dataset: Dataset) -> float | None:
    """The last time that is compared, or None if the data is not one long graph."""
    if dataset.ids:
        return None
    times = dataset.rows["time"].filter(~strays(dataset))
    return float(times.sort()[MOST_EDGES]) if len(times) > MOST_EDGES else np.inf


def whole_graph(
    dataset: Dataset, synthetic: pl.DataFrame, timeline: Timeline
) -> list[WholeMeasure]:
    """`synthetic` has all the edges of the real period, at least up to `compared_until`."""
    if (until := compared_until(dataset)) is None:
        return []
    sides = [dataset.rows.filter(~strays(dataset)), synthetic]
    sides = [side.select(*ENDS, "time").filter(pl.col("time") <= until) for side in sides]
    if any(side.is_empty() for side in sides):
        return []
    judged = len(sides[0]) >= FEWEST_EDGES
    real, made = (_measures(side, timeline, dataset.layout.directed) for side in sides)
    return [_compared(*pair, timeline, judged) for pair in zip(real, made, strict=True)]


def overall(measures: list[WholeMeasure]) -> Grade:
    """By the mean error, where each counts as at most 1."""
    errors = [min(each.error or 0, 1) for each in measures if each.grade != "too_little_data"]
    return _grade(float(np.mean(errors))) if errors else "too_little_data"


def _measures(rows: pl.DataFrame, timeline: Timeline, directed: bool) -> Iterator[_Measure]:
    rows = rows.sort("time", maintain_order=True)
    codes = pl.concat(rows[end].cast(pl.String) for end in ENDS).rank("dense") - 1
    ends = codes.to_numpy().astype(np.int64).reshape(2, -1)
    source, target = ends if directed else np.sort(ends, axis=0)
    graph, times = SimpleGraph(source, target, int(ends.max()) + 1), rows["time"].to_numpy()
    window = timeline.position(times) // timeline.stride
    columns = {"arc": source << 32 | target, "tie": pair_keys(source, target), "window": window}
    edges, time = pl.DataFrame({**columns, "time": times}), pl.col("time")
    arcs = edges.group_by("arc").agg(pl.len(), time.min())
    lives = pl.DataFrame({"node": ends.ravel(), "time": np.tile(times, 2)})
    lives = lives.group_by("node").agg(time.max() - time.min())
    active = edges.select("arc", "window").unique()
    again = active.join(active.with_columns(pl.col("window") + 1), on=["arc", "window"])
    gaps = edges.select(time.diff().over("arc")).drop_nulls()
    triangles = graph.triangles()

    yield _Measure("nodes", "Nodes", "count", graph.nodes)
    yield _Measure("degree", "Neighbours of a node", "spread", graph.degree.astype(float))
    yield _Measure("lifetime", "Life of a node", "time", lives["time"].to_numpy())
    yield _Measure("new_pairs", "Edges that are a new pair", "share", len(arcs) / len(edges))
    yield _Measure("repeats", "Edges of a pair", "spread", arcs["len"].to_numpy())
    yield _Measure(
        "births", "When pairs first meet", "time", arcs["time"].to_numpy() - timeline.origin
    )
    yield _Measure("gaps", "Time between a pair's edges", "time", gaps["time"].to_numpy())
    could = max((active["window"] < window.max()).sum(), 1)
    yield _Measure("recurrence", "Pairs that recur in the next window", "share", len(again) / could)
    if directed:
        proper = len(np.unique(columns["arc"][source != target]))
        both = 2 * (proper - len(graph.keys)) / max(proper, 1)
        yield _Measure("reciprocity", "Pairs that go both ways", "share", both)
        turned = edges.select((pl.col("arc") != pl.col("arc").shift()).over("tie").sum()).item()
        yield _Measure("replies", "Edges that reply to the last", "share", turned / len(edges))
    yield _Measure("triangles", "Triangles", "count", triangles.sum() / 3)
    yield _Measure("clustering", "Clustering", "share", graph.clustering(triangles).mean())


def _compared(real: _Measure, made: _Measure, timeline: Timeline, judged: bool) -> WholeMeasure:
    """A count or a share has a relative error, and a distribution the Kolmogorov-Smirnov one."""
    unit = DAY if real.kind == "time" and timeline.calendar else 1
    one, other = (
        float(np.mean(each.value)) / unit if np.size(each.value) else None for each in (real, made)
    )
    error = None
    if one is not None and other is not None:
        if real.kind in ("count", "share"):
            error = abs(other - one) / max(one, LEAST_SHARE if real.kind == "share" else 1)
        else:
            error = _largest_gap(np.sort(real.value), np.sort(made.value))
    grade = _grade(error) if judged and error is not None else "too_little_data"
    title = real.title + (", in days" if unit == DAY else "")
    return WholeMeasure(real.name, title, one, other, error, grade)


def _largest_gap(one: Floats, other: Floats) -> float:
    """Between the cumulative distributions of two sorted samples."""
    below = [np.searchsorted(each, np.r_[one, other], "right") / len(each) for each in (one, other)]
    return float(np.abs(below[0] - below[1]).max())


def _grade(error: float) -> Grade:
    return "good" if error <= GOOD else "fair" if error <= FAIR else "poor"
