"""A private model's intervals cover what its measurement could not see."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

from tests.model.privacy.riders import commuters, dataset_of, tables_of
from tggan.model.counts.table import counts
from tggan.model.marginals.noisy import Noisy
from tggan.model.options.counts import CountsOptions
from tggan.model.options.marginals import MarginalsOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.training import train_privately
from tggan.model.uncertainty.private import size_privately


@cache
def trained():
    tables = tables_of(dataset_of(commuters(1000, range(3))))
    settings = TrainingOptions("marginals", seed=0), MarginalsOptions(max_steps=1)
    return tables, train_privately(tables.marginals, *settings)


def counted(by=None, **changes):
    tables, model = trained()
    return counts(
        model.schema, size_privately(model, replace(tables, **changes)), CountsOptions(by)
    )


def test_the_total_includes_the_edges_of_dropped_nodes():
    tables = trained()[0]
    total = counted(findings=replace(tables.findings, left_out=0.02))["count"].item()
    assert total == pytest.approx(tables.marginals.volume.sum() / 0.98, rel=1e-3)


def test_where_noise_hides_the_period_a_date_may_be_empty_or_far_busier():
    marginals = trained()[0].marginals
    faint = Noisy(np.full(3, 2000.0), 4000)
    rows = counted("date", marginals=replace(marginals, tables=marginals.tables | {"date": faint}))
    assert rows.select(((pl.col("low") == 0) & (pl.col("high") > 6000)).all()).item()
