"""The default, the budget, the release gate and the log."""

import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.harness.service import answer
from tests.service.data import (
    LONERS_STOP,
    TINY,
    city_csv,
    files,
    items,
    one_database,
    problem,
    table,
)

FEW_PEOPLE = "card_id,origin,destination,time\n" + "".join(
    f"{card},a,b,2024-05-06 08:0{card}\n" for card in range(9)
)


@pytest.fixture
def population():
    return f"riders-{secrets.token_hex(4)}"


def test_people_train_privately_unless_epsilon_is_null(private_model, real_model):
    assert (private_model["learns_from"], private_model["epsilon"]) == ("private_stand_ins", 3)
    assert (real_model["learns_from"], real_model["epsilon"]) == ("real_rows", None)


@pytest.mark.parametrize(
    ("query", "learns_from"),
    [
        ({}, "private_stand_ins"),
        ({"epsilon": 2}, "private_stand_ins"),
        ({"epsilon": "null"}, "real_rows"),
    ],
)
@one_database
def test_so_they_do_in_the_query_of_an_upload(idle, query, learns_from):
    assert idle.upload(city_csv(), train=True, dry_run=True, **query)["learns_from"] == learns_from


def test_an_empty_epsilon_is_not_null(idle):
    problem(idle.owner.post("/v1/datasets?train=true&epsilon=", content=TINY), 422, "epsilon")


def test_an_upload_whose_training_is_refused_stores_and_spends_nothing(idle):
    def state():
        lists = [items(idle.owner, f"/v1/{name}") for name in ("datasets", "populations", "events")]
        return lists, files(idle.home / "files")

    before = state()
    refusal = idle.owner.post("/v1/datasets?train=true&population=few", content=FEW_PEOPLE)
    assert "null" in problem(refusal, 422, "epsilon")
    assert state() == before


def test_a_cost_is_seen_first_and_a_uselessly_small_epsilon_spends_nothing(idle, population):
    _, owner = idle.new_key("owner")
    request = {"dataset_id": idle.upload(city_csv(), population=population)["id"], "epsilon": 4}
    ledger = f"/v1/populations/{population}"
    cost = answer(owner.post("/v1/models", json=request | {"dry_run": True}), 200)["privacy"]
    problem(owner.post("/v1/models", json=request | {"epsilon": 0.000001}), 422, "epsilon")
    assert answer(owner.get(ledger))["charges"] == []
    assert answer(owner.post("/v1/models", json=request), 202)["privacy"] == cost
    assert answer(owner.get(ledger))["spent"] == pytest.approx(cost["spent_after"])


def test_requests_that_race_cannot_overspend_and_the_refusal_says_how_to_go_on(idle, population):
    dataset, ledger = (
        idle.upload(city_csv(), population=population),
        f"/v1/populations/{population}",
    )

    def train(epsilon):
        request = {"dataset_id": dataset["id"], "epsilon": epsilon}
        return idle.new_key("owner")[1].post("/v1/models", json=request)

    with ThreadPoolExecutor(4) as threads:
        calls = sorted(threads.map(train, [9, 9.1, 9.2, 9.3]), key=lambda call: call.status_code)
    assert [call.status_code for call in calls] == [202, 409, 409, 409]
    assert f"PATCH {ledger}" in problem(calls[-1], 409, "epsilon")
    problem(idle.owner.patch(ledger, json={"budget": 1}), 422, "budget")
    assert answer(idle.owner.patch(ledger, json={"budget": 20}))["budget"] == 20
    answer(train(8), 202)
    acts = [event["action"] for event in items(idle.owner, "/v1/events", subject=population)]
    assert acts == ["population.budget_changed", "population.created"]
    assert population in [each["name"] for each in items(idle.owner, "/v1/populations", limit=1)]


def test_training_again_from_the_stored_tables_is_free(owner, city, private_model):
    request = {"dataset_id": city["id"], "engine": "adversarial", "seed": 9, "dry_run": True}
    cost = answer(owner.post("/v1/models", json=request))["privacy"]
    assert cost["reuses_tables"]
    assert cost["spent_before"] == cost["spent_after"] > 0


