"""Counted rows and two-sided graphs, from the table to the output."""

import numpy as np
import polars as pl
import pytest

from tests.model import making
from tests.model.privacy import riders
from tests.model.privacy.uploads import trips, uploaded, voted, written
from tggan.model.evaluation.fidelity.flows import display_names
from tggan.model.generation.plan import Plan
from tggan.model.marginals.estimation.sides import noisy_sides
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.privacy.release.protection import Protection
from tggan.model.writing import Joiner, encode
from tggan.worker.frames import forecast


def download(model, **options):
    plan, joiner = Plan(model.schema, GenerationOptions(0, **options)), Joiner(model.schema, "csv")
    chunks = (encode(model.rows(plan, n), model.schema, "csv") for n in range(plan.chunks))
    return pl.read_csv(b"".join(map(joiner.add, chunks)) + joiner.finish())


def matrix():
    rows = [
        (f"2024-05-{day:02}", hour, a, b, 50 if (hour, a, b) == (8, "A", "B") else 2)
        for day in range(6, 13)
        for hour in (7, 8, 17)
        for a, b in ("AB", "BA", "AC", "CB")
    ]
    return pl.DataFrame(rows, ["date", "hour", "origin", "destination", "trips"], orient="row")


def ratings(edges=600):
    user, item = np.random.default_rng(0).integers(20, size=(2, edges))
    return pl.DataFrame({"user_id": user, "item_id": item, "timestamp": np.arange(edges) * 37})


def test_a_matrix_comes_back_as_a_matrix_with_its_peak():
    real = matrix()
    made = download(making.train(real, steps=60, engine="auto"), scale=20.0)
    assert made.columns == real.columns
    assert not made.drop("trips").is_duplicated().any()
    peak = made.filter(hour=8, origin="A", destination="B")["trips"].sum()
    assert peak == pytest.approx(20 * 7 * 50, rel=0.1)


def test_a_private_matrix_protects_one_trip():
    protection = Protection.of("row", making.dataset_of(matrix()).layout, ReadOptions())
    assert protection.protects.startswith('one trip of those that column "trips" counts')


@pytest.mark.parametrize("engine", ["likelihood", "adversarial", "ties", "marginals"])
def test_no_engine_mixes_sides_that_never_meet(engine):
    real = ratings().select(source="user_id", target=pl.col("item_id") + 100, time="timestamp")
    made = download(making.train(real, steps=2, engine=engine))
    assert len(made) > 100
    assert made["source"].max() < 100 <= made["target"].min()


@pytest.mark.parametrize("back", [False, True])
def test_noisy_tables_show_whether_there_are_two_sides(back):
    rows = riders.commuters(1500, stops="ABCD")
    homes = rows.head(len(rows) // 2).with_columns(pl.col("target").str.to_lowercase())
    returns = homes.head(len(homes) // 10).with_columns(source="target", target="source")
    tables = riders.tables_of(riders.dataset_of(pl.concat([homes, returns][: 1 + back])))
    assert noisy_sides(tables.marginals) == (None if back else [False] * 4 + [True] * 4)


@pytest.mark.parametrize("variant", ["hybrid", "events"])
def test_forecasts_lead_from_users_to_items(variant):
    real = ratings().with_columns(pl.col("item_id") + 15)
    forecaster = forecast(real, variant=variant, steps=2, seed=0)
    links = forecaster.links(1000).cast({"source": int, "target": int})
    assert links["source"].max() < 20
    assert links["target"].min() >= 15
    assert forecaster.links(node="target_20").is_empty()


def test_votes_find_what_follows_from_a_node(tmp_path):
    records = trips(
        400,
        district=lambda _, at, source: f"D{source // 2}",
        start_lat=lambda number, _, source: f"40.{source}00000{number % 7}",
        electric=lambda number, *_: "yes" if number % 17 == 0 else "no",
    )
    dataset = voted(uploaded(tmp_path, written(records)))
    roles = [column.role for column in dataset.layout.columns[-3:]]
    assert roles == ["source_label", "source_label", "attribute"]
    assert dataset.rows[dataset.layout.columns[-2].key].n_unique() == 5


def test_the_report_names_a_zone_and_not_its_borough():
    zones = ratings().select(pickup_zone="user_id", dropoff_zone="item_id", time="timestamp")
    zones = zones.with_columns(pickup_borough=pl.format("B{}", pl.col("pickup_zone") // 10))
    assert display_names(making.dataset_of(zones), ["3"]) == ["3"]
    named = zones.with_columns(pickup_place=pl.format("Zone {}", "pickup_zone"))
    assert display_names(making.dataset_of(named, source="0", target="1", header=True), ["3"]) == [
        "Zone 3"
    ]
