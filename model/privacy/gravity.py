"""A smooth model of flows: each node has a mass and a place, and flow decays with distance.

With person-level noise most pairs are too faint to read, but a node's pairs together say where it
lies. Fits are averaged along a Langevin chain, so that an uncertain place blurs its flows.
"""

from dataclasses import dataclass

import numpy as np

from tggan.model.core.arrays import Floats
from tggan.model.privacy.noisy import Noisy

DIMENSIONS = 3
FEWEST_STEPS, MOST_STEPS, WORK = 150, 1500, 6e7  # work is steps times cells
SCATTER = 0.5  # the variance of a flow about the model, over its square
TOTALS_SCATTER = 0.01  # likewise, of a node's total
NEAREST = 0.5  # added to each squared distance
RATE, MOMENTUM, HEAT, LONGEST_MOVE = 0.2, 0.7, 0.8, 0.3


@dataclass(frozen=True)
class Gravity:
    flows: Floats  # (nodes, nodes)
    places: Floats  # (nodes, DIMENSIONS)


def fit_gravity(flows: Noisy, totals: Noisy) -> Gravity:
    """flows: (nodes, nodes), symmetric. totals: (nodes,) their row sums, as measured apart."""
    rng, nodes = np.random.default_rng(0), len(flows.values)
    apart = 1 - np.eye(nodes, dtype=np.float32)
    seen = (flows.values / flows.sigma).astype(np.float32) * apart
    sums = (totals.values / flows.sigma).astype(np.float32)
    sums_weight = 1 / (float(totals.sigma / flows.sigma) ** 2 + TOTALS_SCATTER * sums**2)
    masses = np.log(sums / np.sqrt(sums.sum())) + 1
    state = np.column_stack([masses, _first_places(flows, totals)]).astype(np.float32)

    steps = int(np.clip(WORK / nodes**2, FEWEST_STEPS, MOST_STEPS))
    velocity, fits, states = np.zeros_like(state), np.zeros_like(seen), np.zeros_like(state)
    for step in range(steps):
        mass, place = state[:, 0], state[:, 1:]
        squares = (place**2).sum(1)
        distance = np.sqrt(squares + squares[:, None] - 2 * place @ place.T + NEAREST)
        fit = np.exp(np.minimum(mass + mass[:, None] - distance, 20)) * apart
        weight, fitted = fit / (1 + fit * (0.1 + SCATTER * fit)), fit.sum(1)
        excess = (fitted - sums) * sums_weight
        # Of the squared errors, by each log flow. Places also have a standard normal prior.
        slope = (fit - seen) * weight + fit * (excess + excess[:, None])
        pull = slope / distance
        gradient = np.column_stack(
            [slope.sum(1), pull @ place + place * (1 - pull.sum(1)[:, None])]
        )
        rate = RATE / ((fit * weight).sum(1) + fitted**2 * sums_weight + 1)[:, None]
        kick = (
            HEAT * np.sqrt(2 * rate * (1 - MOMENTUM)) * rng.standard_normal(state.shape, np.float32)
        )
        velocity = MOMENTUM * velocity + (kick - rate * gradient).clip(-LONGEST_MOVE, LONGEST_MOVE)
        state += velocity
        if step >= steps // 3:
            fits, states = fits + fit, states + state
    kept = steps - steps // 3
    return Gravity(fits.astype(float) * flows.sigma / kept, states[:, 1:].astype(float) / kept)


def _first_places(flows: Noisy, totals: Noisy) -> Floats:
    """Nodes with more flow between them than their sizes explain start near each other."""
    seen, sums = flows.values, totals.values
    root = np.sqrt(sums + sums.mean())
    excess = (seen - np.outer(sums, sums) / sums.sum()) / np.outer(root, root)
    vectors = np.linalg.eigh(excess)[1][:, -DIMENSIONS:] * np.sqrt(len(sums) / 2)
    return np.pad(vectors, ((0, 0), (0, DIMENSIONS - vectors.shape[1])))
