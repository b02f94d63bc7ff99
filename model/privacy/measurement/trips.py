"""Each unit's rows as trips in samples, and votes on the rules that they follow."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tggan.model.core.arrays import Ints, Mask, places_in_runs
from tggan.model.core.attributes import codes_of
from tggan.model.core.dataset import ENDS, UnitRows
from tggan.model.core.hashing import combine, uniform
from tggan.model.core.ordering import firsts_of_runs, order_by
from tggan.model.core.schema import INSTANT_SHARE, Durations, Schema
from tggan.model.core.shards import Shards
from tggan.model.core.timeline import Timeline
from tggan.model.marginals.binning import LONGEST
from tggan.model.marginals.trips import Trips
from tggan.model.privacy.measurement.curator import Curator
from tggan.model.privacy.measurement.times import window_and_tick

LONGEST_DURATION = 2**40  # ticks


@dataclass(frozen=True)
class Travel:
    given: UnitRows  # in the file's order
    trips: Trips
    rows: Ints  # of each trip

    def sampled(self, share: float) -> Mask:
        """About this share of the given rows, by a hash of each one's own trip."""
        trips, among = self.trips, np.ones(len(self.rows), bool)
        if share < 1:
            keys = combine(trips.window, trips.tick, trips.source, trips.target, trips.duration)
            among[self.rows] = uniform(keys) < share
        return among


def are_named(shard: UnitRows, nodes: list[str]) -> Mask:
    """The rows that have both ends among these nodes."""
    source, target = (codes_of(shard.rows[end], nodes) for end in ENDS)
    return np.asarray(np.maximum(source, target) < len(nodes))


def as_trips(shard: UnitRows, timeline: Timeline, nodes: list[str], other: bool) -> Travel:
    """No sample holds two units, or crosses a window's end.

    An end that is not among `nodes` gets the next code, or without `other` drops its row.
    """
    shard = shard if other else shard.only(are_named(shard, nodes))
    dataset, unit = shard.dataset, shard.unit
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
    source, target = (codes_of(dataset.rows[end], nodes) for end in ENDS)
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
    return Travel(shard, trips, rows)


def vote_rules(
    curator: Curator, share: float, schema: Schema, shards: Shards[Travel], chains: bool
) -> Schema:
    """Whether edges loop, tie, overlap or last no time. Without `chains`, each row is a sample."""
    nodes = len(schema.nodes.names)
    # Only a small minority of rows loop, so this vote also takes the shares of those on chains.
    votes = curator.vote(
        "loops",
        share * (1 if chains else 3),
        shards,
        partial(_loops, nodes - schema.other_loops),
        2,
    )
    schema = replace(schema, loops=votes.last_voted(minority=0) == 1 or nodes == 1)
    if schema.layout.having("end_time"):
        lasting, pause = curator.count("instants", share, shards, _lasting, (2,)).cleaned(), None
        if chains:
            overlaps = curator.count("overlaps", share, shards, _tightness, (3,))
            pause = (1, 0, None)[overlaps.last_voted()]
        shortest = int(lasting[0] <= 2 * INSTANT_SHARE * lasting.sum())
        schema = replace(schema, durations=Durations(1, shortest, pause))
    if chains and schema.min_gap == 0:
        ties = curator.vote("ties", share, shards, _ties, 2)
        schema = replace(schema, ties=ties.last_voted() == 1)
    return schema


def _loops(named: int, shard: Travel) -> tuple[Ints, Ints]:
    return shard.trips.unit, shard.trips.loop * (shard.trips.source < named)


def _lasting(shard: Travel) -> tuple[Ints, Ints]:
    known = shard.trips.duration >= 0
    return shard.trips.unit[known], (shard.trips.duration[known] > 0) * 1


def _tightness(shard: Travel) -> tuple[Ints, Ints]:
    trips = shard.trips
    follows, gap = trips.last_duration >= 0, trips.tick - trips.earlier(trips.tick)
    return trips.unit[follows], 1 - (gap - trips.last_duration).clip(-1, 1)[follows]


def _ties(shard: Travel) -> tuple[Ints, Ints]:
    trips = shard.trips
    later = trips.place > 0
    return trips.unit[later], (trips.tick == trips.earlier(trips.tick))[later] * 1
