"""Each unit's rows as trips in samples, and votes on the rules that they follow."""

from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Ints, places_in_runs
from tggan.model.core.dataset import Dataset
from tggan.model.core.ordering import firsts_of_runs, order_by
from tggan.model.core.schema import INSTANT_SHARE, Durations, Schema
from tggan.model.core.timeline import Timeline
from tggan.model.marginals.binning import LONGEST
from tggan.model.marginals.trips import Trips
from tggan.model.privacy.measurement.curator import Curator
from tggan.model.privacy.measurement.times import window_and_tick

LONGEST_DURATION = 2**40  # ticks


def as_trips(
    dataset: Dataset, unit: Ints, timeline: Timeline, source: Ints, target: Ints
) -> tuple[Trips, Ints]:
    """The trips, and the row of each. No sample holds two units, or crosses a window's end."""
    times = dataset.rows["time"].to_numpy()
    window, tick = window_and_tick(timeline, times)
    keys = [unit, window, *(dataset.rows[key].to_numpy() for key in dataset.ids)]
    rows = order_by(*keys, times)
    runs = np.diff(firsts_of_runs(*(key[rows] for key in keys)), append=len(rows))
    starts = np.flatnonzero(places_in_runs(runs) % LONGEST == 0)
    duration = np.full(len(rows), -1)
    if dataset.layout.having("end_time"):
        lasted = (dataset.rows["end_time"].to_numpy() - times)[rows] / timeline.step
        duration = np.rint(np.where(lasted >= 0, lasted, -1).clip(max=LONGEST_DURATION))
    if not dataset.layout.directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    trips = Trips.of(
        np.diff(starts, append=len(rows)),
        unit=unit[rows],
        window=window[rows],
        weekday=timeline.weekday_kind(window[rows]).astype(np.int8),
        source=source[rows],
        target=target[rows],
        tick=tick[rows],
        duration=duration.astype(np.int64),
    )
    return trips, rows


def vote_rules(
    curator: Curator, share: float, schema: Schema, trips: Trips, chains: bool
) -> Schema:
    """Whether edges loop, tie, overlap or last no time. Without `chains`, each row is a sample."""
    loops = curator.vote("loops", share, trips.unit, trips.loop, 2).last_voted() == 1
    schema = replace(schema, loops=loops or len(schema.nodes.names) == 1)
    later, gap = trips.place > 0, trips.tick - trips.earlier(trips.tick)
    if schema.layout.having("end_time"):
        known = trips.duration >= 0
        lasting = curator.count(
            "instants", share, trips.unit[known], (trips.duration[known] > 0) * 1, (2,)
        ).cleaned()
        pause = None
        if chains:
            follows = trips.last_duration >= 0
            tightness = 1 - (gap - trips.last_duration).clip(-1, 1)[follows]
            overlaps = curator.count("overlaps", share, trips.unit[follows], tightness, (3,))
            pause = (1, 0, None)[overlaps.last_voted()]
        shortest = int(lasting[0] <= 2 * INSTANT_SHARE * lasting.sum())
        schema = replace(schema, durations=Durations(1, shortest, pause))
    if chains and schema.min_gap == 0:
        ties = curator.vote("ties", share, trips.unit[later], (gap[later] == 0) * 1, 2)
        schema = replace(schema, ties=ties.last_voted() == 1)
    return schema
