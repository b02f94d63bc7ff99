"""Every route of the OpenAPI document, so that a new one is covered without anyone remembering."""

import re

import pytest

from benchmarks.harness.service import answer
from tests.service.data import LONER, LONERS_STOP, NOTE, city_trips, items, problem

OPEN = {"GET /healthz", "GET /readyz", "GET /metrics"}
FOR_CONSUMERS = {
    "GET /v1/keys/me",
    "POST /v1/tickets",
    "GET /v1/tickets/{id}",
    "GET /v1/models",
    *(f"GET /v1/models/{{id}}{part}" for part in ("", "/edges", "/graphs", "/nodes", "/release")),
    "GET /v1/models/{id}/counts",
    "POST /v1/generations",
    "GET /v1/generations",
    "GET /v1/generations/{id}",
    "GET /v1/generations/{id}/download",
    "DELETE /v1/generations/{id}",
    "GET /v1/forecasters",
    *(f"GET /v1/forecasters/{{id}}{part}" for part in ("", "/links", "/embeddings", "/report")),
    "GET /v1/forecasters/{id}/snapshots",
    "POST /v1/forecasters/{id}/scores",
    "GET /v1/jobs",
    "GET /v1/jobs/{id}",
    "POST /v1/jobs/{id}/cancel",
}


def routes(service):
    paths = answer(service.anonymous.get("/openapi.json"))["paths"]
    return {
        f"{method.upper()} {path}": paths[path][method] for path in paths for method in paths[path]
    }


def call(client, route, name):
    method, path = route.split()
    return client.request(method, re.sub(r"\{\w+\}", name, path))


@pytest.fixture
def withheld(tggan, city, private_model, real_model):
    """The ids of all that an owner has and the consumer may not know of."""
    request = {"model_id": private_model["id"], "samples": 1}
    tggan.wait(answer(tggan.owner.post("/v1/generations", json=request)))
    collections = ("datasets", "models", "jobs", "generations", "keys")
    ids = {each["id"] for name in collections for each in items(tggan.owner, f"/v1/{name}")}
    return ids - {private_model["id"]}


def test_every_route_needs_a_key(idle):
    assert routes(idle).keys() >= OPEN | FOR_CONSUMERS
    for route in routes(idle).keys() - OPEN:
        problem(call(idle.anonymous, route, "any"), 401)


def test_a_consumer_is_refused_on_every_route_that_is_not_listed(tggan, consumer, private_model):
    for route, operation in routes(tggan).items():
        if route not in OPEN:
            refused = call(consumer, route, private_model["id"]).status_code == 403
            assert refused == (route not in FOR_CONSUMERS), route
            assert refused == (operation["x-roles"] == ["owner"]), route


def test_what_a_consumer_may_not_use_cannot_be_told_from_what_does_not_exist(
    withheld, consumer, real_model
):
    for route in FOR_CONSUMERS:
        if "{id}" in route:
            missing = problem(call(consumer, route, "absent"), 404)
            for name in [*(n for n in withheld if n[:3] in route), "real@1", "real@latest"]:
                assert problem(call(consumer, route, name), 404) == missing.replace("absent", name)
    for name in (real_model["id"], "real@latest"):
        problem(consumer.post("/v1/generations", json={"model_id": name}), 404, "model_id")


def test_nothing_that_a_consumer_can_fetch_holds_a_trace_of_the_real_rows(
    tggan, withheld, consumer, city, private_model
):
    fetched, figures = "", set()
    for route in routes(tggan):
        if route.startswith("GET"):
            response = call(consumer, route, private_model["id"])
            fetched += response.text + str(response.headers)
            if response.headers["content-type"].endswith("/json"):
                figures |= set(re.findall(r"[:,\[](\d+)(?:\.0)?[,}\]]", response.text))
    assert private_model["id"] in fetched
    for secret in (LONER, LONERS_STOP, NOTE, *withheld, "tggan_job_seconds", "tggan_edges"):
        assert secret not in fetched
    assert set(re.findall(r"[\w-]+", fetched)).isdisjoint(city_trips()["card_id"])
    assert figures
    assert figures.isdisjoint(str(city[count]) for count in ("edges", "samples", "people"))
