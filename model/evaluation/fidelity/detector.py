"""A classifier two-sample test: can boosted trees tell synthetic edges from real ones?"""

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.questions import Grade
from tggan.model.evaluation.comparison import Comparison
from tggan.model.evaluation.fidelity.motifs import motifs
from tggan.model.evaluation.report import Figure

FEWEST_EDGES, FEWEST_UNITS, MOST_EDGES = 200, 4, 6000
MOST_DESCRIBED = 60_000
MOST_COUNTED = 12  # a long sample's exact length identifies it, which the trees would memorise
GOOD_EXCESS, FAIR_EXCESS = 0.10, 0.25


def detector(comparison: Comparison) -> Figure:
    """The area under the ROC curve, on people whom the classifier did not learn from."""
    real, held_out, synthetic = comparison.edges
    # Node and pair frequencies come from people who are in neither class.
    in_background = pl.col("unit") % 4 >= 2
    background, real = real.filter(in_background), real.filter(~in_background)
    sides = [side.head(MOST_DESCRIBED) for side in (real, held_out, synthetic)]
    size = min(MOST_EDGES, *map(len, sides))
    title = "Detector's AUC"
    if size < FEWEST_EDGES or min(side["unit"].n_unique() for side in sides) < FEWEST_UNITS:
        return Figure("detector", title, None, None, "too_little_data")
    real, held_out, synthetic = (_describe(comparison, side, background, size) for side in sides)
    found, usual = cross_validated_auc(real, synthetic), cross_validated_auc(real, held_out)
    return graded("detector", title, found, usual)


def graded(name: str, title: str, found: float | None, usual: float | None) -> Figure:
    if found is None or usual is None:
        return Figure(name, title, found, usual, "too_little_data")
    excess = found - max(usual, 0.5)
    grade: Grade = "good" if excess <= GOOD_EXCESS else "fair" if excess <= FAIR_EXCESS else "poor"
    return Figure(name, title, found, usual, grade)


def auc(higher: Floats, lower: Floats) -> float:
    """The chance that a score from the first exceeds one from the second. Ties count half."""
    ordered = np.sort(lower)
    wins = (ordered.searchsorted(higher, "left") + ordered.searchsorted(higher, "right")).sum() / 2
    return float(wins) / (len(higher) * len(lower))


def _describe(
    comparison: Comparison, edges: pl.DataFrame, background: pl.DataFrame, size: int
) -> pl.DataFrame:
    """The fold, then the features, of `size` edges."""
    place, pair = pl.col("place"), pl.col("pair")
    features = {
        "fold": pl.col("unit") % 2,
        **{name: pl.col(name) for name in ("tick", "gap")},
        **{
            name: pl.col(name).replace_strict(*background[name].value_counts(), default=0)
            for name in ("source", "target", "pair")
        },
        "place": place.clip(0, MOST_COUNTED),
        "left": (pl.col("length") - place).clip(0, MOST_COUNTED),
        "gap_before": pl.when(place > 0).then(pl.col("gap").shift()),
        "goes_on": pl.when(place > 0).then(pl.col("source") == pl.col("target").shift()),
        "since_pair": pl.col("tick").diff().over("sample", "pair"),
        "motif": pl.lit(motifs(edges, comparison.layout.directed)),
    }
    if comparison.timeline.kind_sizes and comparison.layout.having("person", "sample"):
        kinds = comparison.timeline.kinds(edges["window"].to_numpy())
        features |= {f"kind {column}": pl.lit(kind) for column, kind in enumerate(kinds.T)}
    shared = set.intersection(*(set(side.columns) for side in comparison.edges))
    if "duration" in shared:
        typical = background.group_by("pair").agg(pl.col("duration").median())
        features["duration"] = pl.col("duration")
        features["delay"] = pl.col("duration") - pair.replace_strict(*typical, default=None)
    for column in comparison.layout.having("attribute"):
        if column.key in shared:
            value = pl.col(column.key)
            features[column.key] = value if column.numeric else value.cast(pl.String).hash() % 2**20
    return edges.select(**features).cast(pl.Float64).sample(size, seed=0)


def cross_validated_auc(real: pl.DataFrame, other: pl.DataFrame) -> float | None:
    """The first column is the fold, 0 or 1, and the others are features."""
    # Slow to import, and small data never gets here.
    from sklearn.ensemble import HistGradientBoostingClassifier
    from threadpoolctl import threadpool_limits

    table = pl.concat([real, other]).fill_null(-1).to_numpy()
    fold, features, is_other = table[:, 0], table[:, 1:], np.arange(len(table)) >= len(real)
    if np.bincount(2 * is_other + fold.astype(int), minlength=4).min() == 0:
        return None
    scores = []
    for tested in (fold == 0, fold == 1):
        trees = HistGradientBoostingClassifier(
            max_iter=40, learning_rate=0.2, max_leaf_nodes=15, early_stopping=False, random_state=0
        )
        with threadpool_limits(1):
            trees.fit(features[~tested], is_other[~tested])
            guess = trees.decision_function(features[tested])
        scores.append(auc(guess[is_other[tested]], guess[~is_other[tested]]))
    return float(np.mean(scores))
