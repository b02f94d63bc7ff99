"""Hold a model's intervals and plausible versions against the real rows."""

import numpy as np
import polars as pl

from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.schema import Schema
from tggan.model.core.timeline import DAY, HOUR
from tggan.model.counts.grouping import groupings
from tggan.model.counts.table import counts
from tggan.model.counts.tally import Tally
from tggan.model.generation.plan import Plan
from tggan.model.options.counts import CountsOptions
from tggan.model.options.generation import GenerationOptions
from tggan.model.places.nodes import on_nodes
from tggan.model.reading.votes.conforming import conform
from tggan.model.synthesizer import Synthesizer

TABLES = ("source", "source,hour", "source,target", "date")
FEWEST = 30  # in a group that is scored, by its real or its estimated count
VERSIONS = 5


def tables_of(schema: Schema) -> list[str]:
    return [by for by in TABLES if set(by.split(",")) <= set(groupings(schema))]


def real_rows(dataset: Dataset, schema: Schema, other: str | None) -> pl.DataFrame:
    """On the model's nodes: its cells, or `other` for those that it stands for."""
    if schema.places:
        dataset = on_nodes(conform(dataset, schema.layout), schema.nodes, schema.places)
    ends = pl.col(*ENDS).cast(pl.String)
    named = pl.when(ends.is_in(schema.nodes.names)).then(ends).otherwise(pl.lit(other))
    return dataset.rows.with_columns(named if other else ends)


def grouped(rows: pl.DataFrame, by: str, name: str) -> pl.DataFrame:
    time = pl.col("time")
    axes = rows.select(
        pl.col(*ENDS).cast(pl.String),
        date=(time // DAY).cast(pl.Int32).cast(pl.Date),
        hour=(time // HOUR % 24).cast(pl.Int64),
    )
    return axes.group_by(by.split(",")).len(name).cast({name: pl.Float64})


def scored_counts(real: pl.DataFrame, schema: Schema, tally: Tally, by: str) -> pl.DataFrame:
    """Each group's `held`, `width` and `error`. A real group that has no row counts as missed."""
    table = counts(schema, tally, CountsOptions(by))
    both = table.join(grouped(real, by, "real"), by.split(","), "full", coalesce=True).fill_null(0)
    return both.filter(pl.max_horizontal("count", "real") >= FEWEST).select(
        held=pl.col("real").is_between("low", "high"),
        width=pl.col("high") - pl.col("low"),
        error=(pl.col("count") - pl.col("real")).abs(),
    )


def versions_of(model: Synthesizer) -> list[pl.DataFrame]:
    plans = (
        Plan(model.schema, GenerationOptions(seed, plausible=True)) for seed in range(VERSIONS)
    )
    return [model.all_rows(plan) for plan in plans]


def score_versions(real: pl.DataFrame, versions: list[pl.DataFrame], by: str) -> float:
    """The versions' spread over the error of their mean. It is 1 where the spread is honest."""
    table = grouped(real, by, "real")
    for number, rows in enumerate(versions):
        table = table.join(grouped(rows, by, str(number)), by.split(","), "full", coalesce=True)
    truth, *drawn = table.drop(by.split(",")).fill_null(0).to_numpy().T
    mean = np.mean(drawn, 0)
    scored = np.maximum(mean, truth) >= FEWEST
    expected = np.std(drawn, 0, ddof=1) * np.sqrt((1 + 1 / len(drawn)) * 2 / np.pi)
    return float(expected[scored].mean() / np.abs(mean - truth)[scored].mean())
