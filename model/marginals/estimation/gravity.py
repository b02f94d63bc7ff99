"""A smooth model of flows: each zone has a mass and a hidden place, and flow decays with distance.

With person-level noise most pairs are too faint to read, but a zone's pairs together say where it
lies. Known coordinates add a decay of their own. Fits are averaged along a Langevin chain, so that
an uncertain place blurs its flows.
"""

from dataclasses import dataclass

import numpy as np

from tggan.model.core.arrays import Floats
from tggan.model.marginals.binning import Binning
from tggan.model.marginals.noisy import Noisy

DIMENSIONS = 3
FEWEST_STEPS, MOST_STEPS, WORK = 150, 1200, 5e7  # work is steps times cells
SCATTER = 0.3  # the variance of a flow about the model, over its square
TOTALS_SCATTER = 0.01  # likewise, of a sum of flows
NEAREST = 0.5  # added to each squared distance
MAPPED_SPREAD = 0.4  # of the hidden places where there are coordinates; otherwise it is 1
HEADING_SPREAD, DECAY_SPREAD = 0.14, 0.8  # in logs; the second, from one class to the next
RATE, MOMENTUM, HEAT, LONGEST_MOVE = 0.2, 0.7, 0.55, 0.3


@dataclass(frozen=True)
class Gravity:
    flows: Floats  # (zones, zones), both ways together
    places: Floats  # (zones, DIMENSIONS)


def fit_gravity(
    binning: Binning,
    totals: Noisy,
    pairs: Noisy | None,
    distances: Noisy | None,
    headings: Noisy | None,
    effort: float = 1.0,
) -> Gravity:
    """All count both ways: totals (zones,), pairs (zones, zones), headings (zones, districts)."""
    rng, zones = np.random.default_rng(0), binning.zones
    possible = np.ones((zones, zones), np.float32)
    np.fill_diagonal(possible, np.bincount(binning.zone) > 1)
    member = np.eye(binning.districts, dtype=np.float32)[binning.district]
    stiffness = 1 if distances is None else MAPPED_SPREAD**-2
    seen = possible * (0 if pairs is None else pairs.values.astype(np.float32))

    state = np.zeros((zones, 1 + DIMENSIONS + binning.districts), np.float32)
    state[:, 0] = np.log(totals.values / np.sqrt(totals.values.sum())) + 1
    if pairs is not None:
        state[:, 1 : 1 + DIMENSIONS] = _first_places(pairs, totals) / stiffness
    prior = np.r_[0, [stiffness] * DIMENSIONS, [HEADING_SPREAD**-2] * binning.districts]
    decay = _Decay(binning, distances)

    steps = int(effort * np.clip(WORK / zones**2, FEWEST_STEPS, MOST_STEPS))
    steps = min(steps, 100 + 20 * zones)
    velocity, fits, states = np.zeros_like(state), np.zeros_like(possible), np.zeros_like(state)
    for step in range(steps):
        mass, place, leaning = np.split(state, [1, 1 + DIMENSIONS], axis=1)
        squares = (place**2).sum(1)
        distance = np.sqrt(squares + squares[:, None] - 2 * place @ place.T + NEAREST)
        half = mass + (leaning @ member.T if headings is not None else 0)
        fit = np.exp(np.minimum(half + half.T - distance, 20)) * possible
        fit = decay.applied(fit, step)

        # The slope and the curvature of the squared errors, by each flow's logarithm.
        fitted = fit.sum(1)
        precision = 1 / (totals.sigma**2 + fitted + TOTALS_SCATTER * totals.values**2)
        excess = ((fitted - totals.values) * precision).astype(np.float32)[:, None]
        curvature = fitted**2 * precision
        if headings is not None:
            by_district = fit @ member
            weight = 1 / (
                headings.sigma**2 + by_district * (1 + TOTALS_SCATTER * by_district) + 1e-9
            )
            excess = (
                excess + ((by_district - headings.values) * weight).astype(np.float32) @ member.T
            )
            curvature += (by_district**2 * weight).sum(1)
        slope = fit * (excess + excess.T)
        if pairs is not None:
            weight = fit / (float(pairs.sigma) ** 2 + 1e-9 + fit * (3 + SCATTER * fit))
            slope += (fit - seen) * weight
            curvature += (fit * weight).sum(1)
        pull = slope / distance
        gradient = np.column_stack(
            [slope.sum(1), pull @ place - place * pull.sum(1)[:, None], slope @ member]
        )
        rate = RATE / (curvature[:, None] + prior.clip(1))
        kick = HEAT * np.sqrt(2 * rate * (1 - MOMENTUM)) * rng.standard_normal(state.shape)
        move = (kick - rate * (gradient + prior * state)).clip(-LONGEST_MOVE, LONGEST_MOVE)
        velocity = MOMENTUM * velocity + move.astype(np.float32)
        state += velocity
        if step >= steps // 3:
            fits += fit
            states += state
    kept = steps - steps // 3
    return Gravity(fits.astype(float) / kept, states[:, 1 : 1 + DIMENSIONS].astype(float) / kept)


class _Decay:
    """A factor for each class of known distance. The first class is for unknown ones."""

    EVERY = 4  # steps

    def __init__(self, binning: Binning, distances: Noisy | None) -> None:
        self._class, self._seen = binning.distance, distances
        if distances is not None:
            classes = len(distances.values)
            self._logs = np.r_[-2.0, -0.02 * np.arange(classes - 1) ** 2]
            # It curves downwards: each class falls about as much as the one before it, or more.
            self._bends = np.diff(np.eye(classes)[1:], 2, axis=0) / DECAY_SPREAD * 2
            self._factors = np.exp(self._logs).astype(np.float32)[self._class]

    def applied(self, fit: Floats, step: int) -> Floats:
        if self._seen is None:
            return fit
        fit = fit * self._factors
        if step % self.EVERY == 0:
            seen = self._seen
            fitted = np.bincount(self._class.ravel(), fit.ravel(), len(self._logs)) / 2
            # The totals settle the level, and this table only the shape.
            fitted *= max(seen.values.sum(), seen.sigma) / fitted.sum()
            weight = fitted / (seen.sigma**2 + fitted * (1 + TOTALS_SCATTER * fitted) + 1e-9)
            smooth = self._bends.T @ self._bends
            bias = self._bends.T @ np.full(len(self._bends), 0.3)
            gradient = (fitted - seen.values) * weight + smooth @ self._logs + bias
            change = np.linalg.solve(np.diag(fitted * weight + 0.1) + smooth, gradient)
            self._logs -= 0.5 * change.clip(-1, 1)
            self._factors = np.exp(self._logs.clip(-25, 10)).astype(np.float32)[self._class]
        return np.asarray(fit)


def _first_places(flows: Noisy, totals: Noisy) -> Floats:
    """Zones with more flow between them than their sizes explain start near each other."""
    seen, sums = flows.values, totals.values
    root = np.sqrt(sums + sums.mean())
    excess = (seen - np.outer(sums, sums) / sums.sum()) / np.outer(root, root)
    vectors = np.linalg.eigh(excess)[1][:, -DIMENSIONS:] * np.sqrt(len(sums) / 2)
    return np.pad(vectors, ((0, 0), (0, DIMENSIONS - vectors.shape[1])))
