"""What every call has in common: how it is refused, and how it may be repeated."""

import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.harness.service import answer
from tests.service.data import TINY, files, items, problem

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def once():
    return {"Idempotency-Key": secrets.token_hex(8)}


@pytest.mark.parametrize(
    ("fields", "field", "hint"),
    [
        ({"epsilom": 1}, "epsilom", 'Did you mean "epsilon"?'),
        ({"epsilon": "much"}, "epsilon", "a number, or null"),
        ({"epsilon": False}, "epsilon", "null"),
        ({"epsilon": 0}, "epsilon", "above 0"),
        ({"engine": "gan"}, "engine", "'ties' or 'adversarial'"),
        ({"seed": True}, "seed", "true or false"),
        ({"max_seconds": -1}, "max_seconds", "greater than 0"),
        ({"name": "a@2"}, "name", "without / or @"),
        ({"options": {"max_step": 3}}, "options.max_step", 'Did you mean "max_steps"?'),
        ({"options": {"max_steps": 0}}, "options.max_steps", "greater than or equal to 1"),
        ({"options": [1]}, "options", "JSON object"),
        ({"dataset_id": "a\0"}, "dataset_id", "NUL"),
    ],
)
def test_a_bad_field_is_named_with_its_fix(idle, fields, field, hint):
    response = idle.owner.post("/v1/models", json={"dataset_id": "any", **fields})
    assert hint in problem(response, 422, field)


def test_all_faults_of_a_request_are_reported_together(idle):
    response = idle.owner.post("/v1/models", json={"seed": -1, "nme": "x"})
    assert {fault["field"] for fault in response.json()["errors"]} == {"dataset_id", "seed", "nme"}


@pytest.mark.parametrize(
    ("url", "status", "field", "hint"),
    [
        ("/v1/models/m/edges?sample=5", 422, "sample", 'Did you mean "samples"?'),
        ("/v1/models/m/edges?seed=1&seed=2", 422, "seed", "twice"),
        ("/v1/models/m/edges?scale=nan", 422, "scale", "finite"),
        ("/v1/models?name=%00", 422, "name", "NUL"),
        ("/v1/events?after=1~99999999999999999999", 422, "after", "next"),
        ("/v1/jobs/%00", 404, None, "NUL"),
        ("/v1/models/m@99999999999999999999", 404, None, "name@latest"),
        ("/v1/dataset", 404, None, "Did you mean /v1/datasets?"),
    ],
)
def test_a_bad_address_is_refused_with_its_fix(idle, url, status, field, hint):
    assert hint in problem(idle.owner.get(url), status, field)


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        (b"", 422, None),
        (b"name=x&role=owner", 422, None),
        (b"[]", 422, None),
        (b"\xff\xfe\xfd", 400, None),
        (b"[" * 100_000, 400, None),
        (b" " * 300_000, 413, None),
        (rb'{"name": "\ud800", "role": "owner"}', 422, "name"),
    ],
    ids=["empty", "form", "array", "binary", "deep", "large", "half a character"],
)
def test_a_body_that_is_no_json_object_is_refused(idle, body, status, field):
    problem(idle.owner.post("/v1/keys", content=body, headers=FORM), status, field)


def test_json_that_curl_labels_as_a_form_is_taken(idle):
    body = '{"name": "curled", "role": "consumer"}'
    assert answer(idle.owner.post("/v1/keys", content=body, headers=FORM), 201)["name"] == "curled"


def test_a_wrong_method_is_answered_with_all_the_right_ones(idle):
    response = idle.owner.put("/v1/models")
    problem(response, 405)
    assert set(response.headers["allow"].split(", ")) == {"GET", "POST"}


def test_a_repeated_upload_gets_the_first_answer(idle):
    headers, folder = once(), idle.home / "files"
    first = idle.owner.post("/v1/datasets", content=TINY, headers=headers)
    stored = files(folder)
    again = idle.owner.post("/v1/datasets", files={"file": TINY}, headers=headers)
    assert answer(again, 201) == answer(first, 201)
    assert (again.headers["idempotent-replayed"], files(folder)) == ("true", stored)
    other = idle.owner.post("/v1/datasets", content=TINY + "a,c,9\n", headers=headers)
    problem(other, 422, "Idempotency-Key")


def test_calls_that_race_with_one_idempotency_key_make_one_model(idle):
    request, headers = {"dataset_id": idle.upload(TINY)["id"], "name": "raced"}, once()
    _, client = idle.new_key("owner")
    with ThreadPoolExecutor(8) as threads:
        calls = [
            threads.submit(client.post, "/v1/models", json=request, headers=headers)
            for _ in range(8)
        ]
    (model,) = items(client, "/v1/models", name="raced")
    assert {answer(call.result(), 202)["id"] for call in calls} == {model["id"]}


def test_an_idempotency_key_belongs_to_one_key_and_is_not_used_up_by_a_refusal(idle):
    headers, (_, one), (_, other) = once(), idle.new_key("owner"), idle.new_key("owner")
    problem(
        one.post("/v1/models", json={"dataset_id": "missing"}, headers=headers), 404, "dataset_id"
    )
    request = {"dataset_id": idle.upload(TINY)["id"]}
    made = [answer(key.post("/v1/models", json=request, headers=headers)) for key in (one, other)]
    assert made[0]["id"] != made[1]["id"]


def test_a_repeated_call_does_not_show_a_key_again(idle):
    request, headers = {"name": "shown once", "role": "consumer"}, once()
    first = answer(idle.owner.post("/v1/keys", json=request, headers=headers))
    again = answer(idle.owner.post("/v1/keys", json=request, headers=headers))
    assert first["key"]
    assert again == first | {"key": None}


def test_a_key_has_only_so_many_unfinished_jobs_even_when_calls_race(idle):
    request, (_, client) = {"dataset_id": idle.upload(TINY)["id"]}, idle.new_key("owner")
    with ThreadPoolExecutor(6) as threads:
        calls = list(threads.map(lambda _: client.post("/v1/models", json=request), range(6)))
    calls.sort(key=lambda response: response.status_code)
    assert [call.status_code for call in calls] == [202] * 3 + [429] * 3
    assert "TGGAN_MAX_QUEUED_JOBS" in problem(calls[-1], 429)
    assert calls[-1].headers["retry-after"]
    answer(client.post(calls[0].json()["links"]["job"] + "/cancel"))
    answer(client.post("/v1/models", json=request), 202)
