"""The overlap of two distributions (one minus their total variation distance), and its grade."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.questions import Grade
from tggan.model.evaluation.report import Distribution, Figure, Sides, Topic

FEWEST_OBSERVATIONS, FEWEST_UNITS = 30, 5
MOST_DRAWS = 5
LISTED = 10

# How far an overlap may fall short of the held-out one. Noisy figures get more room.
GOOD_SHORTFALL, FAIR_SHORTFALL, ROOM_FOR_NOISE = 0.02, 0.10, 0.15
# Thresholds on the whole overlap. A very high one outweighs noise in the subsamples.
LEAST_INFORMATIVE, LEAST_GOOD, ALWAYS_GOOD = 0.5, 0.8, 0.96


@dataclass(frozen=True)
class AspectInfo:
    name: str
    title: str
    topic: Topic
    use: str  # the use that depends on it, named in the verdict


@dataclass(frozen=True)
class Aspect:
    """A distribution to compare, as one code for each observation.

    An ordered aspect's codes run from 0 to `bins` - 1. Those of any other may be any numbers.
    """

    about: AspectInfo
    codes: Sides[Ints]
    label: Callable[[int], str]
    bins: int | None = None


def distribution(aspect: Aspect, held_out_units: int) -> Distribution:
    """Both sides are scored at one size, since a smaller draw overlaps less by chance alone."""
    found = np.arange(aspect.bins) if aspect.bins else np.unique(np.concatenate([*aspect.codes]))
    codes = aspect.codes.each(lambda side: np.searchsorted(found, side))
    shares = codes.each(lambda side: shares_of(side, len(found)))
    size = min(len(codes.held_out), len(codes.synthetic))

    def scored(side: Ints) -> float | None:
        if not len(side) or not len(codes.real):
            return None
        count = min(len(side) // size, MOST_DRAWS) if size else 1
        draws = side[: count * size or None].reshape(count, -1)
        return float(np.mean([overlap(shares.real, shares_of(draw, len(found))) for draw in draws]))

    synthetic, held_out = scored(codes.synthetic), scored(codes.held_out)
    whole = overlap(shares.real, shares.synthetic)
    grade: Grade = "too_little_data"
    if held_out is not None and len(codes.held_out) >= FEWEST_OBSERVATIONS:
        # A generator with no observations of something common is graded, and fails.
        measurable = size >= FEWEST_OBSERVATIONS or size == 0
        if held_out_units >= FEWEST_UNITS and measurable:
            grade = _grade(whole, synthetic or 0, held_out)
    if aspect.about.topic == "attributes" and grade == "good" and shares.real.max() == 1:
        grade = "too_little_data"  # a constant column shows nothing about the generator
    commonest = np.argsort(-np.maximum(shares.real, shares.synthetic / 2), kind="stable")
    listed = np.arange(len(found)) if aspect.bins else commonest[:LISTED]
    return Distribution(
        Figure(aspect.about.name, aspect.about.title, synthetic, held_out, grade),
        whole,
        aspect.about.topic,
        aspect.about.use,
        ordered=aspect.bins is not None,
        labels=[aspect.label(code) for code in found[listed].tolist()],
        shares=shares.each(lambda side: side[listed].round(6).tolist()),
    )


def shares_of(codes: Ints, size: int) -> Floats:
    return np.bincount(codes, minlength=size) / max(len(codes), 1)


def overlap(one: Floats, other: Floats) -> float:
    """One minus the total variation distance."""
    return min(float(np.minimum(one, other).sum()), 1.0)


def _grade(whole: float, synthetic: float, held_out: float) -> Grade:
    if whole >= ALWAYS_GOOD:
        return "good"
    shortfall = held_out - synthetic - ROOM_FOR_NOISE * (1 - held_out)
    if shortfall > FAIR_SHORTFALL:
        return "poor"
    if max(held_out, whole) < LEAST_INFORMATIVE:
        return "too_little_data"
    return "good" if shortfall <= GOOD_SHORTFALL and whole >= LEAST_GOOD else "fair"
