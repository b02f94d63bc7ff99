"""Questions about attributes: each alone, and against nodes, hours, durations and each other."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import polars as pl

from tggan.model.core.layout import Column
from tggan.model.evaluation.comparison import Comparison
from tggan.model.evaluation.questions.errors import (
    Key,
    Probe,
    Side,
    Table,
    aligned,
    counts,
    decile,
    shares,
    total_variation,
)

MOST_RELATED = 8  # attributes, since their pairs grow with the square
MOST_VALUES = 30  # rarer categories count as one
FAINT_LINK = 0.02  # a weaker link's error is relative to this much
KEY, VALUE = pl.col("key 0"), pl.col("value")


def coded(column: Column, real: pl.DataFrame) -> pl.Expr:
    """A small code for each value: the commonest real ones, or else deciles."""
    value = pl.col(column.key) if column.numeric else pl.col(column.key).cast(pl.String)
    found = counts(real, value).drop_nulls().sort("value", "key 0", descending=True)
    if column.numeric and len(found) > MOST_VALUES:
        code = decile(value, real)
    else:
        common = found["key 0"].head(MOST_VALUES)
        code = value.replace_strict(common, range(len(common)), default=MOST_VALUES)
    return pl.when(value.is_not_null()).then(code).cast(pl.Int8).alias(column.key)


def probes(comparison: Comparison, real: pl.DataFrame) -> Iterator[Probe]:
    """A column that is constant in the real data asks nothing of a generator."""
    columns = [
        column
        for column in comparison.layout.having("attribute")
        if column.key in real and real[column.key].n_unique() > 1
    ]
    for column in columns:
        spread = shares("attribute", column.key, attribute=column.name)
        yield from (spread, Probe("attribute_variety", spread.table, _variety, column.name))
    related = columns[:MOST_RELATED]
    against: dict[str, Key] = {"node": "source"}
    if comparison.has_clock:
        against["hour"] = pl.col("hour") + 24 * pl.col("weekend")
    if "lasted" in real and real["lasted"].count():
        against["duration"] = (2 * pl.col("lasted")).floor()
    for column in related:
        for name, key in against.items():
            yield from _relation(f"attribute_by_{name}", f"{name}_link", column, key, column.name)
    for one, other in combinations(related, 2):
        names = f"{one.name} with {other.name}"
        yield from _relation("attribute_pairs", "attribute_link", one, other.key, names)


def _relation(joint: str, link: str, column: Column, key: Key, names: str) -> Iterator[Probe]:
    def table(side: Side) -> Table:
        return counts(side.edges, column.key, key)

    yield from (Probe(joint, table, total_variation, names), Probe(link, table, _link, names))


def _variety(real: Table, other: Table) -> float:
    """The relative error in the share of all values but the commonest."""
    commonest = real.sort("value", "key 0")["key 0"][-1]
    ours, theirs = (
        table.select(VALUE.filter(KEY.ne_missing(commonest)).sum() / VALUE.sum()).item()
        for table in (real, other)
    )
    return abs(float(theirs / ours) - 1) if len(other) > 1 else 1.0


def _link(real: Table, other: Table) -> float:
    """The error in how the table departs from independence. With no link at all, it is 1."""
    ours, theirs = aligned(_dependence(real), _dependence(other))
    return float(np.abs(ours - theirs).sum() / max(np.abs(ours).sum(), 2 * FAINT_LINK))


def _dependence(table: Table) -> Table:
    """Each cell's share, less the product of its row's and its column's."""
    keys = ["key 0", "key 1"]
    table = table.with_columns(VALUE / VALUE.sum())
    rows, columns = (table.group_by(key).agg(VALUE.sum().alias(f"of {key}")) for key in keys)
    cells = rows.join(columns, how="cross").join(table, on=keys, how="left", nulls_equal=True)
    return cells.select(*keys, VALUE.fill_null(0) - pl.col("of key 0") * pl.col("of key 1"))
