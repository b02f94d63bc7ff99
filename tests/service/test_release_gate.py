"""Who counts as a person, what stops a training, and what a release asks of the owner."""

import random
import secrets

from benchmarks.harness.service import answer
from tests.service.data import TINY, items, one_database, problem, table

pytestmark = one_database

BRIEF = {"max_steps": 2}
STOPS = "stop,lat,lon\n" + "".join(f"Stop {s},52.5{n},13.4\n" for n, s in enumerate("ABCDEF"))


def trips(rows=1500, **columns):
    """Between four stops. Each further column has a function of a random generator."""
    rng = random.Random(0)
    lines = [[*columns, "origin", "destination", "start_time"]]
    for _ in range(rows):
        time = f"2024-05-0{rng.randint(6, 8)} {rng.randint(6, 20):02}:{rng.randrange(60):02}:00"
        stops = [f"Stop {stop}" for stop in rng.sample("ABCD", 2)]
        lines.append([*(str(cell(rng)) for cell in columns.values()), *stops, time])
    return "\n".join(map(",".join, lines))


def ids(prefix, count=400):
    return lambda rng: f"{prefix}{rng.randrange(count)}"


def upload(service, text, **options):
    return service.upload(text, **{"population": f"riders-{secrets.token_hex(4)}", **options})


def release(service, model, **request):
    name, consumer = service.new_key()
    response = service.owner.post(model["links"]["release"], json={"to": [name], **request})
    assert consumer.get(model["links"]["self"]).is_success == response.is_success
    return response


def test_a_model_of_drivers_needs_public_nodes_and_the_owners_confirmation(tggan):
    dataset = upload(tggan, trips(driver_id=ids("D")))
    assert dataset["people_are"] == "drivers"
    cost = tggan.owner.post("/v1/models", json={"dataset_id": dataset["id"], "dry_run": True})
    assert "public node table" in answer(cost)["privacy"]["release"]["reason"]

    answer(tggan.owner.put(dataset["links"]["nodes"], params={"public": True}, content=STOPS))
    model = tggan.train(dataset, options=BRIEF)
    assert (model["release"]["allowed"], model["release"]["unit"]) == ("if_confirmed", "vehicle")
    asked = release(tggan, model)
    assert "Passengers are not covered" in problem(asked, 422, "unit")
    assert asked.json()["proposals"] == [{"unit": "vehicle"}]
    problem(release(tggan, model, unit="person"), 422, "unit")
    problem(release(tggan, model, basis="not_personal"), 422, "basis")
    statement = answer(release(tggan, model, unit="vehicle"))
    assert (statement["unit"], statement["unit_column"]) == ("vehicle", "driver_id")
    assert 'one driver in column "driver_id"' in statement["summary"]
    assert "one person" not in statement["summary"]

    tggan.wait({"job_id": items(tggan.owner, "/v1/jobs", kind="report")[0]["id"]})
    verdict = answer(tggan.owner.get(model["links"]["report"]))["verdict"]
    assert (verdict["release"], verdict["release_reason"]) == (
        "if_confirmed",
        model["release"]["reason"],
    )


def test_ids_with_no_role_stop_a_default_training_and_bar_a_release_for_good(tggan):
    text = trips(asiakas=ids("K"), rows=300)
    refusal = tggan.owner.post("/v1/datasets?train=true", content=text)
    problem(refusal, 422, "person")
    assert refusal.json()["proposals"] == [{"person": "asiakas"}, {"person": "none"}]

    dataset = upload(tggan, text)
    model = tggan.train(dataset, epsilon=None, options=BRIEF)
    answer(tggan.owner.delete(dataset["links"]["self"]), 204)
    assert "person=asiakas" in problem(release(tggan, model, basis="not_personal"), 422, "basis")


def test_a_graph_of_people_trains_for_its_owner_and_is_never_released(tggan):
    text = trips(rows=100).replace("Stop ", "someone@example.").replace("origin,destination", "u,v")
    model = tggan.train(upload(tggan, text), options=BRIEF)
    assert len(table(tggan.owner.get(model["links"]["edges"])))
    assert "email addresses" in problem(release(tggan, model, basis="not_personal"), 422, "basis")


def test_a_release_without_privacy_asks_about_nodes_and_stays_in_the_ledger(tggan):
    dataset = upload(tggan, TINY)
    model, population = tggan.train(dataset, options=BRIEF), dataset["population"]
    answer(tggan.owner.delete(dataset["links"]["self"]), 204)
    assert "Are its nodes people" in problem(release(tggan, model), 422, "basis")
    for _ in range(2):
        answer(release(tggan, model, basis="not_personal"))
    answer(tggan.owner.delete(model["links"]["self"]), 204)
    ledger = answer(tggan.owner.get(f"/v1/populations/{population}"))
    assert [each["model_id"] for each in ledger["releases_without_privacy"]] == [model["id"]]

    riders = upload(tggan, trips(membership_id=ids("P")), population=population)
    statement = answer(release(tggan, tggan.train(riders, options=BRIEF)))
    assert 'one person in column "membership_id"' in statement["summary"]
    assert "released 1 model of this population without privacy" in statement["summary"]
    assert statement["population"]["releases_without_privacy"] == 1


def test_a_public_node_table_is_checked_shown_and_can_be_removed(tggan):
    text = trips(card_id=ids("C"), rows=200)
    links, put = upload(tggan, text)["links"], tggan.owner.put
    refusal = put(links["nodes"], params={"public": True}, content=text)
    assert "looks like trips" in problem(refusal, 422, "public")
    seen = answer(put(links["nodes"], params={"public": True, "dry_run": True}, content=STOPS))
    assert seen["node_table"]["columns"] == ["node", "lat", "lon"]
    assert seen["node_table"]["preview"][0] == {"node": "Stop A", "lat": 52.5, "lon": 13.4}
    before = answer(tggan.owner.get(links["self"]))
    assert (before["node_table"], before["listed_nodes"]) == (None, None)

    assert answer(put(links["nodes"], params={"public": True}, content=STOPS)) == seen
    answer(tggan.owner.delete(links["nodes"]), 204)
    assert answer(tggan.owner.get(links["self"])) == before


def test_settings_that_cannot_work_spend_nothing(tggan):
    lines = (f"c{n},a{n},b{n},2024-05-06 08:00" for n in range(500))
    dataset = upload(tggan, "\n".join(["card_id,origin,destination,time", *lines]))
    request = {"dataset_id": dataset["id"]}
    problem(tggan.owner.post("/v1/models", json=request | {"delta": 1e-12}), 422, "delta")
    job = tggan.wait(answer(tggan.owner.post("/v1/models", json=request)))
    assert "Nothing was spent" in job["error"]
    assert answer(tggan.owner.get(f"/v1/populations/{dataset['population']}"))["spent"] == 0


def test_an_engine_that_cannot_work_spends_nothing(tggan):
    text = trips(card_id=ids("C"))
    dataset, post = upload(tggan, text), tggan.owner.post
    for dry_run in (True, False):
        ties = {"engine": "ties", "dry_run": dry_run}
        problem(post("/v1/models", json=ties | {"dataset_id": dataset["id"]}), 422, "engine")
        problem(post("/v1/datasets", params=ties | {"train": True}, content=text), 422, "engine")
    options = {"batch_size": 4096, "walk_length": 32}
    request = {"dataset_id": dataset["id"], "engine": "adversarial", "options": options}
    assert "Lower batch_size" in tggan.wait(answer(post("/v1/models", json=request)))["error"]
    assert answer(tggan.owner.get(f"/v1/populations/{dataset['population']}"))["spent"] == 0
