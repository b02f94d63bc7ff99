"""Training examples: real edges, each beside other targets that are drawn at known rates.

With those rates as offsets, a logistic fit estimates each target's own chance, however the others
were drawn (case-control sampling). They are drawn where the doubt is, to waste few of them.
"""

from dataclasses import dataclass

import numpy as np

from tggan.model.core.arrays import Floats, Ints
from tggan.model.forecasting.events.history.events import Triples
from tggan.model.forecasting.events.history.features import History
from tggan.model.forecasting.events.history.streams import locate

ANY_NODE = 5  # draws among all nodes
LATEST_TARGETS = (2, 1000)  # draws, among so many of the graph's latest events
OWN_PARTNERS = ((2, 10), (2, 300))  # draws, among so many of the source's latest contacts
UNSEEN = 0.4  # how many nodes may yet appear, for each that has


@dataclass(frozen=True)
class Candidates:
    """Each is (candidates, edges). The first candidate of an edge is its real target."""

    triples: Triples
    rates: Floats  # how often each is expected among the drawn ones
    weights: Floats


class Sampler:
    """The history's nodes must include `stranger`, which has no edge."""

    def __init__(self, history: History, stranger: int, rng: np.random.Generator) -> None:
        self._history, self._stranger, self._rng = history, stranger, rng
        events = history.events
        arrival = np.full(events.nodes, len(events.times))
        for end in (events.source, events.target):
            np.minimum.at(arrival, end, events.tick)
        self._by_arrival = np.argsort(arrival, kind="stable")
        self._arrivals = arrival[self._by_arrival]
        self._targets, self._partners = _Sequence(events.target), _Sequence(history.partners)

    def candidates(self, rows: Ints) -> Candidates:
        history, events = self._history, self._history.events
        real, now = events.triples(rows), events.tick[rows]
        seen = self.seen(now)
        pool = seen * (1 + UNSEEN) + 1
        place = (self._rng.random((ANY_NODE, len(rows))) * pool).astype(np.int64)
        anyone = np.where(
            place < seen, self._by_arrival[np.minimum(place, seen - 1)], self._stranger
        )
        last = history.contacts.before(real.source, now)
        own = np.where(last > 0, last + 1 - history.contacts.first[last], 0)
        passed = np.searchsorted(events.tick, now)
        windows = [
            _Window(
                self._targets, passed, np.minimum(passed, LATEST_TARGETS[1]), LATEST_TARGETS[0]
            ),
            *(
                _Window(self._partners, last + 1, np.minimum(own, most), draws)
                for draws, most in OWN_PARTNERS
            ),
        ]
        drawn = np.vstack([real.target, anyone, *(each.draw(self._rng) for each in windows)])
        triples = Triples(real.source[None], drawn.clip(0), real.time[None])
        rates = ANY_NODE / pool + sum(each.rate(triples.target) for each in windows)
        # The edges of one burst share one set of false targets between them.
        weights = ((drawn >= 0) & ~history.occurs(triples)) / history.burst_sizes[rows]
        weights[0] = 1
        return Candidates(triples, rates, weights)

    def seen(self, now: Ints) -> Ints:
        """How many nodes have had an edge."""
        return np.searchsorted(self._arrivals, now)

    def seen_nodes(self, now: Ints, count: int) -> Ints:
        """(count, ...) drawn evenly."""
        return self._by_arrival[self._rng.integers(self.seen(now), size=(count, *now.shape))]


class _Sequence:
    """Nodes in an order, with a quick count of any node in any stretch."""

    def __init__(self, nodes: Ints) -> None:
        self.nodes = nodes
        self._places = np.sort(nodes * len(nodes) + np.arange(len(nodes)))

    def count(self, node: Ints, start: Ints, stop: Ints) -> Ints:
        low, high = (locate(self._places, node * len(self.nodes) + at) for at in (start, stop))
        return high - low


@dataclass(frozen=True)
class _Window:
    """For each edge, a stretch of a sequence from which targets are drawn."""

    sequence: _Sequence
    stop: Ints
    length: Ints
    draws: int

    def draw(self, rng: np.random.Generator) -> Ints:
        """(draws, edges), and -1 where the stretch is empty."""
        back = rng.integers(self.length.clip(1), size=(self.draws, len(self.stop)))
        return np.where(self.length > 0, self.sequence.nodes[self.stop - 1 - back], -1)

    def rate(self, node: Ints) -> Floats:
        count = self.sequence.count(node, self.stop - self.length, self.stop)
        return np.asarray(self.draws * count / self.length.clip(1))
