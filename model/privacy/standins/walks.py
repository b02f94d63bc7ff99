"""Stand-in edges, drawn one hop at a time, with factors fitted so that they match the tables."""

from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Floats, Ints, Mask, run_starts
from tggan.model.privacy import hop_tables
from tggan.model.privacy import hops as cells
from tggan.model.privacy.hop_tables import HopTable
from tggan.model.privacy.hops import Hops
from tggan.model.privacy.standins.drawing import choose
from tggan.model.privacy.standins.network import Network
from tggan.model.privacy.tables import Tables

FITTING_EDGES, FITTING_ROUNDS = 40_000, 8
CLOCK_ROUNDS = 3  # the last ones: the tables disagree a little, and the clock is measured best
STEP = 0.7  # of each correction, since several tables pull on one choice at once
SLACK = 1.0  # edges added to a cell on both sides, so that an empty one does not run away
# These start at their own shares, and the others at 1, or the product would count twice.
LEADING = ("starts", "gaps", "departures", "arrivals")


class Walker:
    """Each choice has the weight of its cell's factor in each of the tables that bear on it."""

    def __init__(self, tables: Tables, min_gap: int, rng: np.random.Generator) -> None:
        self.ticks, self.min_gap, self.rng = tables.findings.timeline.ticks, min_gap, rng
        self.loops, self.day_parts = tables.findings.loops, np.array(tables.findings.day_parts)
        self.network = Network(tables)
        self.wanted = {
            table: tables.counts[table.name].shares(table.ordered)
            for table in hop_tables.HOP_TABLES
        }
        self.factors = {
            table: wanted.copy() if table.name in LEADING else np.ones_like(wanted)
            for table, wanted in self.wanted.items()
        }

    def fit(self, rest_day: Ints, lengths: Ints) -> None:
        """By raking: draw some of these samples, move each factor towards its table, and repeat."""
        count = -(-FITTING_EDGES * len(lengths) // lengths.sum())
        for left in reversed(range(FITTING_ROUNDS)):
            some = self.rng.permutation(len(lengths))[:count]
            *_, hops = self.walk(rest_day[some], lengths[some])
            for table, wanted in self.wanted.items():
                if left < CLOCK_ROUNDS and table.name not in ("clock", "halves"):
                    continue
                cell = table.cells(hops)[table.counts(hops)]
                drawn = np.bincount(cell, minlength=wanted.size).reshape(wanted.shape)
                ratio = (wanted * drawn.sum(-1, keepdims=True) + SLACK) / (drawn + SLACK)
                self.factors[table] *= ratio.clip(1 / 4, 4) ** STEP

    def walk(self, rest_day: Ints, lengths: Ints) -> tuple[Ints, Ints, Hops]:
        """rest_day and lengths: (samples,). Returns each edge's source, target and hop."""
        source, target, tick, move = np.zeros((4, lengths.sum()), np.int64)
        starts = run_starts(lengths)
        for place in range(lengths.max()):
            live = np.flatnonzero(lengths > place)
            at = starts[live] + place
            unset = np.zeros((len(at), 1), np.int64)
            hops = Hops(
                self.ticks,
                rest_day=rest_day[live, None],
                place=unset + place,
                left=lengths[live, None] - place - 1,
                before=tick[at - 1, None] if place else unset,
                last_move=move[at - 1, None] if place else unset - 1,
                tick=unset,
                source_move=unset,
                target_move=unset,
            )
            tick[at] = self._draw_tick(hops, place)
            hops = replace(hops, tick=tick[at, None])
            recalled = cells.recall(source, target, at, place)
            source_move, source[at] = self._draw_source(hops, place, recalled)
            hops = replace(hops, source_move=source_move[:, None])
            move[at], target[at] = self._draw_target(hops, place, source[at], recalled)
        return (
            source,
            target,
            Hops.of(self.ticks, rest_day.repeat(lengths), lengths, source, target, tick),
        )

    def _draw_tick(self, hops: Hops, place: int) -> Ints:
        """One tick is offered from each bin, of those that leave room for the edges to come."""
        cuts = cells.gap_cuts(self.ticks) if place else cells.clock_cuts(self.ticks)
        room = self.ticks - hops.before - hops.left * self.min_gap
        low = np.maximum(cuts[:-1], self.min_gap if place else 0)
        width = (np.minimum(cuts[1:], room) - low).clip(0)  # (samples, bins)
        offset = (self.rng.random((len(room), 1)) * width).astype(np.int64)
        offered = (hops.before + low + offset).clip(max=self.ticks - 1)
        weights = self._weights(replace(hops, tick=offered), hop_tables.TIME_TABLES, place)
        chosen = choose(weights * (width / np.diff(cuts).clip(1)), self.rng)
        return np.asarray(offered[np.arange(len(offered)), chosen])

    def _draw_source(self, hops: Hops, place: int, recalled: list[Ints]) -> tuple[Ints, Ints]:
        fresh = self.network.draw_sources(self.day_parts[hops.hour[:, 0]], self.rng)
        hops = replace(hops, source_move=np.arange(cells.SOURCE_MOVES))
        return self._draw_node(
            [*recalled, fresh], self._weights(hops, hop_tables.SOURCE_TABLES, place)
        )

    def _draw_target(
        self, hops: Hops, place: int, source: Ints, recalled: list[Ints]
    ) -> tuple[Ints, Ints]:
        fresh = self.network.draw_targets(source, self.rng)
        hops = replace(hops, target_move=np.arange(cells.TARGET_MOVES))
        weights = self._weights(hops, hop_tables.TARGET_TABLES, place)
        weights[:, cells.LOOP] *= self.loops
        return self._draw_node([source, *recalled, fresh], weights)

    def _draw_node(self, nodes: list[Ints], weights: Floats) -> tuple[Ints, Ints]:
        """Returns the move, as `Hops.of` would name it, and the node."""
        offered = np.column_stack(nodes)
        new: Mask = offered >= 0
        for slot in range(1, len(nodes) - 1):
            new[:, slot] &= (offered[:, :slot] != offered[:, slot, None]).all(1)
        node = offered[np.arange(len(offered)), choose(weights * new, self.rng)]
        return (offered == node[:, None]).argmax(1), node

    def _weights(self, hops: Hops, tables: tuple[HopTable, ...], place: int) -> Floats:
        weights = np.ones(1)
        for table in tables:
            if table.later if place else table.first:
                weights = weights * self.factors[table].ravel()[table.cells(hops)]
        return weights
