"""Split very long samples into several walks, each with a segment of the window.

Walks are extended in parallel, so a day of 50,000 edges takes no more steps than one of 500. The
segments follow the time quantiles of a real sample, which keeps the time profile realistic.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tggan.model.core.arrays import Floats, Ints, places_in_runs
from tggan.model.core.samples import Orders, Samples
from tggan.model.core.schema import Schema

WALK_EDGES = 500
# A person's habits would not carry over from one walk to the next, so their samples are cut later.
LONGEST_GRAPH, LONGEST_PERSON = 1000, 5000
QUANTILES, MOST_LONG_SAMPLES = 257, 2000


class Segments(NamedTuple):
    """Each is (walks,). The walks of a sample lie end to end."""

    sample: Ints
    lengths: Ints
    start: Ints  # the earliest tick allowed
    stop: Ints  # the one after the latest


def real_segments(schema: Schema, samples: Samples) -> Segments:
    sample, first, lengths = _divide(schema, samples.lengths)
    start = np.where(first > 0, samples.tick[samples.starts[sample] + first], 0)
    return Segments(sample, lengths, start, _stops(schema, first, start))


def time_quantiles(schema: Schema, samples: Samples) -> Tensor:
    """(long samples, 1 + QUANTILES): the window of each, and the quantiles of its ticks."""
    long = np.flatnonzero(samples.lengths > _longest(schema))
    long = long[:: len(long) // MOST_LONG_SAMPLES + 1]
    ranks = np.rint(np.linspace(0, 1, QUANTILES) * (samples.lengths[long, None] - 1)).astype(int)
    ticks = samples.tick[samples.starts[long, None] + ranks]
    return torch.tensor(np.column_stack([samples.window[long], ticks]))


def draw_segments(schema: Schema, orders: Orders, known: Ints, chance: Floats) -> Segments:
    """`known` comes from `time_quantiles`; `chance` has a uniform number for each order."""
    sample, first, lengths = _divide(schema, orders.lengths)
    start, timeline = np.zeros(len(sample), dtype=np.int64), schema.timeline
    windows, kinds = known[:, 0], timeline.kinds(known[:, 0])
    for long in np.unique(sample[first > 0]):
        window = orders.window[long : long + 1]
        likeness = 2 * (windows == window) + (kinds == timeline.kinds(window)).all(1)
        alike = known[likeness == likeness.max(), 1:]
        later = np.arange(*np.searchsorted(sample, [long, long + 1]))[1:]
        shares = first[later] / (orders.lengths[long] - 1)
        quantiles = alike[int(chance[long] * len(alike))]
        start[later] = np.rint(np.interp(shares, np.linspace(0, 1, QUANTILES), quantiles))
    return Segments(sample, lengths, start, _stops(schema, first, start))


def _longest(schema: Schema) -> int:
    return LONGEST_PERSON if schema.layout.having("person") else LONGEST_GRAPH


def _divide(schema: Schema, lengths: Ints) -> tuple[Ints, Ints, Ints]:
    """For each walk: its sample, the place of its first edge in that, and its length."""
    walks = np.where(lengths > _longest(schema), -(-lengths // WALK_EDGES), 1)
    sample, nth = np.repeat(np.arange(len(lengths)), walks), places_in_runs(walks)
    first, after = (n * lengths[sample] // walks[sample] for n in (nth, nth + 1))
    return sample, first, after - first


def _stops(schema: Schema, first: Ints, start: Ints) -> Ints:
    before_next = np.roll(start, -1) + 1 - schema.min_gap
    return np.where(np.roll(first, -1) > 0, before_next, schema.timeline.ticks)