def test_the_statement_gives_the_guarantee_and_costs_that_sum_to_the_request(
    owner, consumer, private_model
):
    statement = answer(consumer.get(private_model["links"]["release"]))
    assert (statement["basis"], statement["unit"]) == ("differential_privacy", "person")
    assert (statement["epsilon"], statement["delta"]) == (3, 1e-6)
    assert 0 < sum(step["epsilon"] for step in statement["steps"]) <= 3
    assert statement["not_protected"]
    filed = answer(owner.get(private_model["links"]["release"]))
    assert filed.keys() - statement.keys() == {"to", "released_by"}


@pytest.mark.parametrize("basis", [None, "not_personal", "differential_privacy"])
def test_a_model_of_real_people_stays_with_its_owner(tggan, real_model, basis):
    name, consumer = tggan.new_key()
    response = tggan.owner.post(real_model["links"]["release"], json={"to": [name], "basis": basis})
    assert response.status_code == 422
    problem(consumer.get(real_model["links"]["edges"]), 404)


def test_a_model_of_no_people_is_released_only_on_that_basis(tggan, messages_model):
    (name, consumer), path = tggan.new_key(), messages_model["links"]["release"]
    assert "not_personal" in problem(tggan.owner.post(path, json={"to": [name]}), 422, "basis")
    answer(tggan.owner.post(path, json={"to": [name], "basis": "not_personal"}))
    assert len(table(consumer.get(messages_model["links"]["edges"])))


@one_database
def test_leaving_the_riders_ids_out_does_not_make_their_trips_impersonal(tggan):
    model = tggan.train(tggan.upload(FEW_PEOPLE, person="none"))
    name, consumer = tggan.new_key()
    request = {"to": [name], "basis": "not_personal"}
    refusal = tggan.owner.post(model["links"]["release"], json=request)
    assert "person=card_id" in problem(refusal, 422, "basis")
    problem(consumer.get(model["links"]["edges"]), 404)


def test_a_release_names_consumer_keys_and_replaces_the_last(tggan, consumer, private_model):
    links = private_model["links"]
    name, successor = tggan.new_key()
    for wrong, hint in [(name[:-1], f'Did you mean "{name}"?'), ("owner", "owner key")]:
        response = tggan.owner.post(links["release"], json={"to": [name, wrong]})
        assert hint in problem(response, 422, "to")
    assert consumer.get(links["self"]).is_success
    answer(tggan.owner.post(links["release"], json={"to": [name]}))
    assert answer(tggan.owner.get(links["self"]))["released_to"] == [name]
    assert successor.get(links["self"]).is_success
    problem(consumer.get(links["self"]), 404)


def test_latest_is_the_newest_version_that_the_key_may_use(tggan, city, consumer, private_model):
    second = tggan.train(city, name="private")
    assert answer(tggan.owner.get("/v1/models/private@latest"))["id"] == second["id"]
    assert answer(consumer.get("/v1/models/private@latest"))["id"] == private_model["id"]
    problem(consumer.get(f"/v1/models/private@{second['version']}"), 404)
    answer(tggan.owner.delete(second["links"]["self"]), 204)


def test_the_log_says_who_did_what_and_holds_no_value(tggan, consumer, private_model, real_model):
    links, name = private_model["links"], answer(consumer.get("/v1/keys/me"))["name"]
    table(consumer.get(links["edges"], params={"samples": 2, "seed": 11}))
    answer(tggan.owner.delete(links["release"]), 204)
    events = items(tggan.owner, "/v1/events", subject=private_model["id"], limit=2)
    assert [(event["actor"], event["action"]) for event in (*events[:3], events[-1])] == [
        ("owner", "model.withdrawn"),
        (name, "model.downloaded"),
        ("owner", "model.released"),
        ("owner", "model.training_requested"),
    ]
    assert events[1]["details"]["seed"] == 11

    value = real_model["description"]["columns"][1]["values"][0]
    table(tggan.owner.get(real_model["links"]["edges"], params={"where": f"pass_type:{value}"}))
    kept = tggan.log.read_text() + tggan.owner.get("/metrics").text
    kept += str(items(tggan.owner, "/v1/events"))
    assert value not in kept
    assert LONERS_STOP not in kept
