"""The tables of volume, of a sample's course, of flows, and of end times and attributes."""

from dataclasses import replace

import numpy as np
import polars as pl

from tggan.model.arrays import Floats, Ints, Mask
from tggan.model.dataset import Dataset
from tggan.model.layout import Column
from tggan.model.privacy import hops as cells
from tggan.model.privacy.hops import Hops
from tggan.model.privacy.measurement.attributes import select_values, vote_constant
from tggan.model.privacy.measurement.journeys import Counter
from tggan.model.privacy.noisy import Noisy
from tggan.model.schema import Attribute, Durations
from tggan.model.timeline import Timeline

MOST_DENSE_NODES = 700  # OpenDP draws about 80,000 cells a second
MOST_PAIRS = 8  # for each unit
INSTANT_SHARE = 0.1


def count_dates(counter: Counter, windows: Ints, window: Ints) -> Noisy:
    cell = np.searchsorted(windows, window)
    return counter.count("dates", cell, windows.shape, np.isin(window, windows))


def count_course(counter: Counter, hops: Hops) -> None:
    # Counted by edge, so that noise in a bin of long samples adds few edges.
    length = cells.bin_of(hops.place + hops.left + 1, cells.LENGTH_CUTS)
    bins = len(cells.LENGTH_CUTS) - 1
    counter.count("lengths", hops.rest_day * bins + length, (2, bins))
    for table in cells.HOP_TABLES:
        cell = table.cells(hops)
        counter.count(table.name, cell, table.shape, table.counts(hops))


def count_sources(counter: Counter, nodes: int, source: Ints, day_part: Ints) -> None:
    shape = (nodes, cells.DAY_PARTS)
    counter.count("sources", source * shape[1] + day_part, shape, source < nodes)


def count_flows(
    counter: Counter, nodes: int, source: Ints, target: Ints
) -> list[tuple[int, int]] | None:
    """As finely as the noise allows: by direction, by pair, or only the busiest pairs, returned."""
    counted = (source != target) & (source < nodes) & (target < nodes)
    if nodes > MOST_DENSE_NODES:
        return _count_busiest(counter, nodes, source, target, counted)
    if counter.activity.units.sum() / counter.curator.allowance.noise > nodes**2 / 2:
        counter.count("flows", source * nodes + target, (nodes, nodes), counted)
        return None
    low, high = np.minimum(source, target), np.maximum(source, target)
    pairs = nodes * (nodes - 1) // 2
    counter.count("flows", high * (high - 1) // 2 + low, (pairs,), counted)
    return None


def count_durations(
    counter: Counter, timeline: Timeline, hops: Hops, lasted: Floats, reach: Ints, classes: int
) -> Durations:
    """`lasted` is NaN where the end is unknown, and `reach` is each edge's class of distance."""
    known = lasted >= 0
    cuts = cells.duration_cuts(hops.ticks)
    ticks = np.rint(np.where(known, lasted / timeline.step, 0).clip(max=cuts[-1])).astype(np.int64)
    shape = (classes, cells.DURATION_BINS)
    cell = reach * shape[1] + cells.bin_of(ticks, cuts)
    spread = counter.count("durations", cell, shape, known).cleaned((1,))

    follows = (hops.place > 0) & np.roll(known, 1)
    pause = (hops.tick - hops.before - np.roll(ticks, 1)).clip(-1, 1)
    kinds = counter.count("overlaps", 1 - pause, (3,), follows).last_voted()
    instant = spread[:, 0].sum() > INSTANT_SHARE * spread.sum()
    return Durations(1, 0 if instant else 1, (1, 0, None)[kinds])


def count_attribute(
    counter: Counter, share: float, dataset: Dataset, column: Column, rows: Ints, hops: Hops
) -> Attribute:
    curator, later = counter.curator, hops.place > 0
    # In the file's order: how one unit's samples are ordered can depend on others' rows.
    unit = counter.unit[np.argsort(rows)]
    attribute, codes = select_values(curator, 0.55 * share, column, dataset.rows[column.key], unit)
    codes = codes[rows]
    constant = vote_constant(curator, 0.1 * share, column.key, codes, counter.unit, later)
    shape = (cells.SIZES["occasion"], len(attribute.values))
    counter.count(
        f"shares of {column.key}",
        hops.occasion * shape[1] + codes,
        shape,
        (codes >= 0) & ~(later & constant),
        0.35 * share,
    )
    return replace(attribute, per_sample=constant)


def _count_busiest(
    counter: Counter, nodes: int, source: Ints, target: Ints, counted: Mask
) -> list[tuple[int, int]]:
    """The table has the selected pairs, and then for each source, all its other edges."""
    share, pair = counter.shares["flows"], source * nodes + target
    # Sorted, since how one unit's samples are ordered can depend on others' rows.
    order = np.flatnonzero(counted)[np.argsort(pair[counted], kind="stable")]
    keys = pl.DataFrame({"pair": pair[order]})
    selected, _ = counter.curator.select(
        "pairs", 0.6 * share, counter.unit[order], keys, MOST_PAIRS
    )
    busiest = selected["pair"].to_numpy()
    cell = np.where(np.isin(pair, busiest), np.searchsorted(busiest, pair), len(busiest) + source)
    counter.count("flows", cell, (len(busiest) + nodes,), counted, 0.4 * share)
    return [divmod(each, nodes) for each in busiest.tolist()]
