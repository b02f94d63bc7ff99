"""Give each person the one among a network's samples that is most like their own day."""

from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Arrays, Ints, places_in_runs
from tggan.model.core.hashing import combine
from tggan.model.core.ordering import firsts_of_runs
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


def orders_for(days: Samples, own_lengths: Ints, planned: Orders) -> Orders:
    """The people's windows and contexts. The longest planned samples go to the longest days."""
    lengths = np.empty_like(planned.lengths)
    lengths[np.lexsort((own_lengths, days.window))] = planned.lengths[
        np.lexsort((planned.lengths, planned.window))
    ]
    return Orders(days.window, days.context, lengths, typical=planned.typical)


def with_owners(schema: Schema, samples: Samples, orders: Orders, days: Samples) -> Samples:
    """`days` are how the people's own begin, and the samples were drawn to their `orders`.

    A network tells short windows apart only by their context, so those can trade samples.
    """
    window = orders.window * (not schema.timeline.kind_sizes)
    kind = np.unique(combine(window, orders.lengths, *orders.context.T), return_inverse=True)[1]
    openings = (_openings(each, schema.timeline.ticks) for each in (samples, days))
    owned = samples.take(_matches(kind, *openings))
    return without_overlaps(schema, replace(owned, window=days.window, unit=days.unit))


def _matches(kind: Ints, samples: Arrays, days: Arrays) -> Ints:
    """The sample for each day, which is always of its kind."""
    matches, taken = np.full(len(kind), -1), np.zeros(len(kind), bool)
    for shared in LIKENESS:
        key, sample = _by_key(kind, samples, shared, np.flatnonzero(~taken))
        wanted, day = _by_key(kind, days, shared, np.flatnonzero(matches < 0))
        # The nth day with a key gets the nth sample with it.
        nth = places_in_runs(np.diff(firsts_of_runs(wanted), append=len(wanted)))
        at = np.searchsorted(key, wanted) + nth
        met = np.flatnonzero(np.append(key, -1).take(at, mode="clip") == wanted)
        matches[day[met]], taken[sample[at[met]]] = sample[at[met]], True
    return matches


def _by_key(kind: Ints, openings: Arrays, shared: tuple[str, ...], some: Ints) -> tuple[Ints, Ints]:
    """Their keys in order, and whose each is. A key is the kind and a hash of what is shared."""
    bits = len(kind).bit_length()
    hashed = combine(*(openings[name][some] for name in shared)) >> (2 * bits + 1)
    packed = np.sort(kind[some] << (63 - bits) | hashed.view(np.int64) << bits | some)
    return packed >> bits, packed & ((1 << bits) - 1)


def _openings(samples: Samples, ticks: int) -> Arrays:
    first = samples.starts
    return {
        "source": samples.source[first],
        "target": samples.target[first],
        "hour": samples.tick[first] * 24 // ticks,
        "daytime": samples.tick[first] * 6 // ticks,
    }
