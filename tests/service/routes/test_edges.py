import json
from io import BytesIO

import httpx
import networkx as nx
import polars as pl
import pytest

from benchmarks.harness.service import answer, eventually
from tests.model.engines.ties.graphs import ratings
from tests.service.data import (
    COLUMNS,
    NOTE,
    ODD_NODES,
    city_trips,
    files,
    one_database,
    problem,
    table,
)

ENDLESS = {"samples": 10**9}


@pytest.fixture
def edges(owner, real_model):
    def get(accept="*/*", **query):
        return owner.get(real_model["links"]["edges"], params=query, headers={"Accept": accept})

    return get


def open_streams(client):
    return "tggan_open_streams 0.0" not in client.get("/metrics").text


def test_by_default_there_are_about_as_many_edges_as_real_ones_in_the_same_columns(edges):
    response, real = edges(), city_trips()
    trips = table(response)
    assert trips.columns == COLUMNS
    assert len(trips) == pytest.approx(len(real), rel=0.1)
    assert set(trips["card_id"]).isdisjoint(real["card_id"])
    assert NOTE not in response.text
    assert response.headers["content-disposition"].startswith('attachment; filename="real-1-')


@one_database
def test_every_format_holds_the_same_rows(edges):
    query = {"seed": 1, "samples": 6000}
    rows = table(edges(**query))
    assert rows.select("card_id", pl.col("started_at").str.head(10)).n_unique() == 6000
    readers = {"json": pl.read_json, "ndjson": pl.read_ndjson, "parquet": pl.read_parquet}
    for format, read in readers.items():
        other = read(BytesIO(edges(format=format, **query).content))
        same = ["card_id", "origin", "destination", "pass_type"]
        assert other.columns == COLUMNS
        assert other[same].cast(pl.String).equals(rows[same])


@pytest.mark.parametrize(
    ("accept", "media_type"),
    [
        ("*/*", "text/csv"),
        ("application/json, */*", "application/json"),
        ("text/csv;q=0.2, application/x-ndjson", "application/x-ndjson"),
        ("application/vnd.apache.parquet", "application/vnd.apache.parquet"),
        ("Application/JSON; charset=utf-8", "application/json"),
        ("text/csv;q=0, */*", "application/json"),
        ("text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2", "text/csv"),  # Java's default
        ("application/x-parquet", "application/vnd.apache.parquet"),
    ],
)
@one_database
def test_accept_chooses_the_format(edges, accept, media_type):
    assert edges(accept, samples=1).headers["content-type"].startswith(media_type)


@one_database
def test_an_accept_that_nothing_fits_is_refused_unless_a_format_is_given(edges):
    problem(edges("image/png"), 406, "format")
    assert edges("image/png", format="csv", samples=1).is_success


@one_database
def test_graphs_load_in_networkx(owner, real_model):
    path, query = real_model["links"]["graphs"], {"seed": 1, "samples": 20}
    lines = [json.loads(line) for line in owner.get(path, params=query).text.splitlines()]
    assert lines == owner.get(path, params=query | {"format": "json"}).json()
    sizes = [nx.node_link_graph(graph, edges="edges").number_of_edges() for graph in lines]
    assert len(sizes) == 20
    assert sum(sizes) == len(table(owner.get(real_model["links"]["edges"], params=query)))


def test_only_the_same_seed_gives_the_same_bytes(edges):
    first, again, other = (edges(seed=seed, samples=300) for seed in (1, 1, 2))
    free, freer = edges(samples=300), edges(samples=300)
    assert first.content == again.content
    assert len({each.content for each in (first, other, free, freer)}) == 4
    assert edges(seed=free.headers["tggan-seed"], samples=300).content == free.content


def test_dates_outside_the_training_period_are_said_to_be_typical(edges):
    inside = edges(start="2024-05-07", end="2024-05-08")
    outside = edges(start="2031-01-01", end="2031-01-03", scale=0.1)
    assert set(table(inside)["started_at"].str.head(10)) == {"2024-05-07", "2024-05-08"}
    assert table(outside)["started_at"].str.head(10).n_unique() == 3
    assert "tggan-typical-windows" not in inside.headers
    assert outside.headers["tggan-typical-windows"] == "3"
    assert "typical" in outside.headers["tggan-note"]


