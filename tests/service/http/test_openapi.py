"""The OpenAPI document is whole, and the service keeps to it whatever it is sent."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from benchmarks.harness.service import answer, eventually
from tests.service.data import TINY, one_database

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
EXAMPLES = 5


@pytest.fixture
def document(idle):
    return answer(idle.anonymous.get("/openapi.json"))


@one_database
def test_every_call_has_a_description_and_an_example(document):
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            summary, _, example = operation["description"].partition("For example:")
            assert summary.strip(), (method, path)
            assert "curl" in example


def test_the_examples_of_bodies_are_valid_requests(idle, document):
    _, owner = idle.new_key("owner")
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            content = operation.get("requestBody", {}).get("content", {})
            if body := content.get("application/json"):
                url = path.format(id="absent", name="absent")
                assert owner.request(method, url, json=body["example"]).status_code in (
                    200,
                    201,
                    404,
                )


@one_database
def test_an_upload_takes_the_defaults_that_the_docs_page_fills_in(idle, document):
    parameters = document["paths"]["/v1/datasets"]["post"]["parameters"]
    defaults = {p["name"]: p["schema"]["default"] for p in parameters if "default" in p["schema"]}
    assert defaults["engine"] == "auto"
    assert idle.upload(TINY, **defaults)["edges"] == 16


@pytest.fixture(scope="session")
def real_ids(tggan, city, real_model):
    request = {"model_id": real_model["id"], "samples": 3}
    generation = answer(tggan.owner.post("/v1/generations", json=request))
    tggan.wait(generation)
    eventually(lambda: tggan.anonymous.get("/readyz").is_success)
    return {
        "datasets": city["id"],
        "models": real_model["id"],
        "jobs": real_model["job_id"],
        "generations": generation["id"],
        "keys": "owner",
        "populations": "default",
    }


def spare_shared_things(case):
    """Hypothesis draws words from the source, such as the names "owner" and "default"."""
    if case.method != "GET" and case.path_parameters:
        case.path_parameters = {name: f"x{text}" for name, text in case.path_parameters.items()}
    if isinstance(case.body, dict) and isinstance(case.body.get("model_id"), str):
        case.body = {**case.body, "model_id": f"x{case.body['model_id']}"}
    if case.path.endswith(("/edges", "/graphs")):
        case.query = {**(case.query or {}), "samples": 2}


def aim_at_real_things(case, ids):
    """Random ids reach only the 404s."""
    if case.method == "GET" and case.path_parameters:
        real = ids.get(case.path.split("/")[2], "absent")
        case.path_parameters = dict.fromkeys(case.path_parameters, real)
    if case.path == "/v1/models" and isinstance(case.body, dict):
        case.body = {**case.body, "dataset_id": ids["datasets"], "dry_run": True}
    if (case.method, case.path) == ("POST", "/v1/datasets"):
        case.body, case.media_type = TINY, "text/csv"
        case.query = {**(case.query or {}), "dry_run": True}


@pytest.mark.parametrize("mode", GenerationMode, ids=lambda mode: mode.value)
def test_no_request_gets_a_5xx_or_an_answer_outside_the_document(tggan, real_ids, mode):
    schema = schemathesis.openapi.from_url(f"{tggan.url}/openapi.json")
    headers = {"Authorization": f"Bearer {tggan.key}"}
    for operation in (found.ok() for found in schema.get_all_operations()):
        if mode.is_negative and not (list(operation.query) or list(operation.body)):
            continue

        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=HealthCheck)
        @given(operation.as_strategy(generation_mode=mode), st.booleans())
        def check(case, aimed):
            spare_shared_things(case)
            if aimed:
                aim_at_real_things(case, real_ids)
            case.call_and_validate(headers=headers, checks=CHECKS)

        check()
