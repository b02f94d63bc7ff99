"""The tables of volume, of a sample's course, of flows, and of attributes."""

from dataclasses import replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints, Mask
from tggan.model.core.dataset import Dataset
from tggan.model.core.layout import Column
from tggan.model.core.ordering import order_by
from tggan.model.core.schema import Attribute, Nodes
from tggan.model.privacy import hops as cells
from tggan.model.privacy.hop_tables import HOP_TABLES
from tggan.model.privacy.hops import Hops
from tggan.model.privacy.measurement.attributes import select_values, vote_constant
from tggan.model.privacy.measurement.counter import Counter
from tggan.model.privacy.noisy import Noisy
from tggan.model.privacy.reach import KM_CUTS, distance_bin, public_places

MOST_PAIRS = 8  # for each unit
UNITS_FOR_EACH_PERIOD, MOST_PERIODS = 250, 12  # and for each `Cost.noise`


def count_dates(counter: Counter, windows: Ints, window: Ints) -> Noisy:
    cell = np.searchsorted(windows, window)
    return counter.count("dates", cell, windows.shape, np.isin(window, windows))


def count_course(counter: Counter, hops: Hops) -> None:
    # Counted by edge, so that noise in a bin of long samples adds few edges.
    length = cells.bin_of(hops.place + hops.left + 1, cells.LENGTH_CUTS)
    bins = len(cells.LENGTH_CUTS) - 1
    counter.count("lengths", hops.rest_day * bins + length, (2, bins))
    for table in HOP_TABLES:
        cell = table.cells(hops)
        counter.count(table.name, cell, table.shape, table.counts(hops))


def count_network(
    counter: Counter, selected: Nodes, source: Ints, target: Ints, hops: Hops, day_part: Ints
) -> list[tuple[int, int]] | None:
    """Sources by the part of the day, and flows as finely as the noise allows.

    Flows go by direction, or else by pair, or else only for the busiest pairs, which are returned.
    """
    nodes = len(selected.names)
    leaves, goes = source < nodes, (source != target) & (source < nodes) & (target < nodes)
    directed = counter.by_direction(nodes)
    if directed:
        # Chains and returns come from the hop tables. Where noise allows, they are left out here.
        leaves &= hops.source_move == cells.SOURCE_MOVES - 1
        goes &= hops.target_move == cells.TARGET_MOVES - 1
    counter.count("sources", source * cells.DAY_PARTS + day_part, (nodes, cells.DAY_PARTS), leaves)
    if not counter.all_pairs(nodes):
        return _count_busiest(counter, selected, source, target, goes)
    if directed:
        share = counter.shares["flows"] - counter.spare
        counter.count("flows", source * nodes + target, (nodes, nodes), goes, share)
    else:
        low, high = np.minimum(source, target), np.maximum(source, target)
        counter.count("flows", high * (high - 1) // 2 + low, (nodes * (nodes - 1) // 2,), goes)
    return None


def count_attribute(
    counter: Counter, share: float, dataset: Dataset, column: Column, rows: Ints, hops: Hops
) -> Attribute:
    curator, later = counter.curator, hops.place > 0
    # In the file's order: how one unit's samples are ordered can depend on others' rows.
    unit = np.empty_like(counter.unit)
    unit[rows] = counter.unit
    attribute, codes = select_values(curator, 0.55 * share, column, dataset.rows[column.key], unit)
    codes = codes[rows]
    constant = vote_constant(curator, 0.1 * share, column.key, codes, counter.unit, later)
    periods = counter.affordable(UNITS_FOR_EACH_PERIOD, MOST_PERIODS)
    shape = (2 * periods, len(attribute.values))
    counter.count(
        f"shares of {column.key}",
        hops.occasion(periods) * shape[1] + codes,
        shape,
        (codes >= 0) & ~(later & constant),
        0.35 * share,
    )
    return replace(attribute, per_sample=constant)


def _count_busiest(
    counter: Counter, known: Nodes, source: Ints, target: Ints, counted: Mask
) -> list[tuple[int, int]]:
    """The table has the selected pairs, and then for each source, all its other edges."""
    nodes, places = len(known.names), public_places(known)
    share, pair = counter.shares["flows"], source * nodes + target
    # Sorted, since how one unit's samples are ordered can depend on others' rows.
    order = np.flatnonzero(counted)[order_by(pair[counted])]
    keys = pl.DataFrame({"pair": pair[order]})
    selected, _ = counter.curator.select(
        "pairs", 0.6 * share, counter.unit[order], keys, MOST_PAIRS
    )
    busiest = selected["pair"].to_numpy()
    listed = np.isin(pair, busiest)
    if places is not None:
        far = distance_bin(places, source, target)
        counter.count("distances", far, (len(KM_CUTS) + 1,), counted & ~listed, 0.05 * share)
    cell = np.where(listed, np.searchsorted(busiest, pair), len(busiest) + source)
    counter.count("flows", cell, (len(busiest) + nodes,), counted, 0.35 * share)
    return [divmod(each, nodes) for each in busiest.tolist()]
