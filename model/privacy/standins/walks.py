"""Stand-in edges, drawn one hop at a time, with factors fitted so that they match the tables."""

from dataclasses import dataclass, replace

import numpy as np

from tggan.model.arrays import Floats, Ints, run_starts
from tggan.model.privacy import hops as cells
from tggan.model.privacy.hops import Hops, HopTable
from tggan.model.privacy.standins.drawing import choose
from tggan.model.privacy.standins.network import Network
from tggan.model.privacy.tables import Tables

STEP = 0.7
SLACK = 1.0  # edges added to a cell on both sides, so that an empty one does not run away


@dataclass(frozen=True)
class Edges:
    source: Ints
    target: Ints
    tick: Ints


class Walker:
    """Each part of an edge has the weight of its cell's factor in each of its tables."""

    def __init__(self, tables: Tables, min_gap: int, rng: np.random.Generator) -> None:
        self.ticks, self.min_gap, self.rng = tables.findings.timeline.ticks, min_gap, rng
        self.network = Network.of(tables)
        self.day_parts = np.array(tables.findings.day_parts)
        self.wanted = {
            table: tables.counts[table.name].shares(table.ordered) for table in cells.HOP_TABLES
        }
        # Where several tables bear on one choice, their product must not count it twice.
        leading = ("starts", "gaps", "departures", "arrivals")
        self.factors = {
            table: wanted.copy() if table.name in leading else np.ones_like(wanted)
            for table, wanted in self.wanted.items()
        }

    def fit(self, rest_day: Ints, lengths: Ints) -> None:
        """One round of raking: draw these samples, and move each factor towards its table."""
        hops = self.hops(rest_day, lengths, self.walk(rest_day, lengths))
        for table, wanted in self.wanted.items():
            cell = table.cells(hops)[table.counts(hops)]
            drawn = np.bincount(cell, minlength=wanted.size).reshape(wanted.shape)
            ratio = (wanted * drawn.sum(-1, keepdims=True) + SLACK) / (drawn + SLACK)
            self.factors[table] *= ratio.clip(1 / 4, 4) ** STEP

    def hops(self, rest_day: Ints, lengths: Ints, edges: Edges) -> Hops:
        rest_day = np.repeat(rest_day, lengths)
        return Hops.of(self.ticks, rest_day, lengths, edges.source, edges.target, edges.tick)

    def walk(self, rest_day: Ints, lengths: Ints) -> Edges:
        """rest_day and lengths: (samples,)."""
        source, target, tick, move = np.zeros((4, lengths.sum()), np.int64)
        starts = run_starts(lengths)
        for place in range(lengths.max()):
            live = np.flatnonzero(lengths > place)
            at = starts[live] + place
            none = np.full(len(at), -1)
            recalled = [
                end[at - back] if back <= place else none
                for back in (1, 2)
                for end in (target, source)
            ]
            recalled.append(source[at - place] if place else none)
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

            fresh = self.network.draw_sources(self.day_parts[hops.clock[:, 0]], self.rng)
            came, source[at] = self._draw_node(hops, "source_move", place, recalled, fresh)
            hops = replace(hops, source_move=came[:, None])

            fresh = self.network.draw_targets(source[at], self.rng)
            move[at], target[at] = self._draw_node(
                hops, "target_move", place, [source[at], *recalled], fresh
            )
        return Edges(source, target, tick)

    def _draw_tick(self, hops: Hops, place: int) -> Ints:
        """One tick is offered from each bin, of those that leave room for the edges to come."""
        cuts = cells.gap_cuts(self.ticks) if place else cells.clock_cuts(self.ticks)
        room = self.ticks - hops.before - hops.left * self.min_gap
        low = np.maximum(cuts[:-1], self.min_gap if place else 0)
        width = (np.minimum(cuts[1:], room) - low).clip(0)
        offset = (self.rng.random((len(room), 1)) * width).astype(np.int64)
        offered = (hops.before + low + offset).clip(max=self.ticks - 1)
        weights = self._weights(replace(hops, tick=offered), cells.TIME_TABLES, place)
        chosen = choose(weights * (width / np.diff(cuts).clip(1)), self.rng)
        return offered[np.arange(len(offered)), chosen]

    def _draw_node(
        self, hops: Hops, move: str, place: int, known: list[Ints], fresh: Ints
    ) -> tuple[Ints, Ints]:
        """Returns the move as `Hops.of` would name it, and the node."""
        offered = np.column_stack([*known, fresh])
        open_ = offered >= 0
        for slot in range(1, len(known)):
            open_[:, slot] &= (offered[:, :slot] != offered[:, slot, None]).all(1)
        tables = cells.SOURCE_TABLES if move == "source_move" else cells.TARGET_TABLES
        moves = {move: np.arange(offered.shape[1])}
        weights = self._weights(replace(hops, **moves), tables, place) * open_  # type: ignore[arg-type]
        node = offered[np.arange(len(offered)), choose(weights, self.rng)]
        return (offered == node[:, None]).argmax(1), node

    def _weights(self, hops: Hops, tables: tuple[HopTable, ...], place: int) -> Floats:
        weights = np.ones(1)
        for table in tables:
            if table.later if place else table.first:
                weights = weights * self.factors[table].ravel()[table.cells(hops)]
        return weights
