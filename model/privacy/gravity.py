"""A smooth model of flows: each node has a mass and a place, and flow decays with distance.

With person-level noise most pairs are too faint to read, but each node's pairs together say where
it lies. Fits are averaged along a Langevin chain, so that an uncertain place blurs its flows.
"""

import numpy as np

from tggan.model.arrays import Floats
from tggan.model.privacy.noisy import Noisy

DIMENSIONS = 2
STEPS = 1200
WORK = 4e7  # steps times cells, at most
SPREAD = 0.3  # the variance of a flow about the model, over its square
NEAR = 0.3
PULL = 0.3
RATE = 0.05
HEAT = 1.0
MASS = 0.02
MARG = 1.0


def fit_gravity(flows: Noisy, totals: Noisy) -> Floats:
    """flows: (nodes, nodes), symmetric. totals: (nodes,) their row sums, as measured apart."""
    rng, nodes = np.random.default_rng(0), len(flows.values)
    apart = 1 - np.eye(nodes, dtype=np.float32)
    seen = (flows.values / flows.sigma).astype(np.float32) * apart
    sums, sums_noise = totals.values / flows.sigma, totals.sigma / flows.sigma
    mass = np.log(sums / np.sqrt(sums.sum())) + 0.7
    state = np.column_stack([mass, _first_places(seen, sums)]).astype(np.float32)

    steps = int(np.clip(WORK / nodes**2, 150, STEPS))
    momentum, curvature = np.zeros_like(state), np.zeros_like(state)
    total = np.zeros_like(seen)
    for step in range(steps):
        mass, place = state[:, 0], state[:, 1:]
        squares = (place**2).sum(1)
        distance = np.sqrt((squares + squares[:, None] - 2 * place @ place.T).clip(0) + NEAR)
        fit = np.exp((mass + mass[:, None] - distance).clip(max=30)) * apart
        # The slope and the curvature of the loss in each log flow.
        sureness = fit / (1 + SPREAD * fit**2 + 0.1 * fit)
        fitted = fit.sum(1)
        margin = (MARG / (sums_noise**2 + MASS * sums**2)).astype(np.float32)
        excess = (fitted - sums).astype(np.float32) * margin
        slope = (fit - seen) * sureness + fit * (excess + excess[:, None])
        pulled = slope / distance
        gradient = np.column_stack(
            [slope.sum(1), pulled @ place - place * pulled.sum(1)[:, None] + PULL * place]
        )
        stiffness = (fit * sureness).sum(1) + fitted**2 * margin + 1
        rate = (RATE * 4 / stiffness)[:, None].astype(np.float32)
        heat = HEAT * np.sqrt(2 * rate * 0.3) * rng.standard_normal(state.shape, np.float32)
        momentum = 0.7 * momentum + (heat - rate * gradient).clip(-0.3, 0.3)
        state += momentum
        total += fit * (step >= steps // 3)
    return total.astype(np.float64) * flows.sigma / (steps - steps // 3)


def _first_places(seen: Floats, sums: Floats) -> Floats:
    """Nodes with more flow between them than their sizes explain start near each other."""
    root = np.sqrt(sums + sums.mean())
    excess = (seen - np.outer(sums, sums) / sums.sum()) / np.outer(root, root)
    vectors = np.linalg.eigh(excess)[1][:, -DIMENSIONS:]
    return np.pad(vectors, ((0, 0), (0, DIMENSIONS - vectors.shape[1]))) * np.sqrt(len(sums)) * 0.7
