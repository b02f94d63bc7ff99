"""Without privacy, shards give the schema and the exact tables of the whole."""

import numpy as np
import polars as pl
import pytest

from tests.model.parts.drafts import first_file
from tggan.model.core.samples import Samples
from tggan.model.core.shards import Shards
from tggan.model.marginals.exact import exact_marginals
from tggan.model.preparation import prepare
from tggan.model.preparation.sharded import prepare_shards
from tggan.model.simulation.city import simulate_city
from tggan.model.simulation.scooters import scooter_trips


def test_shards_give_the_nodes_values_and_exact_tables_of_the_whole(tmp_path, monkeypatch):
    # Each shard holds out its own tenth.
    monkeypatch.setattr(Samples, "held_out", property(lambda own: own.lengths < 0))
    rare = pl.col("card_id").str.tail(2).is_in(["07", "31"])
    rows = simulate_city(people=300, days=5, stops=6).with_columns(
        origin=pl.when(rare).then("Near " + pl.col("card_id")).otherwise("origin"),
        pass_type=pl.when(~rare).then("pass_type"),
        fare=pl.when(pl.col("card_id") != "C100002").then(pl.int_range(pl.len()) % 3 + 0.5),
    )
    stored = first_file(tmp_path, rows).stored
    whole, samples = prepare(stored.load())

    schema, first, every = prepare_shards(stored.sharded(len(rows) // 2))

    assert schema == whole
    assert len(first.tick) <= len(rows) // 2
    expected, found = exact_marginals(whole, Shards.of(samples)), exact_marginals(schema, every)
    np.testing.assert_equal(found.arrays(), expected.arrays())


def test_points_of_every_shard_fall_into_the_places_of_the_first(tmp_path):
    rows = scooter_trips(60, km=2)
    schema, first, _ = prepare_shards(first_file(tmp_path, rows).stored.sharded(len(rows) // 2))
    assert len(first.tick) <= len(rows) // 2
    assert np.dot(schema.volumes.length, schema.volumes.samples) == pytest.approx(len(rows), 0.01)
