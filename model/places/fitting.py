"""Calibrate the factors of the points by simulation: draw, compare with the tables, and correct."""

from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Floats, Ints, sum_by, sum_by_cell
from tggan.model.core.places import Places
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema
from tggan.model.marginals.noisy import Noisy
from tggan.model.places.legs import RETURNS, SAME_POINT, TABLES, Journeys
from tggan.model.places.sampler import PLACE, Factors, PointSampler

ROUNDS, SETTLING = 16, 4
# Three tables pull on a trip's distance at once.
GAINS = {"distances": 0.6, "distances by duration": 0.6, "speeds": 0.4, "gaps": 1.0, RETURNS: 1.5}
SLACK = 4.0  # simulated legs added to a cell, so that a rare one does not run away
FARTHEST = 7.0  # in logs


def fit_places(schema: Schema, places: Places, chunks: list[Samples], seed: int) -> Places:
    """`chunks` are the engine's. Each gets its points alone, as it will in a download."""
    rng, sampler = np.random.default_rng(seed), PointSampler(schema, places)
    parts = [sampler.journeys(each) for each in chunks]
    codes = [sampler.codes(each)[order] for each, (_, order) in zip(chunks, parts, strict=True)]
    whole, order = _joined([journeys for journeys, _ in parts], schema.people_last)
    targets = {name: _target(places, name) for name in places.counts}
    factors = _first_factors(places, targets)
    node, weights = np.array(places.node), np.array(places.weights)
    for number in range(ROUNDS):
        drawn = [
            sampler.draw(journeys, own, rng, factors)
            for (journeys, _), own in zip(parts, codes, strict=True)
        ]
        rate = min((ROUNDS - number) / (SETTLING + 1), 1)
        points = np.concatenate([each.points for each in drawn])[order]
        cells = whole.cells(points) | (
            {RETURNS: whole.returns(points)} if RETURNS in targets else {}
        )
        for name, target in targets.items():
            counts = sum_by_cell(cells[name].ravel(), None, target.values.shape)
            change = _change(target, counts, name == "gaps")
            factors[name] = (factors[name] + rate * GAINS[name] * change).clip(-FARTHEST, FARTHEST)
        counts = sum_by(np.concatenate([each.place.ravel() for each in drawn]), None, len(node))
        wanted = weights * (sum_by(node, counts) / sum_by(node, weights))[node]
        change = np.log((wanted + 2 * SLACK) / (counts + 2 * SLACK))
        factors[PLACE] = (factors[PLACE] + 0.7 * rate * change).clip(-3, 3)
    return replace(places, factors={name: logs.round(3).tolist() for name, logs in factors.items()})


def _joined(parts: list[Journeys], people_last: bool) -> tuple[Journeys, Ints]:
    """The trips of all chunks, and where each is among them."""
    units = [each.unit + (0 if people_last else number << 32) for number, each in enumerate(parts)]
    unit, window = np.concatenate(units), np.concatenate([each.window for each in parts])
    order = np.lexsort((window, unit))
    node = np.concatenate([each.node for each in parts])[order]
    seconds = np.concatenate([each.seconds for each in parts])[order]
    return Journeys(unit[order], window[order], node, seconds), order


def _target(places: Places, name: str) -> Noisy:
    shape = TABLES[name][0] if name in TABLES else (1, 2)
    seen = Noisy(np.reshape(places.counts[name], shape), places.noise[name])
    # The same point is no neighbour of the shortest distances.
    counts = [Noisy(each, seen.sigma).cleaned((1,)) for each in np.split(seen.values, [1], axis=1)]
    counts[0] = Noisy(seen.values[:, :1], seen.sigma).cleaned()
    return Noisy(np.hstack(counts), seen.sigma)


def _first_factors(places: Places, targets: dict[str, Noisy]) -> Factors:
    """Ends are the same point about as often as all legs are. Other distances are not weighed."""
    factors = {name: np.zeros(each.values.shape) for name, each in targets.items()}
    for name in factors.keys() & {"distances", "gaps"}:
        counts = targets[name].values + 1e-3
        odds = counts[:, SAME_POINT] / counts[:, SAME_POINT + 1 :].sum(1)
        factors[name][:, SAME_POINT] = np.log(odds).clip(-FARTHEST, FARTHEST)
    return {name: each.ravel() for name, each in factors.items()} | {
        PLACE: np.zeros(len(places.node))
    }


def _change(target: Noisy, drawn: Floats, pooled: bool) -> Floats:
    """In logs, towards each row's shares. With `pooled`, one row makes up for another's lack."""
    sums = target.values.sum(1, keepdims=True).clip(1e-9)
    scale = drawn.sum(1, keepdims=True) / sums
    wanted, slack = target.values * scale, SLACK + 2 * target.sigma * scale
    change = np.log((wanted + slack) / (drawn + slack))
    # The same point has odds of its own, against all other distances together.
    same, others = (
        [each[:, part].sum(1, keepdims=True) + slack for each in (wanted, drawn)]
        for part in (slice(0, 1), slice(1, None))
    )
    if pooled and drawn.any():
        share = target.values[:, SAME_POINT].sum() / sums.sum()
        lack = share * drawn.sum() - drawn[:, SAME_POINT].sum()
        moved = (lack * drawn.sum(1, keepdims=True) / drawn.sum()) - (same[0] - same[1]) * 0.75
        moved = moved.clip(-same[0] / 2, others[0] / 2)
        same[0], others[0] = same[0] + moved, others[0] - moved
    rest = np.log((wanted[:, 1:].sum(1) + SLACK) / (drawn[:, 1:].sum(1) + SLACK))[:, None]
    change -= rest * (np.maximum(wanted, drawn) / (np.maximum(wanted, drawn) + slack))
    change[:, :1] = np.log(same[0] / same[1] * others[1] / others[0])
    return np.asarray(change.ravel())
