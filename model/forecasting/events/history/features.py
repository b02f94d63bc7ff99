"""The features of a triple. Memory grows with the edges, and no table has a cell for each pair."""

from collections.abc import Iterator

import numpy as np

from tggan.model.core.arrays import Ints, Mask
from tggan.model.forecasting.events.history.activity import (
    TICK_SPANS,
    Activity,
    Moment,
    Preference,
    phases,
)
from tggan.model.forecasting.events.history.events import Events, Triples
from tggan.model.forecasting.events.history.neighbours import Neighbours
from tggan.model.forecasting.events.history.streams import Singles, Stream, decay, locate, log, read

WIDTH = 195  # features
TURN_SPANS = (0.5, 3)  # in bursts, over which it counts who wrote and who was written to
RENEWED_AFTER = 8  # of a node's bursts, when an old neighbour counts as a recent one again


class Pairs:
    """Numbers the pairs that occur from 0. Any other is -1."""

    def __init__(self, first: Ints, second: Ints, nodes: int) -> None:
        self._nodes = nodes
        found, self.of_events = np.unique(first * nodes + second, return_inverse=True)
        self._found = np.r_[found, nodes**2]

    def number(self, first: Ints, second: Ints) -> Ints:
        wanted = first * self._nodes + second
        place = locate(self._found, wanted)
        return np.where(self._found[place] == wanted, place, -1)


class History:
    """`period` is the length of the training data, which is the unit of all ages."""

    def __init__(self, events: Events, period: float) -> None:
        self.events, count, ticks = events, len(events), len(events.times)
        source, target, tick = events.source, events.target, events.tick
        # A contact is an event as seen from either of its ends.
        node, other, when = np.r_[source, target], np.r_[target, source], np.tile(tick, 2)
        self._pairs = Pairs(node, other, events.nodes)
        forward, backward = self._pairs.of_events.reshape(2, count)
        self.sent, self.received = Stream(source, tick, ticks), Stream(target, tick, ticks)
        self.links = links = Stream(forward, tick, ticks)
        self.contacts = Stream(node, when, ticks)
        self.ties = Stream(self._pairs.of_events, when, ticks)
        self.partners = self.contacts.of_rows(other)

        last_link, last_answer = links.of_events(links.earlier), links.before(backward, tick)
        last_sent = self.sent.of_events(self.sent.earlier)
        is_new = last_link == 0
        kinds = [
            ~is_new & (links.tick[last_link] == self.sent.tick[last_sent]),
            (last_answer > 0) & (is_new | (links.tick[last_answer] > links.tick[last_link])),
            is_new & (last_answer == 0),
        ]
        self.burst_sizes = self.sent.of_events(self.sent.burst_sizes())
        times = events.times
        self._sending = Activity(self.sent, times, period, [*kinds, source == target], [is_new])
        self._receiving = Activity(self.received, times, period, kinds, [is_new])
        amounts = [events.copies, 1 / self.burst_sizes]
        self._linking = Activity(links, times, period, kinds[:2], amounts)
        self._of_sent = Preference(links, self.sent)
        self._of_received = Preference(links, self.received)
        self._of_contacts = Preference(self.ties, self.contacts)
        direction = np.repeat([1, -1], count)
        self._node_turns, self._tie_turns = (
            each.sums(each.bursts, TURN_SPANS, each.of_rows(direction))
            for each in (self.contacts, self.ties)
        )

        self._last_target = self.sent.of_rows(target)
        follows = last_sent > 0
        self._steps = Pairs(self._last_target[last_sent][follows], target[follows], events.nodes)
        self._stepping = stepping = Stream(self._steps.of_events, tick[follows], ticks)
        self._step_counts = stepping.sums(stepping.tick, TICK_SPANS[3:])

        clock = self.ties.of_rows(self.contacts.of_events(self.contacts.bursts))
        renewed = self.ties.is_first | (np.diff(clock, prepend=0) > RENEWED_AFTER)
        kept = self.ties.of_events(renewed) & (node != other)
        self._neighbours = Neighbours(node[kept], other[kept], when[kept], ticks, events.hashes)

    def tick(self, triples: Triples) -> Ints:
        return locate(self.events.times, triples.time)

    def pair(self, triples: Triples) -> Ints:
        """The key of each in `links` and `ties`."""
        return self._pairs.number(triples.source, triples.target)

    def occurs(self, triples: Triples) -> Mask:
        """Whether each is an event. This is the label, for times at which there are events."""
        now = self.tick(triples)
        link = self.links.before(self.pair(triples), now + 1)
        return np.asarray((link > 0) & (self.links.tick[link] == now))

    def features(self, triples: Triples) -> Singles:
        """(features, ...). The three arrays have as many dimensions as each other."""
        features, start = np.empty((WIDTH, *triples.target.shape), np.float32), 0
        for part in self._features(triples):
            features[start : (start := start + len(part))] = part
        assert start == WIDTH
        return features

    def _features(self, triples: Triples) -> Iterator[np.ndarray]:
        source, target, now = triples.source, triples.target, self.tick(triples)
        moment = Moment(triples.time, now, phases(triples.time))
        sent, received, contacts = (
            [stream.before(node, now) for node in (source, target)]
            for stream in (self.sent, self.received, self.contacts)
        )
        for end, pair in enumerate([self.pair(triples), self._pairs.number(target, source)]):
            link, tie = self.links.before(pair, now), self.ties.before(pair, now)
            yield from self._sending.features(sent[end], moment)
            yield from self._receiving.features(received[end], moment)
            yield from self._linking.features(link, moment)
            yield from self._of_sent.features(link, sent[end])
            yield from self._of_received.features(link, received[1 - end])
            yield from self._of_contacts.features(tie, contacts[end])
            yield read(self._node_turns, contacts[end])
        yield read(self._tie_turns, tie)
        yield (source == target)[None]
        yield from self._neighbours.features(source, target, now)
        # How often anyone went on from the source's last target to this one.
        step = np.where(sent[0] > 0, self._steps.number(self._last_target[sent[0]], target), -1)
        row = self._stepping.before(step, now)
        left = decay(now - self._stepping.tick[row], TICK_SPANS[3:])
        yield log(read(self._step_counts, row) * left, 0.1)
