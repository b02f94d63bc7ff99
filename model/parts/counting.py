"""Count what a part adds to a dataset, and what all of them hold together.

Only the parts that are near it in time are read, and one at a time.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Mask
from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.hashing import Keys, combine
from tggan.model.core.timeline import DAY, Timeline
from tggan.model.parts.description import Added, Part
from tggan.model.parts.stored import StoredDataset
from tggan.model.reading.summary import count_duplicates
from tggan.model.reading.votes.own_cells import OWN_TIME, own_times

_IDS = ("sample", "person")
MOST_COUNTED = 10_000_000  # distinct keys; of more, the count has a standard error of 0.03%


@dataclass(frozen=True)
class Totals:
    """Over all parts, under the names of the summary."""

    edges: int
    nodes: int
    samples: int
    people: int | None
    stray_rows: int
    self_loops: int
    duplicates: int


def counted(stored: StoredDataset, part: Part, earlier: Sequence[Part]) -> Part:
    rows = stored.columns(part, {*ENDS, *_IDS, "time", OWN_TIME, "key"})
    near = [each for each in earlier if are_near(stored, part, each)]
    for other in near:
        rows = rows.filter(~_among(rows["key"], stored.columns(other, {"key"})["key"]))
    usual = rows["time"].is_between(part.first, part.last)
    samples = pl.Series(dtype=pl.UInt64)
    if "sample" not in rows:
        samples = _samples(rows.filter(usual), _timeline(stored))
        for other in near:
            theirs = stored.columns(other, {"person", "time"})
            samples = samples.filter(~_among(samples, _samples(theirs, _timeline(stored))))
    starts = np.array([first for first, _ in part.spans])
    span = np.searchsorted(starts, own_times(rows), side="right") - 1
    added = Added(
        edges=len(rows),
        self_loops=int((rows["source"] == rows["target"]).sum()),
        duplicates=count_duplicates(Dataset(rows, stored.layout, stored.description.options)),
        samples=len(samples),
        stray_rows=int((~usual).sum()),
        spans=tuple(np.bincount(span, minlength=len(starts)).tolist()),
    )
    return replace(part, added=added)


def are_near(stored: StoredDataset, part: Part, other: Part) -> bool:
    """Whether they may share a row or a window. Spans are by the rows' own clocks."""
    timeline, zone_is_open = _timeline(stored), bool(stored.description.undecided)
    slack = timeline.length + DAY * (timeline.calendar and zone_is_open)
    first, last = np.array(part.spans).T
    starts, stops = np.array(other.spans).T
    following = np.searchsorted(stops, first - slack)
    return bool((np.append(starts, np.inf)[following] <= last + slack).any())


def totals(stored: StoredDataset) -> Totals:
    def total(name: str) -> int:
        return sum(getattr(part.added, name) for part in stored.parts)

    layout = stored.layout
    return Totals(
        edges=total("edges"),
        nodes=_distinct(stored, "nodes"),
        samples=_distinct(stored, "samples") if layout.having("sample") else total("samples"),
        people=_distinct(stored, "people") if layout.having("person") else None,
        stray_rows=total("stray_rows"),
        self_loops=total("self_loops"),
        duplicates=total("duplicates"),
    )


def _timeline(stored: StoredDataset) -> Timeline:
    assert stored.description.timeline is not None
    return stored.description.timeline


def _samples(rows: pl.DataFrame, timeline: Timeline) -> pl.Series:
    window = timeline.position(rows["time"].to_numpy()) // timeline.stride
    keys = combine(window, rows["person"].to_numpy() if "person" in rows else 0)
    return pl.Series(_unique(keys[: len(rows)]))


def _among(keys: pl.Series, others: pl.Series) -> Mask:
    return keys.is_in(others.implode()).to_numpy()


def _distinct(stored: StoredDataset, name: str) -> int:
    """In bounded memory: keys are hashes, so the lowest ones show how many there are."""
    if len(stored.parts) == 1:
        return len(stored.keys(stored.parts[0], name))
    lowest: Keys = np.zeros(0, np.uint64)
    for part in stored.parts:
        keys = stored.keys(part, name)
        if len(lowest) > MOST_COUNTED:
            keys = keys[: np.searchsorted(keys, lowest[-1])]
        lowest = _unique(np.concatenate([lowest, keys]))[: MOST_COUNTED + 1]
    if len(lowest) <= MOST_COUNTED:
        return len(lowest)
    estimate = max(MOST_COUNTED * 2**64 // int(lowest[-1]), len(lowest))
    return min(estimate, sum(part.added.edges for part in stored.parts))


def _unique(keys: Keys) -> Keys:
    keys = np.sort(keys)
    return np.compress(np.append(True, keys[1:] != keys[:-1])[: len(keys)], keys)
