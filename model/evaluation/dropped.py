"""What the real data has and the synthetic data lacks, in plain words."""

from collections.abc import Iterator

import polars as pl

from tggan.model.core.dataset import ENDS
from tggan.model.core.timeline import DAY
from tggan.model.evaluation.comparison import Comparison, Whole

MOST_VALUES = 1000  # a column with more is text or an id, whose values nobody expects again


def dropped(comparison: Comparison, whole: Whole, columns: tuple[str, ...]) -> Iterator[str]:
    """`columns` are the upload's attributes that the model's own layout lacks."""
    real, synthetic, words = whole.real, whole.synthetic, comparison.words

    def lacking(what: str, *values: pl.Expr) -> Iterator[str]:
        ours, theirs = (
            pl.concat(side.select(value=each) for each in values).to_series().unique()
            for side in (real, synthetic)
        )
        lost = ours.filter(~ours.is_in(theirs.implode())).drop_nulls()
        if len(lost) and (len(ours) <= MOST_VALUES or not what.startswith("values")):
            touched = pl.any_horizontal(each.is_in(lost.implode()) for each in values)
            share = real.select(touched.fill_null(False).mean()).item()
            amount = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
            yield f"{len(lost):,} of {ours.count():,} {what}, with {amount} of the {words.edges}"

    shown = f", shown as “{whole.nodes[whole.other]}”" if whole.other >= 0 else ""
    yield from (each + shown for each in lacking(words.nodes, *map(pl.col, ENDS)))
    if comparison.has_dates and whole.all_dates:
        yield from lacking("dates", pl.col("time") // DAY)
    yield from (f"the column “{name}”" for name in columns)
    for column in comparison.layout.having("attribute"):
        if column.key not in real or not real[column.key].count():
            continue
        if column.key not in synthetic or not synthetic[column.key].count():
            yield f"the column “{column.name}”"
        elif not column.numeric:
            yield from lacking(f"values of “{column.name}”", pl.col(column.key).cast(pl.String))
