import dataclasses
import json
from datetime import date

import httpx
import networkx as nx
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tggan.client import Client, JobError, MissingKeyError, ProblemError, UsageError, options
from tggan.client.access import find_key
from tggan.model.options.counts import CountsOptions
from tggan.model.options.forecasting import ForecastOptions
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import TrainingDates, TrainingOptions


def test_a_consumer_gets_a_frame_of_a_released_model_and_nothing_else(city):
    key = city.service.create_key("planning", expires=date(date.today().year + 2, 1, 1))["key"]
    with Client(city.url, key) as consumer:
        assert list(consumer.models()) == []
        statement = city.model.release("planning")

        model = consumer.model("city@latest")
        data = model.generate(
            start=date(2025, 3, 3), end="2025-03-04", where={"pass_type": "student"}
        )
        trips = data.to_pandas()
        assert list(trips) == pl.read_csv(city.trips).columns
        assert set(trips["started_at"].dt.date) == {date(2025, 3, 3), date(2025, 3, 4)}
        assert set(trips["pass_type"]) == {"student"}
        assert "typical" in data.note
        assert model.statement()["summary"] == statement["summary"]
        with pytest.raises(ProblemError) as refusal:
            model.report()
        assert refusal.value.status == 403

        city.model.withdraw()
        assert list(consumer.models()) == []


def test_every_form_of_one_request_has_the_same_edges(city, tmp_path):
    data = city.model.generate(samples=2500)
    trips = data.to_polars()

    assert trips.n_unique(["card_id", pl.col("started_at").dt.date()]) == 2500
    assert trips["card_id"].n_unique() < 2000
    assert pl.from_pandas(data.to_pandas()).equals(trips)
    assert pl.from_arrow(pa.Table.from_batches(data.batches(rows=1000))).equals(trips)
    assert pl.read_csv(data.save(tmp_path / "trips.csv"), schema=trips.schema).equals(trips)
    trips = trips.with_columns(pl.col(pl.Datetime).dt.to_string("%F %T"))
    assert json.loads(data.save(tmp_path / "trips.json").read_text()) == trips.to_dicts()
    graphs = list(data.graphs())
    assert len(graphs) == 2500
    edges = [
        (graph.graph["card_id"], source, target, started)
        for graph in graphs
        for source, target, started in graph.edges(data="started_at")
    ]
    assert sorted(edges) == sorted(trips["card_id", "origin", "destination", "started_at"].rows())
    assert isinstance(graphs[0], nx.MultiDiGraph)
    assert all("lat" in stop for _, stop in graphs[0].nodes(data=True))
    lines = data.save(tmp_path / "graphs.ndjson", "graphs").read_text().splitlines()
    for graph, line in zip(graphs, lines, strict=True):
        assert nx.utils.graphs_equal(graph, nx.node_link_graph(json.loads(line), edges="edges"))
    array = json.loads(data.save(tmp_path / "graphs.json", "graphs").read_text())
    assert array == list(map(json.loads, lines))


def test_a_condition_takes_several_values(city):
    trips = city.model.generate(samples=300, where={"pass_type": ["student", "single"]})
    assert set(trips.to_polars()["pass_type"]) == {"student", "single"}


def test_a_condition_of_none_is_the_empty_cell():
    assert options.generation_fields({"where": {"plan": [None, 0]}})["where"] == ["plan:", "plan:0"]


def test_a_stored_result_is_not_saved_under_the_name_of_another_format(city, tmp_path):
    result = city.model.store(samples=3)
    with pytest.raises(UsageError, match=r"End the name with \.csv"):
        result.save(tmp_path / "trips.parquet")
    assert not list(tmp_path.iterdir())
    assert pl.read_csv(result.save(tmp_path / "trips.CSV")).height >= 3


def test_a_path_and_both_kinds_of_frame_are_read_alike(city, tmp_path):
    polars = pl.read_csv(city.trips, try_parse_dates=True).head(300)
    polars.write_csv(file := tmp_path / "may @ home.2024.csv")
    pandas = polars.to_pandas()
    numbered, by_time = pandas.set_axis(pd.Index([7, 3, 5] * 100)), pandas.set_index("started_at")

    read = [city.service.preview(table) for table in (file, polars, numbered, by_time)]
    assert read[0]["name"] == "may _ home"
    for each in read:
        assert (each["edges"], each["preview"]) == (300, read[0]["preview"])
        assert {column["name"] for column in each["columns"]} == set(polars.columns)
    assert len(list(city.service.datasets())) == 1


