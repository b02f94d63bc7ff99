"""How long edges last, by how far they go, and whether one may overlap the next."""

import numpy as np
from scipy.constants import golden

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.core.schema import INSTANT_SHARE, Durations, Nodes
from tggan.model.privacy.flows import estimate_flows, node_sizes
from tggan.model.privacy.hops import DURATION_BINS, Hops, bin_of, duration_cuts
from tggan.model.privacy.measurement.counter import UNITS_FOR_EACH_CLASS, Counter
from tggan.model.privacy.reach import Reach, distances_between, public_places

MOST_CLASSES = 8


def count_ends(
    counter: Counter,
    nodes: Nodes,
    node_weights: list[float],
    source: Ints,
    target: Ints,
    hops: Hops,
    lasted: Floats,
) -> tuple[Durations, Reach]:
    """`lasted` is in ticks, and NaN where the end is unknown."""
    known, cuts = lasted >= 0, duration_cuts(hops.ticks)
    ticks = np.rint(np.where(known, lasted, 0).clip(max=cuts[-1])).astype(np.int64)
    bins = bin_of(ticks, cuts)

    tables, size = counter.curator.counts, len(nodes.names)
    classes = counter.affordable(UNITS_FOR_EACH_CLASS, MOST_CLASSES)
    reach, places = Reach(), public_places(nodes)
    if classes > 1 and size > 2 and counter.by_direction(size):
        counted = known & (source != target) & (source < size) & (target < size)
        slow = _is_slow(counter, bins, hops.tick, counted)
        low, high = np.minimum(source, target), np.maximum(source, target)
        cell = np.where(slow, high * size + low, low * size + high)
        paces = counter.count("paces", cell, (size, size), counted, 0.9 * counter.spare)
        reach = Reach.by_pace(paces, places, classes)
    elif classes > 1 and size > 2 and counter.all_pairs(size):
        gravity = estimate_flows(tables["flows"], node_sizes(tables["sources"], node_weights))
        distances = distances_between(gravity.places if places is None else places)
        reach = Reach.ranked(distances, gravity.flows, classes)

    cell = reach.of(source, target) * DURATION_BINS + bins
    spread = counter.count("durations", cell, (reach.count, DURATION_BINS), known).cleaned((1,))
    instant = spread[:, 0].sum() > INSTANT_SHARE * spread.sum()

    follows = (hops.place > 0) & np.roll(known, 1)
    pause = (hops.tick - hops.before - np.roll(ticks, 1)).clip(-1, 1)
    tightest = counter.count("overlaps", 1 - pause, (3,), follows).last_voted()
    return Durations(1, 0 if instant else 1, (1, 0, None)[tightest]), reach


def _is_slow(counter: Counter, bins: Ints, tick: Ints, counted: Mask) -> Mask:
    """True as often as the edge's duration is high among all, by a dither from its own tick."""
    table = counter.count("durations overall", bins, (DURATION_BINS,), counted, 0.1 * counter.spare)
    shares = table.shares((0,))
    return np.asarray((np.cumsum(shares) - shares / 2)[bins] > tick * golden % 1)
