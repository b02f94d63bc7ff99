"""Truncated walks, and sampling them from real data (definition 4.1 and algorithm 1)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.samples import Samples
from tggan.model.engines.adversarial.settings import AdversarialSettings


@dataclass(frozen=True)
class Condition:
    """What the networks are conditioned on: each walk's sample, and its place in it."""

    context: Tensor  # (walks, columns)
    size: Tensor  # (walks,) the sample's edges
    place: Tensor  # (walks,) how many of them come before the walk

    @property
    def starts(self) -> Tensor:
        """(walks,) the start flag."""
        return self.place == 0

    def take(self, rows: Tensor | slice) -> "Condition":
        return Condition(self.context[rows], self.size[rows], self.place[rows])


@dataclass(frozen=True)
class TruncatedWalks:
    """A walk that ends early is padded with its last edge."""

    condition: Condition
    nodes: Tensor  # (walks, 2 * length) source, target, source, ...
    ticks: Tensor  # (walks, 1 + length) the tick before the walk (0 at a start), then each edge's
    ends: Tensor  # (walks, length) the end flag after each edge
    real: Tensor  # (edges,) the positions in walks * length that are not padding


class WalkSampler:
    def __init__(
        self, samples: Samples, ticks: int, settings: AdversarialSettings, device: torch.device
    ) -> None:
        self.samples, self.settings, self.device = samples, settings, device
        self._last = (samples.starts + samples.lengths - 1)[samples.sample]
        budget = 1 - samples.tick / ticks
        bias = {"uniform": np.ones_like(budget), "linear": budget, "exponential": np.exp(budget)}
        weight = bias[settings.start_edge]
        weight = weight / np.bincount(samples.sample, weight)[samples.sample]
        self._start = _totals(weight * (samples.lengths[samples.sample] if settings.by_size else 1))
        if settings.next_edge == "adjacent":
            self._index_departures(np.exp(settings.time_decay * budget))

    def draw(self, count: int, rng: np.random.Generator) -> TruncatedWalks:
        samples, edges = self.samples, len(self.samples.tick)
        path = [_draw_between(self._start, np.zeros(count, int), np.full(count, edges), rng)]
        for _ in range(self.settings.walk_length - 1):
            path.append(self._follow(path[-1], rng))
        first, rows = path[0], np.stack(path, 1)
        sample = samples.sample[first]
        place = first - samples.starts[sample]
        before = np.where(place > 0, samples.tick[first - 1], 0)
        condition = (samples.context[sample], samples.lengths[sample], place)
        parts = (
            np.stack([samples.source[rows], samples.target[rows]], -1).reshape(count, -1),
            np.column_stack([before, samples.tick[rows]]),
            rows == self._last[rows],
            np.flatnonzero(np.diff(rows, prepend=-1)),
        )
        return TruncatedWalks(
            Condition(*(torch.as_tensor(part, device=self.device) for part in condition)),
            *(torch.as_tensor(part, device=self.device) for part in parts),
        )

    def _follow(self, edge: Ints, rng: np.random.Generator) -> Ints:
        """The next edge of each walk. A sample's last edge is followed by itself."""
        last = self._last[edge]
        following: Ints = np.minimum(edge + 1, last)
        if self.settings.next_edge == "time":
            return following
        low, high = self._departures[:, edge]
        stays = (low < high) & (rng.random(len(edge)) >= self.settings.jump)
        following = _draw_between(self._later, following, last + 1, rng)
        following[stays] = self._order[_draw_between(self._leaving, low[stays], high[stays], rng)]
        return following

    def _index_departures(self, decay: Floats) -> None:
        """Order edges by sample, source and time: those that can follow an edge are one range."""
        samples, edges = self.samples, len(decay)
        nodes = max(samples.source.max(), samples.target.max()) + 1
        stops = samples.sample * nodes + np.stack([samples.source, samples.target])
        source, target = np.unique(stops.ravel(), return_inverse=True)[1].reshape(2, -1) * edges
        keys = source + np.arange(edges)
        self._order: Ints = np.argsort(keys)
        limits = [target + np.arange(edges) + 1, target + edges]
        self._departures = np.searchsorted(keys[self._order], limits)  # (2, edges)
        self._later, self._leaving = _totals(decay), _totals(decay[self._order])


def _totals(weights: Floats) -> Floats:
    return np.concatenate([[0.0], np.cumsum(weights)])


def _draw_between(totals: Floats, low: Ints, high: Ints, rng: np.random.Generator) -> Ints:
    """A position from `low` to `high - 1`, in proportion to the weights behind `totals`."""
    point = rng.uniform(totals[low], totals[high])
    return np.clip(np.searchsorted(totals, point, side="right") - 1, low, high - 1)