@one_database
def test_scale_multiplies_the_samples(edges):
    once, thrice = (
        table(edges(start="2024-05-07", end="2024-05-07", scale=n, seed=1)) for n in (1, 3)
    )
    assert thrice["card_id"].n_unique() == pytest.approx(3 * once["card_id"].n_unique(), abs=3)


@one_database
def test_only_a_graph_of_ties_takes_another_number_of_nodes(tggan, owner, edges):
    model = tggan.train(tggan.upload(ratings(nodes=30, edges=300).write_csv(), name="ratings"))
    grown = table(owner.get(model["links"]["edges"], params={"node_count": 300}))
    assert model["engine"] == "ties"
    assert (len(grown), len({*grown["source"], *grown["target"]})) == (3000, 300)
    numeric = owner.get(model["links"]["edges"], params={"node_count": 300, "format": "numeric"})
    numbers = pl.read_parquet(numeric.content)
    assert {*numbers["source"], *numbers["target"]} == set(range(300))
    assert "engine=ties" in problem(edges(node_count=300), 422, "node_count")


def test_where_fixes_an_attribute_to_any_value_that_the_description_lists(edges, real_model):
    (values,) = (each["values"] for each in real_model["description"]["columns"] if each["values"])
    assert set(values) == set(city_trips()["pass_type"])
    for wanted in ([values[0]], values[:2]):
        trips = table(edges(where=[f"pass_type:{value}" for value in wanted], samples=200))
        assert set(trips["pass_type"]) == set(wanted)


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ({"where": "pass_type:gold"}, "where"),
        ({"start": "soon", "end": "2024-05-07"}, "start"),
        ({"samples": 0}, "samples"),
        ({"samples": 5, "scale": 2}, "scale"),
        ({"format": "xml"}, "format"),
    ],
)
def test_a_bad_request_is_refused_before_the_first_byte(edges, query, field):
    problem(edges(**query), 422, field)


@one_database
def test_csv_makes_a_formula_inert_and_json_keeps_it(owner, messages_model):
    path = messages_model["links"]["edges"]
    assert {edge["source"] for edge in answer(owner.get(f"{path}?format=json"))} == set(ODD_NODES)
    assert set(table(owner.get(path))["source"]) == {"'=1+1", *ODD_NODES[1:]}


def test_rows_arrive_while_more_are_made_and_work_ends_when_the_client_leaves(tggan, real_model):
    stored = files(tggan.home / "files" / "generations")
    with tggan.owner.stream("GET", real_model["links"]["edges"], params=ENDLESS) as response:
        pieces = response.iter_bytes()
        assert next(pieces).startswith(b"card_id,")
        assert open_streams(tggan.owner)
    eventually(lambda: not open_streams(tggan.owner), "the stream to close")
    eventually(lambda: files(tggan.home / "files" / "generations") <= stored, "its chunks to go")


@pytest.mark.parametrize("ending", ["withdrawal", "revocation"])
def test_a_stream_that_is_cut_off_never_looks_complete(owner, consumer, private_model, ending):
    key = answer(consumer.get("/v1/keys/me"))
    path = private_model["links"]["release"] if ending == "withdrawal" else f"/v1/keys/{key['id']}"
    with consumer.stream("GET", private_model["links"]["edges"], params=ENDLESS) as response:
        pieces = response.iter_bytes()
        next(pieces)
        answer(owner.delete(path), 204)
        with pytest.raises(httpx.TransportError, match="complete message body"):
            all(pieces)


def test_head_gives_the_headers_and_starts_no_work(owner, real_model):
    response = owner.head(real_model["links"]["edges"], params=ENDLESS | {"seed": 7})
    assert (response.status_code, response.headers["tggan-seed"]) == (200, "7")
