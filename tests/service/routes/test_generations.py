from contextlib import closing

import pytest

from benchmarks.harness.service import answer, eventually
from tests.service.data import files, items, one_database, problem
from tests.stores import settings_at
from tggan.store.backend.database import Store
from tggan.store.tables import GenerationRow

QUERY = {"seed": 5, "samples": 6000}


@pytest.fixture(scope="session")
def stored(tggan, real_model):
    """A finished generation, and its bytes."""
    request = {"model_id": "real@latest", **QUERY}
    made = answer(tggan.owner.post("/v1/generations", json=request), 202)
    assert tggan.wait(made)["status"] == "succeeded"
    generation = answer(tggan.owner.get(made["links"]["self"]))
    return generation, tggan.owner.get(generation["links"]["download"]).content


def test_a_stored_result_has_the_bytes_of_the_stream(owner, real_model, stored):
    generation, content = stored
    assert content == owner.get(real_model["links"]["edges"], params=QUERY).content
    assert (generation["size"], generation["edges"]) == (len(content), content.count(b"\n") - 1)
    assert generation["expires_at"] > generation["created_at"]
    assert generation in items(owner, "/v1/generations")


@pytest.mark.parametrize(
    ("asked", "part"),
    [
        ("100-", slice(100, None)),
        ("0-0", slice(1)),
        ("-7", slice(-7, None)),
        ("9-99999999", slice(9, None)),
    ],
)
def test_a_download_resumes(owner, stored, asked, part):
    generation, content = stored
    response = owner.get(generation["links"]["download"], headers={"Range": f"bytes={asked}"})
    first, stop, _ = part.indices(len(content))
    assert (response.status_code, response.content) == (206, content[part])
    assert response.headers["content-range"] == f"bytes {first}-{stop - 1}/{len(content)}"


def test_a_range_holds_only_for_the_same_file_and_inside_it(owner, stored):
    generation, content = stored
    path = generation["links"]["download"]
    for etag, status in [(owner.head(path).headers["etag"], 206), ('"another"', 200)]:
        response = owner.get(path, headers={"Range": "bytes=5-", "If-Range": etag})
        assert response.status_code == status
    beyond = owner.get(path, headers={"Range": f"bytes={len(content)}-"})
    problem(beyond, 416, "Range")
    assert beyond.headers["content-range"] == f"bytes */{len(content)}"


def test_an_unfinished_result_points_to_its_job_and_deleting_it_stops_the_work(tggan, real_model):
    request = {
        "model_id": real_model["id"],
        "start": "2030-01-01",
        "end": "2030-12-31",
        "scale": 20,
    }
    generation = answer(tggan.owner.post("/v1/generations", json=request), 202)
    assert generation["typical_windows"] == 365
    problem(tggan.owner.get(generation["links"]["download"]), 409)
    answer(tggan.owner.delete(generation["links"]["self"]), 204)
    assert tggan.wait(generation)["status"] == "cancelled"
    eventually(lambda: not files(tggan.home / "files" / "generations" / generation["id"]))


@pytest.mark.parametrize("format", ["csv", "json", "parquet", "numeric", "graphs"])
@one_database
def test_a_results_size_is_known_roughly_before_it_is_made(tggan, private_model, format):
    with closing(Store(settings_at(tggan.home, database_url=tggan.settings["database_url"]))) as s:
        request = {"model_id": private_model["id"], "samples": 3000, "format": format}
        made = answer(tggan.owner.post("/v1/generations", json=request), 202)
        tggan.wait(made)
        with s.read() as db:
            result = db.find(GenerationRow, made["id"])
    assert 0.8 < result.expected_size / result.size < 1.6


def test_a_consumer_has_their_own_results_for_as_long_as_the_release(
    tggan, consumer, private_model, stored
):
    request = {"model_id": "private@latest", "samples": 10, "format": "parquet"}
    made = answer(consumer.post("/v1/generations", json=request), 202)
    links = made["links"]
    eventually(lambda: answer(consumer.get(links["job"]))["status"] == "succeeded")
    assert consumer.get(links["download"]).content.startswith(b"PAR1")
    assert [each["id"] for each in items(consumer, "/v1/generations")] == [made["id"]]
    assert [each["id"] for each in items(consumer, "/v1/jobs")] == [made["job_id"]]

    me = answer(consumer.get("/v1/keys/me"))
    for path in ("/v1/generations", "/v1/jobs"):
        assert {(me["id"], me["name"])} < {
            (each["key_id"], each["key_name"]) for each in items(tggan.owner, path)
        }

    name, colleague = tggan.new_key()
    both = [name, me["name"]]
    answer(tggan.owner.post(private_model["links"]["release"], json={"to": both}))
    assert consumer.get(links["download"]).is_success
    for path in links.values():
        problem(colleague.get(path), 404)

    answer(tggan.owner.delete(private_model["links"]["release"]), 204)
    for path in links.values():
        problem(consumer.get(path), 404)
    assert items(consumer, "/v1/generations") == []


@pytest.mark.parametrize("ending", ["withdrawn", "released to another", "key revoked"])
def test_the_end_of_a_consumers_access_stops_their_work_and_not_the_owners(
    tggan, owner, consumer, private_model, ending
):
    request = {"model_id": private_model["id"], "samples": 1}
    kept = answer(owner.post("/v1/generations", json=request), 202)
    year = {"model_id": private_model["id"], "start": "2030-01-01", "end": "2030-12-31"}
    made = answer(consumer.post("/v1/generations", json=year | {"scale": 20}), 202)
    release, name = private_model["links"]["release"], answer(consumer.get("/v1/keys/me"))["name"]
    if ending == "released to another":
        answer(owner.post(release, json={"to": [tggan.new_key()[0]]}))
    else:
        answer(owner.delete(release if ending == "withdrawn" else f"/v1/keys/{name}"), 204)
    assert answer(owner.get(made["links"]["job"]))["status"] == "cancelled"
    problem(owner.get(made["links"]["self"]), 404)
    assert tggan.wait(kept)["status"] == "succeeded"
