"""End times and attributes for stand-in edges."""

from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Ints
from tggan.model.core.schema import Durations
from tggan.model.privacy import hops as cells
from tggan.model.privacy.hops import Hops
from tggan.model.privacy.noisy import Noisy
from tggan.model.privacy.standins.drawing import Distributions, choose

ROUNDS = 3


def draw_durations(
    table: Noisy, rules: Durations, hops: Hops, reach: Ints, rng: np.random.Generator
) -> Ints:
    """Each ends before the next edge starts, and all together follow the table."""
    bins = max(table.summed(0).extent(), 2)
    cuts = cells.duration_cuts(hops.ticks)[: bins + 1]
    wanted = replace(table, values=table.values[:, :bins]).shares((1,))
    room = np.full(len(reach), cuts[-1])
    if rules.pause is not None:
        room = np.where(hops.left > 0, np.roll(hops.tick, -1) - hops.tick - rules.pause + 1, room)
    low = np.maximum(cuts[:-1], rules.shortest)
    width = (np.minimum(cuts[1:], room[:, None]) - low).clip(0)  # (edges, bins)
    fits = width / np.diff(cuts).clip(1)

    factors, belongs = wanted.copy(), np.eye(len(wanted))[reach]
    for _ in range(ROUNDS):
        chances = factors[reach] * fits
        drawn = belongs.T @ (chances / chances.sum(1, keepdims=True).clip(1e-300))
        factors *= (wanted * drawn.sum(1, keepdims=True) + 1) / (drawn + 1)
    chosen = choose(factors[reach] * fits, rng)
    offset = rng.random(len(reach)) * width[np.arange(len(reach)), chosen]
    return np.asarray(low[chosen] + offset.astype(np.int64))


def draw_values(table: Noisy, hops: Hops, rng: np.random.Generator) -> Ints:
    """Each edge's code, by its kind of day and time of day."""
    overall = table.summed(0)
    occasions = table.values.sum(1).clip(table.sigma)
    usual = np.outer(occasions, overall.values.clip(overall.sigma / 4))
    counts = table.shrunk(usual / usual.sum() * occasions.sum(), 3.0)
    return Distributions(counts).draw(hops.occasion(len(counts) // 2), rng)