def test_a_refused_file_comes_with_the_options_that_settle_it(city):
    unclear = pl.DataFrame({"from": ["A"], "to": ["B"], "time": ["03/04/2016 08:00"]})
    with pytest.raises(ProblemError) as refusal:
        city.service.upload(unclear)
    assert refusal.value.field == "day_first"
    assert {"day_first": "true"} in refusal.value.proposals
    assert city.service.preview(unclear, day_first=True)["first_time"] == "2016-04-03T08:00:00"


def test_epsilon_is_private_when_left_out_and_real_only_when_none(city):
    assert city.dataset.cost()["learns_from"] == "private_stand_ins"
    assert city.dataset.cost(epsilon=None)["learns_from"] == "real_rows"


def test_waiting_ends_with_a_timeout_or_the_reason_for_a_failure(city):
    model = city.dataset.train(name="slow", engine="adversarial")
    with pytest.raises(TimeoutError):
        model.wait(timeout=0)
    model.job().cancel()
    with pytest.raises(JobError, match="cancelled"):
        model.wait()


def test_the_report_is_waited_for_and_saved(city, tmp_path):
    summary = city.model.report()["verdict"]["summary"]
    assert (
        json.loads(city.model.save_report(tmp_path / "a.json").read_text())["verdict"]["summary"]
        == summary
    )
    assert "<svg" in city.model.save_report(tmp_path / "a.html").read_text()


def test_lists_follow_their_pages(city):
    names = [city.service.create_key(f"team {number} #?%")["name"] for number in range(105)]
    city.service.revoke_key(names.pop())
    assert {key["name"] for key in city.service.list_keys() if key["role"] == "consumer"} == set(
        names
    )


def test_a_forecaster_gives_links_embeddings_and_a_report(city):
    city.dataset.forecast(name="next day", dimensions=4, steps=5, test_snapshots=2).wait()
    forecaster = city.service.forecaster("next day")

    links = forecaster.links(3, node="Birch Park")
    assert [link["source"] for link in links] == ["Birch Park"] * 3
    assert forecaster.embeddings().to_polars().shape == (24, 5)
    assert len(forecaster.snapshots()) == 14
    assert 0 < forecaster.report()["methods"]["forecaster"]["map"] <= 1


def test_the_local_owner_key_is_never_offered_to_another_machine(tmp_path, monkeypatch):
    (tmp_path / "owner.key").write_text("secret\n")
    monkeypatch.setenv("TGGAN_HOME", str(tmp_path))
    monkeypatch.delenv("TGGAN_KEY", raising=False)
    assert find_key(None, httpx.URL("http://127.0.0.1:8000")) == "secret"
    with pytest.raises(MissingKeyError, match="TGGAN_KEY"):
        find_key(None, httpx.URL("https://tggan.example"))


@pytest.mark.parametrize("key", ["", "two\nlines", "\u201cquoted\u201d"])
def test_a_mangled_key_is_refused_and_never_replaced_by_the_owners(city, key, monkeypatch):
    monkeypatch.setenv("TGGAN_HOME", str(city.home))
    monkeypatch.setenv("TGGAN_KEY", key)
    with pytest.raises(MissingKeyError):
        Client(city.url)


def test_an_address_without_a_scheme_is_explained():
    with pytest.raises(UsageError, match="in full"):
        Client("localhost:8000", "key")


@pytest.mark.parametrize(
    ("typed", "declared", "besides"),
    [
        (options.ReadOptions, [ReadOptions], set()),
        (
            options.TrainingOptions,
            [TrainingOptions, PrivacyOptions, TrainingDates],
            {"name", "options"},
        ),
        (options.GenerationOptions, [GenerationOptions], set()),
        (options.CountsOptions, [CountsOptions], set()),
        (options.ForecastOptions, [ForecastOptions], {"name"}),
    ],
)
def test_the_typed_keywords_are_the_services_options(typed, declared, besides):
    names = {field.name for each in declared for field in dataclasses.fields(each)}
    assert set(typed.__annotations__) == names | besides
