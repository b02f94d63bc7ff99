"""The default forecaster: small networks that correct recency and neighbourhood scores.

The chance of a link is a product: that its source is active, that it then repeats a link (or makes
a new one), and that it then picks this target. No weight belongs to a node, so a node that first
appears after training is forecast as well as any other.

A known link starts from its decayed counts. More history can only raise it, and all else moves its
log odds by a bounded amount, so it stays near plain counts when the graph's habits change.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from tggan.model.core.arrays import Ints
from tggan.model.forecasting.graphs.matrices import entries, outside
from tggan.model.forecasting.graphs.snapshots import Singles, SnapshotSequence
from tggan.model.forecasting.hybrid.classifiers import (
    Examples,
    MonotoneClassifier,
    ResidualClassifier,
)
from tggan.model.forecasting.hybrid.features import Candidates, PastFeatures, SnapshotTables
from tggan.model.forecasting.stage import Stage
from tggan.model.options.forecasting import ForecastOptions

LATEST = 64  # snapshots to learn from
SOURCES, SOURCES_IN_ONE = 24_000, 3000  # of each kind, in all of those and in any one
NEGATIVES_KEPT = 0.2  # of the candidate new links that did not appear
SLOPE = 2.0  # undoes the halving of features' logarithms


class Hybrid:
    def __init__(self, options: ForecastOptions, device: torch.device, seed: int) -> None:
        self._options, self._device = options, device
        self._rng = np.random.default_rng(seed)
        self._parts: dict[str, ResidualClassifier] = {}

    def fit(self, snapshots: SnapshotSequence, stage: Stage) -> None:
        series = SnapshotTables(snapshots, self._options.lookback)
        targets = range(len(snapshots) - 1, 0, -1)[:LATEST]
        most = min(SOURCES // len(targets), SOURCES_IN_ONE)
        by_snapshot = [
            self._examples(series, targets[index], most)
            for index, _ in stage.part(0, 0.6).steps(len(targets))
        ]
        examples = {
            name: Examples.join([each[name] for each in by_snapshot]) for name in by_snapshot[0]
        }
        self._parts = self._parts or _untrained(examples, series)
        for index, (name, part) in enumerate(self._parts.items()):
            turn = stage.part(0.6, 1).part(index / len(examples), (index + 1) / len(examples))
            part.to(self._device).fit(examples[name], self._options.steps, turn, name)

    def forecasts(self, snapshots: SnapshotSequence) -> Callable[[int], "HybridForecast"]:
        series = SnapshotTables(snapshots, self._options.lookback)
        return lambda snapshot: HybridForecast(self._parts, PastFeatures(series, snapshot))

    def _examples(self, series: SnapshotTables, snapshot: int, most: int) -> dict[str, Examples]:
        """Training examples: features from before one snapshot, and labels from it."""
        rng, past, graph = (
            self._rng,
            PastFeatures(series, snapshot),
            series.snapshots.graph(snapshot),
        )
        links, fresh = graph.sum(1), outside(graph, past.known).sum(1)
        active, repeats, explores = links > 0, links > fresh, fresh > 0

        def some(nodes: np.ndarray, count: int = most) -> Ints:
            return rng.permutation(np.flatnonzero(nodes))[:count]

        def made(sources: Ints, offered: Candidates) -> Examples:
            linked = entries(graph, sources[offered.row], offered.target)
            return Examples(offered.features, linked > 0)

        seen, busy = some(past.popularity > 0, 4 * most), some(active, 4 * most)
        repeating, exploring = some(repeats), some(explores)
        novel = made(exploring, past.new_links(past.proximity(exploring)))
        return {
            "active": Examples(past.of_nodes[seen], active[seen]),
            "repeats": Examples(past.of_nodes[busy], repeats[busy]),
            "explores": Examples(past.of_nodes[busy], explores[busy]),
            "repeat": made(repeating, past.repeats(past.proximity(repeating), rng)),
            "novelty": novel.subsampled(NEGATIVES_KEPT, rng),
        }


def _untrained(
    examples: dict[str, Examples], series: SnapshotTables
) -> dict[str, ResidualClassifier]:
    widths = series.history_width, examples["active"].features.shape[1]
    return {
        **{name: ResidualClassifier(examples[name]) for name in ("active", "repeats", "explores")},
        "repeat": MonotoneClassifier(examples["repeat"], SLOPE, *widths),
        "novelty": ResidualClassifier(examples["novelty"], SLOPE),
    }


@dataclass(frozen=True)
class HybridForecast:
    parts: dict[str, ResidualClassifier]
    past: PastFeatures

    def scores(self, sources: Ints) -> Singles:
        # Logarithms keep apart the chances that are too near to 0 for single precision.
        scores = np.tile(self.past.popularity - np.float32(200), (len(sources), 1))
        row, target, log_chance = self._log_chances(sources)
        scores[row, target] = log_chance.clip(-190)
        return scores

    def shortlist(self, sources: Ints) -> tuple[Ints, Ints, Singles]:
        row, target, log_chance = self._log_chances(sources)
        return row, target, np.exp(log_chance)

    def _log_chances(self, sources: Ints) -> tuple[Ints, Ints, Singles]:
        parts, own = self.parts, self.past.of_nodes[sources]
        proximity = self.past.proximity(sources)
        new, old = self.past.new_links(proximity), self.past.repeats(proximity)
        active = parts["active"].log_chance(own)
        repeats = active + parts["repeats"].log_chance(own)
        explores = active + parts["explores"].log_chance(own)
        log_chances = [
            repeats[old.row] + parts["repeat"].log_chance(old.features),
            explores[new.row] + parts["novelty"].log_chance(new.features, math.log(NEGATIVES_KEPT)),
        ]
        return np.r_[old.row, new.row], np.r_[old.target, new.target], np.concatenate(log_chances)
