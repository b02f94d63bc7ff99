import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.harness.servers import Postgres
from benchmarks.harness.service import Tggan, answer, eventually
from tests.service.data import TINY, one_database, problem, table
from tggan.client import Client

NO_WORKERS = {"train_workers": 0, "generate_workers": 0}


def metrics(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return {(sample.name, *sample.labels.values()): sample.value for sample in samples}


@pytest.fixture(scope="module")
def second_api(tggan, tmp_path_factory):
    """On the same database and files, with no workers of its own, and with tight limits."""
    with Tggan(
        tmp_path_factory.mktemp("second") / "home",
        database_url=tggan.settings["database_url"] or f"sqlite:///{tggan.home}/tggan.db",
        storage_url=tggan.home / "files",
        max_streams=1,
        max_calls_per_second=12,
        max_stall_seconds=4,
        **NO_WORKERS,
    ) as api:
        yield api


def test_readiness_names_what_is_down(tggan, idle):
    eventually(lambda: tggan.anonymous.get("/readyz").is_success, "the workers to start")
    response = idle.anonymous.get("/readyz")
    assert "generate_workers" in problem(response, 503)
    down = {fault["field"] for fault in response.json()["errors"]}
    assert down == {"train_workers", "generate_workers"}


def test_a_database_that_is_down_gives_503_until_it_is_back(tmp_path):
    with (
        Postgres() as postgres,
        Tggan(tmp_path / "home", database_url=postgres.new_database(), **NO_WORKERS) as tggan,
    ):
        dataset = tggan.upload(TINY)
        postgres.kill()
        assert "database" in problem(tggan.owner.get("/v1/datasets"), 503)
        assert "database" in problem(tggan.anonymous.get("/readyz"), 503)
        assert tggan.anonymous.get("/healthz").is_success
        assert metrics(tggan.owner)[("tggan_database_up",)] == 0
        postgres.start()
        assert answer(tggan.owner.get(dataset["links"]["self"]))["edges"] == 16


@one_database
def test_streams_are_limited_and_a_client_that_stalls_loses_its_place(
    tggan, second_api, real_model
):
    owner, path = second_api.client(tggan.key), f"{real_model['links']['edges']}?samples="
    head = f"HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {tggan.key}\r\n"
    address = ("127.0.0.1", second_api.port)
    with socket.create_connection(address) as reader, socket.create_connection(address) as writer:
        writer.sendall(f"POST /v1/datasets {head}Content-Length: 10\r\n\r\n".encode())
        reader.sendall(f"GET {path}{10**9} {head}\r\n".encode())
        assert reader.recv(12) == b"HTTP/1.1 200"
        assert "open streams" in problem(owner.get(f"{path}1"), 429)
        eventually(lambda: owner.get(f"{path}1").is_success, "the stalled stream to be closed")
        assert writer.recv(12) == b"HTTP/1.1 408"


@one_database
def test_a_key_that_calls_too_often_is_told_to_wait_and_the_client_does(tggan, second_api):
    secret = answer(tggan.owner.post("/v1/keys", json={"name": "eager", "role": "consumer"}))["key"]
    eager = second_api.client(secret)
    with ThreadPoolExecutor(8) as threads:
        calls = list(threads.map(eager.get, ["/v1/keys/me"] * 80))
    refused = [call for call in calls if not call.is_success]
    assert len(calls) - len(refused) >= 24
    assert "TGGAN_MAX_CALLS_PER_SECOND" in problem(refused[0], 429)
    assert refused[0].headers["retry-after"] == "1"
    assert second_api.client(tggan.key).get("/v1/keys/me").is_success
    with Client(second_api.url, secret) as client:
        assert {client.me()["name"] for _ in range(12)} == {"eager"}


def test_with_no_worker_a_download_fails_and_after_a_restart_it_has_the_same_bytes(
    tggan, second_api, real_model
):
    key, path = tggan.key, f"{real_model['links']['edges']}?samples=300&seed=1"
    before = table(tggan.owner.get(path))
    exit_code = tggan.stop()
    try:
        refusal = second_api.client(key).get(path)
    finally:
        tggan.start()
    assert "worker" in problem(refusal, 503)
    assert refusal.headers["retry-after"]
    assert (exit_code, tggan.key) == (0, key)
    assert not (second_api.home / "owner.key").exists()
    assert table(tggan.owner.get(path)).equals(before)


def test_metrics_count_requests_queues_jobs_and_edges(tggan, real_model):
    before = metrics(tggan.owner)
    edges = len(table(tggan.owner.get(real_model["links"]["edges"], params={"samples": 5})))
    requests = ("tggan_http_requests_total", "GET", "/v1/models/{id}/edges", "200")
    eventually(lambda: metrics(tggan.owner).get(requests, 0) > before.get(requests, 0))
    after, made = metrics(tggan.owner), ("tggan_edges_generated_total",)
    assert after[made] - before[made] == edges
    assert after["tggan_job_seconds_sum", "train", "succeeded"] > 0
    assert metrics(tggan.anonymous)["tggan_queue_depth", "generate", "queued"] == 0


@pytest.mark.parametrize(("given", "kept"), [("trace-7", True), ('"; drop', False)])
def test_a_request_is_logged_under_its_id(idle, given, kept):
    request_id = idle.owner.get("/v1/jobs/j", headers={"X-Request-ID": given}).headers[
        "x-request-id"
    ]
    assert (request_id == given) == kept
    (line,) = eventually(lambda: [r for r in idle.records() if r.get("request_id") == request_id])
    assert (line["route"], line["status"]) == ("/v1/jobs/{id}", 404)


@one_database
def test_the_docs_page_fetches_nothing_from_elsewhere(idle):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', idle.anonymous.get("/docs").text)
    assert addresses
    for address in addresses:
        assert re.match("/[^/]", address)
        assert idle.anonymous.get(address).is_success


@one_database
def test_a_port_in_use_is_explained(idle):
    command = [sys.executable, "-m", "tggan.cli", "serve", "--port", str(idle.port)]
    ended = subprocess.run(command, env=idle.environment(), capture_output=True, text=True)
    assert ended.returncode
    assert "--port" in ended.stderr
    assert "Traceback" not in ended.stderr
