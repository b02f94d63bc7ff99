"""Errors are sized for every shape of data that trains."""

import polars as pl
import pytest

from tests.model.privacy.riders import commuters, dataset_of, tables_of
from tggan.model.counts.grouping import groupings
from tggan.model.counts.table import counts
from tggan.model.evaluation.expected import assessed
from tggan.model.options.counts import CountsOptions
from tggan.model.options.marginals import MarginalsOptions
from tggan.model.options.ties import TiesOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.preparation import prepare
from tggan.model.training import train, train_privately
from tggan.model.uncertainty.exact import size_exactly
from tggan.model.uncertainty.private import size_privately

ROWS = commuters(1000, range(2))
RICH = ROWS.with_columns(
    (pl.col("person") % 2).cast(pl.String).alias("pass"),
    end_time=pl.col("time") + 600,
    fare=pl.col("time") % 977,
)
PLAIN = ROWS.rename({"person": "sample"}).with_columns(pl.col("time") % 86_400 // 3600)


def check(schema, tally, real):
    for by in ("", *groupings(schema), ",".join(groupings(schema))):
        table = counts(schema, tally, CountsOptions(by))
        assert table.select(pl.col("count").is_between("low", "high").all()).item()
    count, low, high = counts(schema, tally, CountsOptions()).row(0)
    assert abs(count - real) <= high - low < real / 2


@pytest.mark.parametrize(
    ("rows", "unit", "axis"),
    [
        (ROWS.drop("person"), "row", "calendar"),
        (RICH, "vehicle", "calendar"),
        (commuters(1000, range(1), "A"), "person", "calendar"),
        (PLAIN, "sample", "plain"),
    ],
    ids=["rows", "vehicles with attributes", "one node on one date", "a plain clock"],
)
def test_a_private_model_has_an_interval_for_each_group(rows, unit, axis):
    tables = tables_of(dataset_of(rows, axis), unit)
    settings = TrainingOptions("marginals", seed=0), MarginalsOptions(max_steps=1)
    model = train_privately(tables.marginals, *settings)
    check(model.schema, size_privately(model, tables), len(rows))
    assert all(0 <= each.error < 100 for each in assessed(model, tables)[1].expected)


def test_so_has_one_long_graph_without_privacy():
    real = prepare(dataset_of(ROWS.drop("person")))
    model = train(*real, TrainingOptions("ties", seed=0), TiesOptions(max_steps=1))
    check(model.schema, size_exactly(model, real), len(ROWS))
