"""Plan a request to a model of lasting ties: its number of nodes, and dates beyond its period."""

import math

import numpy as np

from tggan.model.core.arrays import Ints, Mask
from tggan.model.core.samples import GraphOrders, Orders
from tggan.model.core.schema import Lasting, Schema
from tggan.model.core.timeline import DAY, WEEK
from tggan.model.errors import InputError
from tggan.model.generation.calendar import NO_DONOR
from tggan.model.options.generation import GenerationOptions

SAMPLE_EDGES = 200_000  # a window of a grown graph is split into samples of at most about this
STRETCH_SHARE = 0.25  # of the period
# Where no pair repeats, a worker remembers the pairs of each lap and layer.
MOST_DRAWS, MOST_REMEMBERED = 400, 10_000_000


def lasting_plan(schema: Schema, options: GenerationOptions) -> "LastingPlan | None":
    if options.node_count is not None and schema.lasting is None:
        raise InputError(
            "Only a model of one long graph can change its number of nodes. Train one with "
            "engine=ties, or use scale for more edges among the same nodes.",
            "node_count",
        )
    if options.node_count is not None and options.samples is not None:
        raise InputError(
            "samples and node_count both set the size. Give one of them.", "node_count"
        )
    return LastingPlan(schema, schema.lasting, options) if schema.lasting else None


class LastingPlan:
    """Outside its period, the graph runs in laps over a typical stretch, with new ties in each."""

    def __init__(self, schema: Schema, lasting: Lasting, options: GenerationOptions) -> None:
        self._lasting, self._seed = lasting, options.seed or 0
        self._known, self._edges = np.array(schema.volumes.window), np.array(schema.volumes.length)
        self._nodes = options.node_count or lasting.nodes
        blocks = math.ceil(self._nodes / lasting.nodes)
        self.parts = math.ceil(blocks / max(SAMPLE_EDGES // int(self._edges.max()), 1))
        self.lengths = np.ceil(self._edges * (self._nodes / lasting.nodes / self.parts)).astype(int)
        self._stretch = _typical_stretch(schema, self._known, self._edges)
        self._layers = 1

    def donors(self, windows: Ints) -> Ints:
        """The position among the training windows of the one that each follows, or `NO_DONOR`."""
        start, stop = self._stretch
        donor = start + (windows - start) % (stop - start)
        position = np.searchsorted(self._known[:-1], donor)
        return np.where(self._known[position] == donor, position, NO_DONOR)

    def count(self, windows: Ints, typical: Mask, samples: Ints) -> None:
        """Take note of each window's number of samples, and refuse what would repeat a pair."""
        self._layers = max(math.ceil(samples.max(initial=0) / self.parts), 1)
        draws = (int(self._laps(windows, typical)[samples > 0].max(initial=0)) + 1) * self._layers
        most = min(MOST_DRAWS, max(MOST_REMEMBERED // int(self._edges.sum()), 4))
        if not self._lasting.repeats and draws > most:
            raise InputError(
                "No pair repeats in this graph, and this request lies too far beyond it to keep "
                "that so. Ask for nearer dates or a lower scale; node_count gives a larger graph.",
                "scale" if self._layers > 1 else "end",
            )

    def orders(self, orders: Orders, donor: Ints, place: Ints) -> GraphOrders:
        """`place` numbers the samples within each window."""
        assert orders.typical is not None
        layer, part = np.divmod(place, self.parts)
        return GraphOrders(
            **vars(orders),
            donor=self._known[donor],
            lap=self._laps(orders.window, orders.typical),
            layer=layer,
            part=part,
            seed=self._seed,
            nodes=self._nodes,
            layers=self._layers,
            parts=self.parts,
            stretch=self._stretch,
        )

    def _laps(self, windows: Ints, typical: Mask) -> Ints:
        """0 within the period, 1, 3, 5... after it, and 2, 4, 6... before it."""
        start, stop = self._stretch
        lap, first, last = (
            (each - start) // (stop - start) for each in (windows, *self._known[[0, -1]])
        )
        after = windows >= self._known[-1]
        return np.asarray(np.where(after, 2 * (lap - last) + 1, 2 * (first - lap) + 2) * typical)


def _typical_stretch(schema: Schema, known: Ints, edges: Ints) -> tuple[int, int]:
    """The first and stop window of the whole weeks, or days, whose volumes are the most usual."""
    timeline = schema.timeline
    start, stop = schema.period or (-math.inf, math.inf)
    whole = (start <= known * timeline.stride) & ((known + 1) * timeline.stride <= stop)
    known, edges = (each[whole | ~whole.any()] for each in (known, edges))
    span = int(np.ptp(known)) + 1
    cycles = [each / timeline.length for each in (WEEK, DAY)] if timeline.calendar else []
    cycle = next((round(each) for each in cycles if each <= span and each % 1 == 0), 1)
    length = max(round(len(known) * STRETCH_SHARE / cycle), 1) * cycle
    # A window scores by how much nearer to the median it is than an empty one.
    usual = np.log1p(np.median(edges))
    until = np.r_[0, np.cumsum(usual - np.abs(np.log1p(edges) - usual))]
    firsts = np.minimum(known, known[-1] + 1 - length)[::-1]
    scores = until[np.searchsorted(known, firsts + length)] - until[np.searchsorted(known, firsts)]
    best = int(firsts[scores.round(6).argmax()])
    return best, best + length
