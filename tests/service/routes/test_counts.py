from io import BytesIO

import polars as pl
import pytest

from benchmarks.harness.service import answer, eventually
from tests.service.data import (
    LONERS_STOP,
    ODD_NODES,
    city_csv,
    city_trips,
    one_database,
    problem,
    table,
)


def counts(client, model, **query):
    return pl.DataFrame(answer(client.get(model["links"]["counts"], params=query | JSON)))


JSON = {"format": "json"}


def real_counts(*by):
    start = pl.col("started_at").cast(pl.String)
    trips = city_trips().with_columns(
        source="origin",
        target="destination",
        date=start.str.head(10),
        hour=start.str.slice(11, 2).cast(pl.Int64),
    )
    return trips.group_by(by).len("real")


@pytest.mark.parametrize("name", ["private_model", "real_model"])
@one_database
def test_most_intervals_hold_the_real_count(owner, name, request):
    model, held = request.getfixturevalue(name), []
    for by in (["source", "hour"], ["source", "target"], ["date", "pass_type"]):
        both = counts(owner, model, by=",".join(by)).join(real_counts(*by), by)
        assert both.select(pl.col("count").is_between("low", "high").all()).item()
        both = both.filter(pl.col("real") >= 30)
        held += both.select(pl.col("real").is_between("low", "high")).to_series().to_list()
        assert (both["high"] - both["low"]).sum() < 2.5 * both["real"].sum()
    assert len(held) > 50
    assert sum(held) > 0.7 * len(held)


def test_a_consumer_reads_the_same_counts_in_each_format_for_free(owner, consumer, private_model):
    path, spent = private_model["links"]["counts"], answer(owner.get("/v1/populations/default"))
    rows = counts(consumer, private_model, by="target, source")
    assert rows.columns == ["target", "source", "count", "low", "high"]
    assert LONERS_STOP not in rows["source"]
    query = {"by": "target,source"}
    assert pl.read_csv(BytesIO(consumer.get(path, params=query).content)).equals(rows)
    parquet = consumer.get(path, params=query, headers={"Accept": "application/parquet"})
    assert pl.read_parquet(BytesIO(parquet.content)).equals(rows)
    assert answer(owner.get("/v1/populations/default"))["spent"] == spent["spent"]


@one_database
def test_dates_and_conditions_select_parts_of_the_total(owner, private_model):
    total = counts(owner, private_model)["count"].item()
    by = counts(owner, private_model, by="date,weekday,pass_type")
    assert by["count"].sum() == pytest.approx(total, abs=2)
    kind = by["pass_type"][0]
    part = counts(
        owner, private_model, start="2024-05-07", end="2024-05-08", where=f"pass_type:{kind}"
    )
    expected = by.filter(pl.col("weekday").is_in([1, 2]), pass_type=kind)["count"].sum()
    assert part["count"].item() == pytest.approx(expected, abs=0.5)
    assert part["low"].item() < expected < part["high"].item()


@one_database
def test_geojson_has_longitude_first_and_no_geometry_where_it_is_unknown(owner, real_model):
    nodes = {
        row["node"]: row for row in answer(owner.get(real_model["links"]["nodes"], params=JSON))
    }
    for by, kind in (("source,hour", "Point"), ("source,target", "LineString")):
        got = owner.get(real_model["links"]["counts"], params={"by": by, "format": "geojson"})
        assert got.headers["content-type"] == "application/geo+json"
        for feature in got.json()["features"]:
            ends = [nodes[v] for k, v in feature["properties"].items() if k in ("source", "target")]
            places = [[end["lon"], end["lat"]] for end in ends]
            shape = {"type": kind, "coordinates": places if len(ends) == 2 else places[0]}
            assert feature["geometry"] == shape


def test_a_graph_has_counts_too_and_its_names_stay_text(owner, messages_model):
    rows = table(owner.get(messages_model["links"]["counts"], params={"by": "source"}))
    assert len(rows) == len(ODD_NODES)
    assert "=1+1" not in rows["source"]
    assert rows["count"].cast(float).sum() == pytest.approx(600, rel=0.1)


@pytest.mark.parametrize(
    ("query", "field", "fix"),
    [
        ({"by": "source,colour"}, "by", '"weekday"'),
        ({"by": "date", "format": "geojson"}, "by", "Add source"),
        ({"by": "source", "format": "geojson"}, "format", "no coordinates"),
        ({"start": "2030-01-01"}, "start", "outside the period"),
        ({"start": "2024-02-02", "end": "2024-02-01"}, "end", "later"),
        ({"where": "colour:red"}, "where", "It has none"),
    ],
)
@one_database
def test_a_request_that_has_no_answer_is_refused(owner, messages_model, query, field, fix):
    assert fix in problem(owner.get(messages_model["links"]["counts"], params=query), 422, field)


@one_database
def test_plausible_versions_differ_by_more_than_seeds_do(consumer, private_model):
    def sizes(**query):
        path = private_model["links"]["edges"]
        files = (consumer.get(path, params={"seed": seed, **query}) for seed in (1, 2, 3, 4, 1))
        return pl.DataFrame(
            dict(table(file)["started_at"].str.head(10).value_counts().rows()) for file in files
        )

    seeds, versions = sizes(), sizes(plausible=True)
    assert versions.row(0) == versions.row(-1)
    assert sum(versions.std().row(0)) > 1.3 * sum(seeds.std().row(0))


@one_database
def test_a_private_models_intervals_are_the_same_after_its_dataset_is_deleted(tggan, owner):
    dataset = tggan.upload(city_csv(), name="brief", population="brief")
    first, second = (tggan.train(dataset, seed=1) for _ in range(2))
    before = counts(owner, first, by="source")
    for path in (first["links"]["report"], second["links"]["report"]):
        eventually(lambda path=path: owner.get(path).status_code == 200, "the report")
    answer(owner.delete(dataset["links"]["self"]), 204)
    assert counts(owner, second, by="source").equals(before)
