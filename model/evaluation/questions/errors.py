"""Ways to tabulate edges, and to measure how far one table is from the real one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.evaluation.questions.traits import traits_of

# Key columns, and a `value`.
Table = pl.DataFrame
Key = pl.Expr | str


@dataclass(frozen=True)
class Side:
    """Real or synthetic edges, with the columns that `questions.described` gives them."""

    edges: pl.DataFrame
    part_of: "Side | None" = None  # of whose people it has some

    @cached_property
    def people(self) -> pl.DataFrame:
        if self.part_of is None:
            return traits_of(self.edges)
        return self.part_of.people.filter(pl.col("unit").is_in(self.edges["unit"].implode()))

    @cached_property
    def weeks(self) -> pl.DataFrame:
        """Each person's edges in each week in which they have any."""
        return self.edges.group_by("unit", "week").agg(edges=pl.len().cast(pl.Int64))


@dataclass(frozen=True)
class Probe:
    """How one of `QUESTIONS` is put to the data. `error` takes the real table first."""

    name: str
    table: Callable[[Side], Table]
    error: Callable[[Table, Table], float]
    attribute: str = ""


def counts(rows: pl.DataFrame, *keys: Key) -> Table:
    columns = (pl.col(key) if isinstance(key, str) else key for key in keys)
    named = [column.alias(f"key {at}") for at, column in enumerate(columns)]
    return rows.group_by(named).agg(value=pl.len().cast(pl.Float64))


def shares(name: str, *keys: Key, attribute: str = "") -> Probe:
    """Of the edges in each cell."""
    return Probe(name, lambda side: counts(side.edges, *keys), total_variation, attribute)


def decile(value: pl.Expr, real: pl.DataFrame) -> pl.Expr:
    """Among the real values, of which there must be some. An empty cell stays empty."""
    known = real.select(value.cast(pl.Float64).drop_nulls()).to_series().to_numpy()
    cuts = np.unique(np.quantile(known, np.arange(1, 10) / 10))
    return pl.sum_horizontal((value > cut for cut in cuts), ignore_nulls=False)


def aligned(real: Table, other: Table) -> tuple[Floats, Floats]:
    """Their values over all keys, with 0 for a key that one lacks."""
    keys = [name for name in real.columns if name != "value"]
    both = real.join(other, on=keys, how="full", nulls_equal=True, coalesce=True)
    ours, theirs = (both[name].fill_null(0).to_numpy() for name in ("value", "value_right"))
    return ours, theirs


def total_variation(real: Table, other: Table) -> float:
    """The share of the edges that would have to move to another cell."""
    ours, theirs = aligned(real, other)
    if not theirs.any():
        return 1.0
    return float(np.abs(ours / ours.sum() - theirs / theirs.sum()).sum() / 2)


def relative(real: Table, other: Table, least: float = 0.005) -> float:
    """The sum of the errors over that of the real values, or over `least` if that is more."""
    ours, theirs = aligned(real, other)
    return float(np.abs(ours - theirs).sum() / max(np.abs(ours).sum(), least))


def for_each_edge(table: Table, side: Side) -> Table:
    return table.with_columns(pl.col("value") / max(len(side.edges), 1))
