"""How lately, how often and in what manner a key, such as a source or a pair, has had events."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.timeline import DAY, WEEK
from tggan.model.forecasting.events.history.streams import Singles, Stream, decay, log, read

# Spans count the graph's distinct times, or a key's own bursts, so they suit any unit and pace.
TICK_SPANS = (20, 200, 2000, 20_000, np.inf)
OWN_SPANS = (1.5, 6, 24, 100)
LONG = TICK_SPANS[3]
CYCLES = (DAY, WEEK)


@dataclass(frozen=True)
class Moment:
    """Times that are asked about."""

    time: Floats
    tick: Ints  # how many of the graph's times are strictly earlier
    phases: Singles  # (2 * cycles, ...)


def phases(time: Floats) -> Singles:
    angles = np.array([time % cycle * (2 * np.pi / cycle) for cycle in CYCLES], np.float32)
    return np.concatenate([np.cos(angles), np.sin(angles)])


class Activity:
    def __init__(
        self,
        stream: Stream,
        times: Floats,
        period: float,
        kinds: list[np.ndarray],
        amounts: list[np.ndarray],
    ) -> None:
        """`kinds` are summed as shares of the key's latest events, and `amounts` as totals."""
        self.stream, self._period = stream, period
        time = times[stream.tick]
        time[0] = -np.inf
        earlier = stream.earlier
        self._times = np.column_stack(
            [time[rows] for rows in (slice(None), earlier, earlier[earlier], stream.first)]
        )
        time[0] = times[0]
        counts = stream.sums(stream.tick, TICK_SPANS)
        shares = stream.sums(
            stream.bursts, OWN_SPANS[1:3], np.ones(len(stream)), *map(stream.of_rows, kinds)
        )
        shares[:, 2:] /= np.tile(shares[:, :2] + 1, len(kinds))
        shares[:, :2] = log(shares[:, :2])
        parts = [
            counts,
            stream.sums(stream.tick, [LONG], *phases(time)) / (counts[:, 3:4] + 1),
            stream.sums(stream.tick, TICK_SPANS[2:4], *map(stream.of_rows, amounts)),
            shares,
        ]
        self._table = np.hstack(parts)
        self._cuts = np.cumsum([part.shape[1] for part in parts[:-1]])

    def features(self, row: Ints, moment: Moment) -> Iterator[Singles]:
        counts, usual, amounts, shares = np.split(read(self._table, row), self._cuts)
        ages = np.minimum(moment.time - read(self._times, row), 3 * self._period)
        ticks = np.where(row > 0, moment.tick - self.stream.tick[row], 10 * int(LONG))
        left = decay(ticks, TICK_SPANS)
        yield log(counts * left)
        yield log(ages / self._period, 1e-12)
        yield log(amounts.reshape(-1, 2, *row.shape) * left[2:4]).reshape(-1, *row.shape)
        yield np.add(*np.split(usual * moment.phases, 2))
        yield np.stack([log(ticks, 1), row > 0])
        yield shares


class Preference:
    """A pair's share of one node's latest events, by that node's own clock."""

    def __init__(self, pairs: Stream, nodes: Stream) -> None:
        """Both streams hold the same events."""
        self._nodes = nodes
        self._clock = pairs.of_rows(nodes.of_events(nodes.bursts))
        self._own = pairs.sums(self._clock, OWN_SPANS)
        self._all = nodes.sums(nodes.bursts, OWN_SPANS) + np.float32(1e-3)

    def features(self, pair_row: Ints, node_row: Ints) -> Iterator[Singles]:
        since = np.where(pair_row > 0, self._nodes.bursts[node_row] - self._clock[pair_row], 3000)
        share = read(self._own, pair_row) * decay(since, OWN_SPANS) / read(self._all, node_row)
        yield log(share, 0.002)
        yield log(since, 0.3)[None]
