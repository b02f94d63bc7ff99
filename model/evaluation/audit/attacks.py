"""Membership inference and closeness attacks. Both need held-out people, and 0.5 means no leak."""

import math
from collections.abc import Callable

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.evaluation.audit.journeys import Journeys
from tggan.model.evaluation.fidelity.detector import auc
from tggan.model.evaluation.report import Attack

FEWEST_PEOPLE = 10
STANDARD_ERRORS, WIDEST_MARGIN = 3, 0.15
CAUTION_FROM, FAILS_FROM = 0.6, 0.9
PRIOR_COUNT = 0.5

TOO_LITTLE = Attack(None, None, "too_little_data")


def membership(
    real: Journeys, member: Mask, synthetic: Journeys, keys: list[Callable[[Journeys], Ints]]
) -> Attack:
    """The AUC of the best attacker, who knows everyone's rows and asks who was trained on.

    `member` is (people,). There is one attacker for each way to match journeys.
    """
    members, others = int(member.sum()), int((~member).sum())
    if min(members, others) < FEWEST_PEOPLE:
        return TOO_LITTLE
    evidence = (_evidence(key(real), real.unit, key(synthetic)) for key in keys)
    best = max(auc(each[member], each[~member]) for each in evidence)
    # The standard error of Hanley and McNeil, kept from vanishing at a perfect score.
    area = min(best, 1 - 0.5 / others)
    spread = area * (1 - area) + (members - 1) * (area / (2 - area) - area**2)
    spread += (others - 1) * (2 * area**2 / (1 + area) - area**2)
    chance = (1 / members + 1 / others) / 12 if best < FAILS_FROM else 0
    return _with_outcome(best, math.sqrt(max(spread / (members * others), chance)))


def closeness(real: Journeys, member: Mask, synthetic: Journeys) -> Attack:
    """How often the nearest real journey is a training person's, were both groups of one size.

    The nearest has the same route, or failing that the same last pair, and the closest time. A
    synthetic journey with neither is as far from both groups.
    """
    if min(member.sum(), (~member).sum()) < FEWEST_PEOPLE:
        return TOO_LITTLE

    def table(journeys: Journeys) -> pl.DataFrame:
        columns = {"route": journeys.route, "pair": journeys.last_pair, "unit": journeys.unit}
        shuffled = pl.DataFrame({**columns, "tick": journeys.tick[:, -1]})
        shuffled = shuffled.sample(fraction=1, shuffle=True, seed=0)  # so ties favour nobody
        return shuffled.sort("tick", maintain_order=True)

    candidates, nearest = table(real), table(synthetic).drop("unit")
    for key in ("route", "pair"):
        nearest = nearest.join_asof(
            candidates.select(key, "tick", pl.col("unit").alias(f"by {key}")),
            on="tick",
            by=key,
            strategy="nearest",
            check_sortedness=False,
        )
    unit = nearest.select(pl.coalesce("by route", "by pair")).to_series().drop_nulls().to_numpy()
    drawn, journeys = np.bincount(unit, minlength=len(member)), np.bincount(real.unit)
    if not len(unit):
        return _with_outcome(0.5, 0)
    (inside, inside_error), (outside, outside_error) = (
        _rate(drawn[group], journeys[group]) for group in (member, ~member)
    )
    error = math.hypot(outside * inside_error, inside * outside_error) / (inside + outside) ** 2
    matched = len(unit) / len(synthetic)
    return _with_outcome(0.5 + matched * (inside / (inside + outside) - 0.5), matched * error)


def _evidence(keys: Ints, unit: Ints, made: Ints) -> Floats:
    """(people,) the mean log likelihood ratio of `made`, with and without each person."""
    seen = pl.DataFrame({"key": made}).group_by("key").len("made")
    own, others = pl.col("own"), pl.col("own").sum().over("key") - pl.col("own")
    ratio = pl.col("made").fill_null(0) * (own / (others + PRIOR_COUNT)).log1p()
    scored = (
        pl.DataFrame({"key": keys, "unit": unit})
        .group_by("key", "unit", maintain_order=True)
        .len("own")
        .join(seen, on="key", how="left", maintain_order="left")
        .select("unit", ratio)
    )
    return np.bincount(*(column.to_numpy() for column in scored)) / np.bincount(unit)


def _rate(drawn: Ints, journeys: Ints) -> tuple[float, float]:
    """The ratio of the sums, and its standard error over people, at least that of one count."""
    rate = float(drawn.sum() / journeys.sum())
    return rate, max(float(np.linalg.norm(drawn - rate * journeys)), 1) / int(journeys.sum())


def _with_outcome(score: float, error: float) -> Attack:
    margin = STANDARD_ERRORS * error
    if score - margin > FAILS_FROM:
        return Attack(score, margin, "failed")
    if score > CAUTION_FROM:
        return Attack(score, margin, "caution" if score - margin > 0.5 else "too_little_data")
    return Attack(score, margin, "passed" if margin <= WIDEST_MARGIN else "too_little_data")
