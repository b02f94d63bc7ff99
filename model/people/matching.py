"""Give each person the one among a network's samples that is most like their own day."""

from dataclasses import replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.core.hashing import Keys, combine
from tggan.model.core.samples import Orders, Samples
from tggan.model.core.schema import Schema
from tggan.model.people.overnight import without_overlaps

# What a sample and a day should share, from the closest match to the last resort.
LIKENESS = (
    ("source", "target", "hour"),
    ("source", "target", "daytime"),
    ("source", "target"),
    ("source", "hour"),
    ("source", "daytime"),
    ("source",),
    ("hour",),
    (),
)


def orders_for(days: Samples, planned: Orders) -> Orders:
    """The people's windows and contexts. The longest planned samples go to the longest days."""
    lengths = np.empty_like(planned.lengths)
    lengths[np.lexsort((days.lengths, days.window))] = planned.lengths[
        np.lexsort((planned.lengths, planned.window))
    ]
    return Orders(days.window, days.context, lengths, typical=planned.typical)


def with_owners(schema: Schema, samples: Samples, orders: Orders, days: Samples) -> Samples:
    """`days` are the people's own, and the samples were drawn to their `orders`.

    A network tells short windows apart only by their context, so those can trade samples.
    """
    window = orders.window * (not schema.timeline.kind_sizes)
    kind = combine(window, orders.lengths, *orders.context.T)
    left, free = (_openings(each, kind, schema.timeline.ticks) for each in (samples, days))
    owned = samples.take(np.argsort(_owners(left, free)))
    return without_overlaps(schema, replace(owned, window=days.window, unit=days.unit))


def _owners(left: pl.DataFrame, free: pl.DataFrame) -> Ints:
    owner = np.zeros(len(left), np.int64)
    for shared in LIKENESS:
        keys = ["kind", *shared]
        ranked = [
            each.with_columns(rank=pl.int_range(pl.len()).over(keys)) for each in (left, free)
        ]
        pairs = ranked[0].join(ranked[1], on=[*keys, "rank"])
        owner[pairs["number"].to_numpy()] = pairs["number_right"].to_numpy()
        left = left.filter(~pl.col("number").is_in(pairs["number"].implode()))
        free = free.filter(~pl.col("number").is_in(pairs["number_right"].implode()))
    return owner


def _openings(samples: Samples, kind: Keys, ticks: int) -> pl.DataFrame:
    first = samples.starts
    return pl.DataFrame(
        {
            "kind": kind,
            "source": samples.source[first],
            "target": samples.target[first],
            "hour": samples.tick[first] * 24 // ticks,
            "daytime": samples.tick[first] * 6 // ticks,
        }
    ).with_row_index("number")
