"""Fit the variance of each kind of table to estimates whose truth is known."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.variance import Variance
from tggan.model.counts.tally import NODE_AXES, TIME_AXES, level_name
from tggan.model.marginals.estimation.nodes import PRIOR_SPREAD

MOST_CROSSED = 8  # attributes that are also crossed with each other
# No table shows how a node or an attribute varies by the single hour or date. That is taken to be
# half of the variance that is expected between parts of the day.
UNSEEN = Variance(quadratic=PRIOR_SPREAD**2 / 2)


def fit_levels(
    edges: pl.DataFrame, estimates: list[Floats], truths: list[pl.DataFrame], scale: float
) -> dict[str, Variance]:
    """Each estimate weighs `edges` so as to count its truth, each of whose edges is 1 / `scale`."""
    names = [f"estimate {number}" for number in range(len(truths))]
    weighted = edges.with_columns(map(pl.Series, names, estimates))
    real = (
        truth.with_columns(pl.lit(1 / scale).alias(f"true {name}"))
        for name, truth in zip(names, truths, strict=True)
    )
    both, levels = pl.concat([weighted, *real], how="diagonal"), {}
    for axes in _levels(edges):
        sums = pl.col("^(true )?estimate .*$").sum()
        table = both.group_by(axes).agg(sums).sort(axes) if axes else both.select(sums)
        count, truth = (
            np.concatenate([table[prefix + name].to_numpy() for name in names])
            for prefix in ("", "true ")
        )
        levels[level_name(set(axes))] = Variance.fitted(count, truth - count)
    return levels


def with_the_unseen(levels: dict[str, Variance]) -> dict[str, Variance]:
    """For levels whose truths were synthetic, and so had only the relations that the model has."""

    def unseen(axes: set[str]) -> bool:
        return len(axes) == 2 and axes != set(NODE_AXES) and not axes <= set(TIME_AXES)

    return {
        name: each + UNSEEN if unseen(set(name.split())) else each for name, each in levels.items()
    }


def _levels(edges: pl.DataFrame) -> Iterator[tuple[str, ...]]:
    axes = [name for name in edges.columns if name != "time"]
    attributes = set(axes) - {*NODE_AXES, *TIME_AXES}
    for size in range(3):
        for some in combinations(axes, size):
            crossed = size == 2 and set(some) <= attributes
            if some != ("date", "weekday") and not (crossed and len(attributes) > MOST_CROSSED):
                yield some
