from io import BytesIO

import polars as pl
import pytest

from benchmarks.harness.service import answer, eventually
from tests.service.data import (
    LONERS_STOP,
    ODD_NODES,
    TINY,
    files,
    items,
    messages_csv,
    problem,
    table,
)

PATH = "/v1/forecasters"


def train(tggan, **request):
    forecaster = answer(tggan.owner.post(PATH, json={"dimensions": 4, **request}), 202)
    job = tggan.wait(forecaster)
    assert job["status"] == "succeeded", job["error"]
    return answer(tggan.owner.get(forecaster["links"]["self"]))


@pytest.fixture(scope="session")
def of_rows(tggan):
    return train(tggan, dataset_id=tggan.upload(messages_csv())["id"], window="1w")


@pytest.fixture(scope="session")
def of_model(tggan, private_model):
    return train(tggan, model_id="private@1", variant="aernn", steps=5)


def test_links_come_best_first_overall_and_for_one_node(owner, of_rows):
    links = answer(owner.get(of_rows["links"]["links"], params={"top": 5}))["links"]
    assert [list(link) for link in links] == [["source", "target", "score", "new"]] * 5
    scores = [link["score"] for link in links]
    assert scores == sorted(scores, reverse=True)
    own = answer(owner.get(of_rows["links"]["links"], params={"node": "007"}))["links"]
    assert {(link["source"], link["target"]) for link in own} == {
        ("007", node) for node in ODD_NODES if node != "007"
    }
    assert answer(owner.get(of_rows["links"]["links"], params={"new": True})) == {"links": []}


def test_embeddings_are_the_same_in_each_format(owner, of_rows):
    path = of_rows["links"]["embeddings"]
    parquet = pl.read_parquet(BytesIO(owner.get(path, params={"format": "parquet"}).content))
    assert parquet.columns == ["node", "e0", "e1", "e2", "e3"]
    assert parquet["node"].to_list() == sorted(ODD_NODES)
    assert pl.DataFrame(answer(owner.get(path)), parquet.schema).equals(parquet)
    csv = table(owner.get(path, headers={"Accept": "text/csv"}))
    assert csv.drop("node").cast(pl.Float32).equals(parquet.drop("node"))
    assert "=1+1" not in csv["node"]
    assert answer(owner.get(path, params={"snapshot": 8})) == answer(owner.get(path))
    assert answer(owner.get(path, params={"snapshot": 0})) != answer(owner.get(path))


def test_the_report_shows_the_baselines_and_the_snapshots_their_dates(owner, of_rows):
    report = answer(owner.get(of_rows["links"]["report"]))
    assert (report["training_snapshots"], report["test_snapshots"]) == (5, 4)
    baselines = {"last_snapshot", "decayed_counts", "common_neighbours"}
    assert report["methods"].keys() == {"forecaster", *baselines}
    snapshots = answer(owner.get(of_rows["links"]["snapshots"]))["snapshots"]
    assert snapshots[0] == {"snapshot": 0, "start": "2024-01-01T00:00:00", "nodes": 4, "links": 12}
    assert of_rows["summary"]["snapshots"] == len(snapshots) == 9


@pytest.mark.parametrize(
    ("part", "query", "field"),
    [
        ("links", {"node": "7"}, "node"),
        ("links", {"node": "007", "top": 101}, "top"),
        ("links", {"top": 0}, "top"),
        ("embeddings", {"snapshot": 9}, "snapshot"),
        ("embeddings", {"snapshot": -10}, "snapshot"),
    ],
)
def test_a_bad_query_names_its_field(owner, of_rows, part, query, field):
    problem(owner.get(of_rows["links"][part], params=query), 422, field)


def test_a_consumer_sees_only_forecasters_of_models_released_to_them(
    owner, consumer, private_model, of_rows, of_model
):
    parts = ("self", "links", "embeddings", "snapshots", "report")
    assert [each["id"] for each in items(consumer, PATH)] == [of_model["id"]]
    for part in parts:
        problem(consumer.get(of_rows["links"][part]), 404)
        seen = consumer.get(of_model["links"][part])
        assert seen.is_success
        assert LONERS_STOP not in seen.text
        assert of_model["job_id"] not in seen.text
    answer(owner.delete(private_model["links"]["release"]), 204)
    for part in parts:
        problem(consumer.get(of_model["links"][part]), 404)


def test_a_consumer_is_not_told_of_an_unfinished_forecasters_job(owner, consumer, private_model):
    request = {"model_id": private_model["id"], "variant": "aernn", "steps": 100_000}
    made = answer(owner.post(PATH, json=request), 202)
    refusal = consumer.get(made["links"]["links"])
    answer(owner.delete(made["links"]["self"]), 204)
    assert "still training" in problem(refusal, 409)
    assert made["job_id"] not in refusal.text + str(refusal.headers)


def test_a_bad_request_is_refused_before_it_is_a_job(idle):
    dataset, before = idle.upload(TINY)["id"], items(idle.owner, PATH)
    for request in ({}, {"dataset_id": dataset, "model_id": "any"}):
        assert "either dataset_id" in problem(idle.owner.post(PATH, json=request), 422)
    for field, value in (("window", "1w"), ("variant", "gru"), ("lookback", 0)):
        problem(idle.owner.post(PATH, json={"dataset_id": dataset, field: value}), 422, field)
    assert items(idle.owner, PATH) == before


def test_it_answers_with_its_job_until_it_is_trained(idle):
    waiting = answer(idle.owner.post(PATH, json={"dataset_id": idle.upload(TINY)["id"]}), 202)
    refusal = idle.owner.get(waiting["links"]["links"])
    assert "still training" in problem(refusal, 409)
    assert waiting["job_id"] in refusal.text
    answer(idle.owner.delete(waiting["links"]["self"]), 204)


def test_too_few_snapshots_fail_the_job_with_the_fix(tggan, owner):
    request = {"dataset_id": tggan.upload(TINY)["id"], "window": "5"}
    job = tggan.wait(answer(owner.post(PATH, json=request), 202))
    assert job["status"] == "failed"
    assert "shorter window" in job["error"]


def test_deleting_its_dataset_leaves_nothing_of_it(tggan, owner):
    dataset = tggan.upload(TINY)
    forecaster = train(tggan, dataset_id=dataset["id"])

    def stored():
        return [path for path in files(tggan.home) if forecaster["id"] in path.parts]

    assert stored()
    answer(owner.delete(dataset["links"]["self"]), 204)
    problem(owner.get(forecaster["links"]["self"]), 404)
    eventually(lambda: not stored(), "its files to go")
