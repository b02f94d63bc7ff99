import json

import pytest

from benchmarks.harness.service import QUICK, answer, eventually
from tests.service.data import COLUMNS, TINY, files, items, messages_csv, problem, table


def test_one_call_uploads_and_trains_and_its_links_lead_to_data(tggan, owner):
    made = tggan.upload(messages_csv(), name="short", train=True, options=json.dumps(QUICK))
    job = tggan.wait(made)
    assert (job["status"], job["progress"], job["error"]) == ("succeeded", 1, None)
    assert table(owner.get(job["links"]["edges"])).columns == ["source", "target", "time"]

    # The latest version is the newest that can be used, and not one that still trains.
    request = {"dataset_id": made["id"], "engine": "adversarial"}
    second = answer(owner.post("/v1/models", json=request), 202)
    assert (second["name"], second["version"], second["engine"]) == ("short", 2, "adversarial")
    assert answer(owner.get("/v1/models/short@latest"))["id"] == made["model_id"]
    assert answer(owner.get("/v1/models/short@2"))["id"] == second["id"]
    assert answer(owner.post(second["links"]["job"] + "/cancel"))["status"] == "cancelled"

    folder = tggan.home / "files" / "models" / made["model_id"]
    assert files(folder)
    assert "short@1" in problem(owner.delete("/v1/models/short"), 422, "id")
    answer(owner.delete("/v1/models/short@1"), 204)
    eventually(lambda: not files(folder), "the model's files to go")
    problem(owner.get(job["links"]["edges"]), 404)


def test_a_model_that_still_trains_points_to_its_job(idle):
    _, owner = idle.new_key("owner")
    dataset = idle.upload(TINY)
    model = answer(owner.post("/v1/models", json={"dataset_id": dataset["id"]}), 202)
    job = model["links"]["job"]
    for part in ("edges", "graphs", "nodes", "report"):
        response = owner.get(model["links"][part])
        assert "still training" in problem(response, 409)
        assert response.json()["detail"].endswith(f"The job is at {job}.")
        assert response.json()["links"]["job"] == response.headers["location"] == job
    problem(owner.post(model["links"]["release"], json={"to": ["anyone"]}), 409)
    problem(owner.delete(dataset["links"]["self"]), 409)
    problem(owner.delete(job), 409)

    assert answer(owner.get(job))["status"] == "queued"
    assert model["job_id"] in [each["id"] for each in items(owner, "/v1/jobs", status="queued")]
    for _ in range(2):
        assert answer(owner.post(f"{job}/cancel"))["status"] == "cancelled"
    assert "cancelled" in problem(owner.get(model["links"]["edges"]), 409)
    deleted = owner.delete(job)
    assert (deleted.status_code, deleted.headers.get("content-type")) == (204, None)
    problem(owner.get(job), 404)


def test_a_model_says_what_is_modelled_and_how_long_a_person_lasts(real_model):
    description = real_model["description"]
    assert [column["name"] for column in description["columns"]] == COLUMNS
    assert description["not_modelled"] == ["notes"]
    assert (description["start"], description["end"]) == ("2024-05-06", "2024-05-12")
    assert "keeps their id" in description["person_lasts"]


def test_a_model_with_no_people_says_nothing_of_them(messages_model):
    assert messages_model["description"]["person_lasts"] is None


def test_a_model_gives_its_node_table(owner, real_model):
    nodes = table(owner.get(real_model["links"]["nodes"]))
    assert (nodes.columns, len(nodes)) == (["node", "lat", "lon", "zone"], 7)
    edges = table(owner.get(real_model["links"]["edges"]))
    assert set(edges["origin"]) <= set(nodes["node"])


@pytest.fixture
def path(owner, real_model):
    """Of a report whose job has ended."""
    response = owner.get(real_model["links"]["report"])
    if response.status_code == 409:
        eventually(lambda: answer(owner.get(response.headers["location"]))["finished_at"])
    return real_model["links"]["report"]


def test_the_report_comes_as_json_or_as_a_page(owner, path):
    assert answer(owner.get(path))["verdict"]["summary"]
    page = owner.get(path, headers={"Accept": "text/html,application/xml;q=0.9,*/*;q=0.8"})
    assert page.headers["content-type"].startswith("text/html")
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert page.text == owner.get(path, params={"format": "html"}).text


def test_a_report_can_be_made_again_only_while_its_dataset_exists(owner, path, messages_model):
    job = answer(owner.post(path, json={"forecast": True}), 202)
    answer(owner.post(job["links"]["cancel"]))
    assert owner.get(path).status_code == 200
    assert "deleted" in problem(owner.post(messages_model["links"]["report"]), 409)
