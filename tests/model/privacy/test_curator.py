"""OpenDP's noise, and what it costs."""

import numpy as np
import polars as pl
import pytest

from tests.model.privacy.riders import commuters, dataset_of
from tggan.model.core.shards import Shards
from tggan.model.privacy.accounting.cost import LIFETIME_DELTA, Cost
from tggan.model.privacy.accounting.request import PrivateRequest
from tggan.model.privacy.describing import guarantee_of
from tggan.model.privacy.measurement import measure
from tggan.model.privacy.measurement.curator import Curator

ALLOWANCE = Cost.allowed_by(3, 1e-6)
NOBODY = Shards.of(np.zeros((2, 0), np.int64))


def test_the_noise_has_the_size_that_was_paid_for_and_no_seed_repeats_it():
    tables = []
    for _ in range(2):
        np.random.seed(0)
        curator = Curator(ALLOWANCE)
        tables.append(curator.count("empty", 0.25, NOBODY, tuple, (5000,)))
    paid_for = 1 / np.sqrt(2 * curator.costs["empty"].rho)
    assert tables[0].values.std() == pytest.approx(paid_for, rel=0.07)
    assert [paid_for, tables[0].sigma] == pytest.approx([2 * ALLOWANCE.noise] * 2)
    assert abs(np.corrcoef(tables[0].values, tables[1].values)[0, 1]) < 0.1


def test_a_selection_keeps_what_many_have_and_nothing_that_one_has():
    unit = np.r_[np.arange(500), np.full(5000, 500), np.arange(501, 2501)]
    keys = ["common"] * 500 + ["heavy"] * 5000 + [f"own {n}" for n in range(2000)]
    whole = Shards.of((unit, pl.DataFrame({"key": keys})))
    kept, _ = Curator(ALLOWANCE).select("keys", 0.5, whole, tuple, 8)
    assert kept["key"].to_list() == ["common"]


def test_a_curator_cannot_spend_more_than_was_charged():
    curator = Curator(ALLOWANCE)
    curator.count("first", 0.7, NOBODY, tuple, (1,))
    with pytest.raises(RuntimeError, match="more than was charged"):
        curator.count("second", 0.4, NOBODY, tuple, (1,))
    assert list(curator.costs) == ["first"]


@pytest.mark.parametrize(("epsilon", "delta"), [(1, 1e-6), (3, 1e-6), (0.2, 1e-12), (100, 1e-5)])
def test_the_steps_together_cost_no_more_than_the_request(epsilon, delta):
    rows = commuters().with_columns(
        end_time=pl.col("time") + 600, fare=2.5, **{"pass": pl.lit("x")}
    )
    tables = measure(dataset_of(rows), PrivateRequest("person", epsilon, delta))
    spent = Cost.total(tables.findings.costs.values()).epsilon(delta)
    assert 0.97 * epsilon < spent <= epsilon
    if epsilon >= 1:
        steps = guarantee_of(tables).steps
        assert sum(step.epsilon for step in steps) <= epsilon
        assert sum(step.delta for step in steps) <= delta


@pytest.mark.parametrize(("count", "low", "high"), [(9, 9, 10), (10, 10, 11), (12, 11, 12)])
def test_measurements_add_up_in_rho_and_not_in_epsilon(count, low, high):
    assert low < Cost.total([ALLOWANCE] * count).epsilon(LIFETIME_DELTA) < high


def test_selections_can_use_up_the_lifetime_delta():
    assert Cost.total([ALLOWANCE] * 40).epsilon(LIFETIME_DELTA) == np.inf
