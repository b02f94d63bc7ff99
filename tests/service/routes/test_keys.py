import stat
from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.harness.service import answer, eventually
from tests.service.data import files, items, problem
from tests.stores import expire


def test_the_first_owner_key_is_for_its_user_alone(idle):
    assert stat.S_IMODE((idle.home / "owner.key").stat().st_mode) == 0o600
    assert answer(idle.owner.get("/v1/keys/me"))["role"] == "owner"


@pytest.mark.parametrize("header", [b"", b"Bearer", b"Bearer wrong", b"Basic YTpi", b"Bearer \xe9"])
def test_a_call_without_a_working_key_is_refused(idle, header):
    response = idle.anonymous.get("/v1/models", headers={b"Authorization": header})
    problem(response, 401)
    assert response.headers["www-authenticate"] == "Bearer"


def test_a_key_is_shown_once_and_kept_nowhere(idle):
    request = {"name": "secretive", "role": "consumer"}
    made = answer(idle.owner.post("/v1/keys", json=request, headers={"Idempotency-Key": "k"}), 201)
    assert answer(idle.client(made["key"]).get("/v1/keys/me"))["name"] == "secretive"
    for path in (made["links"]["self"], "/v1/keys", "/v1/events"):
        assert made["key"] not in idle.owner.get(path).text
    assert not any(made["key"].encode() in path.read_bytes() for path in files(idle.home.parent))


def test_a_key_expires(idle):
    _, lasting = idle.new_key(expires=f"{datetime.now(UTC) + timedelta(days=2):%Y-%m-%d}")
    end = (datetime.now(UTC) + timedelta(hours=1)).replace(microsecond=0)
    _, brief = idle.new_key(expires=end.isoformat())
    key = answer(brief.get("/v1/keys/me"))
    assert datetime.fromisoformat(key["expires"]) == end
    expire(idle, key["id"])
    problem(brief.get("/v1/keys/me"), 401)
    assert lasting.get("/v1/keys/me").is_success


@pytest.mark.parametrize(
    "expires", ["2001-01-01T00:00:00Z", 3600, "9999-12-31T23:59-23:00", "soon"]
)
def test_an_expiry_lies_in_the_future(idle, expires):
    request = {"name": "late", "role": "consumer", "expires": expires}
    problem(idle.owner.post("/v1/keys", json=request), 422, "expires")


def test_a_revoked_key_stops_working_and_its_successor_inherits_only_its_name(tggan, consumer):
    request = {"name": answer(consumer.get("/v1/keys/me"))["name"], "role": "consumer"}
    assert "already" in problem(tggan.owner.post("/v1/keys", json=request), 409)
    answer(tggan.owner.delete(f"/v1/keys/{request['name']}"), 204)
    problem(consumer.get("/v1/models"), 401)
    assert request["name"] not in [key["name"] for key in items(tggan.owner, "/v1/keys")]
    _, successor = tggan.new_key(**request)
    assert items(successor, "/v1/models") == []


def test_the_last_owner_key_cannot_be_revoked(idle):
    for key in items(idle.owner, "/v1/keys"):
        if key["role"] == "owner" and key["name"] != "owner":
            answer(idle.owner.delete(key["links"]["self"]), 204)
    assert "last owner key" in problem(idle.owner.delete("/v1/keys/owner"), 409)


def test_a_ticket_makes_one_call_to_one_address(tggan, consumer):
    url = "/v1/models/private@latest/edges?samples=3&seed=1&start=2024-05-06 00:00&end=2024-05-07"
    ticket = answer(consumer.post("/v1/tickets", json={"url": url}), 201)["url"]
    secret = ticket.partition("ticket=")[2]
    for other in (ticket.replace("samples=3", "samples=4"), f"/v1/models?ticket={secret}"):
        problem(tggan.anonymous.get(other), 401)
    response = tggan.anonymous.get(ticket)
    assert (response.status_code, response.content) == (200, consumer.get(url).content)
    problem(tggan.anonymous.get(ticket), 401)
    assert secret not in tggan.log.read_text()


def test_a_ticket_gives_no_more_than_its_key_has_when_it_is_used(idle):
    name, consumer = idle.new_key()
    forbidden, allowed = (
        answer(consumer.post("/v1/tickets", json={"url": url}))["url"]
        for url in ("/v1/datasets", "/v1/models")
    )
    problem(idle.anonymous.get(forbidden), 403)
    answer(idle.owner.delete(f"/v1/keys/{name}"), 204)
    problem(idle.anonymous.get(allowed), 401)
    problem(idle.owner.post("/v1/tickets", json={"url": "//elsewhere/v1/"}), 422, "url")


def test_a_ticket_tells_only_its_own_key_how_the_download_went(owner, consumer, private_model):
    def issued(query):
        url = f"{private_model['links']['edges']}?{query}"
        return answer(consumer.post("/v1/tickets", json={"url": url}))

    def used(ticket):
        consumer.get(ticket["url"], headers={"Authorization": ""})
        return eventually(lambda: (use := state(ticket))["state"] != "sending" and use)

    def state(ticket):
        return answer(consumer.get(ticket["links"]["self"]))

    good = issued("samples=1")
    assert state(good)["state"] == "unused"
    assert used(good) == {"state": "sent", "problem": None}
    assert used(issued("samples=0"))["problem"]["status"] == 422
    problem(owner.get(good["links"]["self"]), 404)
