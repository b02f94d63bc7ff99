import re

import pytest

from benchmarks.harness.servers import free_port
from tests.client.relay import Relay
from tggan.client import Client, ProblemError, UnreachableError

BUSY = b"HTTP/1.1 503 Busy\r\nRetry-After: 0\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"


@pytest.fixture
def relay(city):
    with Relay(city.port) as relay:
        yield relay


@pytest.fixture
def far(city, relay):
    with Client(relay.url, city.key, retries=2) as service:
        yield service


def test_a_broken_stream_goes_on_with_the_seed_that_the_service_drew(city, relay, far, tmp_path):
    data = far.model("city").generate(samples=2000)
    relay.cuts = [50_000, 20_000, 200_000]
    resumed = data.save(tmp_path / "resumed.csv")

    whole = city.model.generate(samples=2000, seed=data.seed).save(tmp_path / "whole.csv")
    assert not relay.cuts
    assert resumed.read_bytes() == whole.read_bytes()


def test_a_stream_that_comes_back_different_is_not_spliced(relay, far, tmp_path):
    data = far.model("city").generate(samples=2000, seed=1)
    seeds = iter([b"seed=1", b"seed=2"])
    relay.cuts = [50_000]
    relay.rewrite = lambda request: re.sub(b"seed=1", lambda _: next(seeds), request)
    with pytest.raises(UnreachableError, match="different data"):
        data.save(tmp_path / "trips.csv")
    assert not list(tmp_path.iterdir())


def test_a_download_that_cannot_finish_leaves_the_old_file_and_nothing_else(relay, far, tmp_path):
    out = tmp_path / "trips.csv"
    out.write_text("yesterday's")
    data = far.model("city").generate(samples=2000)
    relay.cuts = [30_000, 20_000, 20_000, 20_000]
    with pytest.raises(UnreachableError, match="broke off"):
        data.save(out)
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], "yesterday's")


def test_a_stored_result_resumes_in_a_later_call(city, relay, tmp_path):
    stored = city.model.store(samples=2000, seed=3).wait()
    out = tmp_path / "trips.csv"
    with Client(relay.url, city.key, retries=0) as far:
        relay.cuts = [100_000]
        with pytest.raises(UnreachableError):
            far.generation(stored.id).save(out)
        [part] = tmp_path.iterdir()
        assert part.suffix == ".part"
        had = part.stat().st_size
        far.generation(stored.id).save(out)

    assert had > 90_000
    assert f"Range: bytes={had}-".encode() in relay.heard
    assert list(tmp_path.iterdir()) == [out]
    streamed = city.model.generate(samples=2000, seed=3).save(tmp_path / "streamed.csv")
    assert out.read_bytes() == streamed.read_bytes()


def test_an_upload_whose_answer_is_lost_is_stored_once(city, relay, far):
    relay.cuts = [0]
    dataset = far.upload(city.trips, name="again")
    assert relay.heard.count(b"POST /v1/datasets") == 2
    assert [each.id for each in city.service.datasets()] == [dataset.id, city.dataset.id]


def test_a_key_whose_answer_is_lost_is_replaced_by_one_that_works(city, relay, far):
    relay.cuts = [0]
    made = far.create_key("planning")
    assert [key["name"] for key in city.service.list_keys()].count("planning") == 1
    with Client(city.url, made["key"]) as consumer:
        assert consumer.me()["name"] == "planning"


def test_a_deletion_whose_answer_is_lost_is_no_error(city, relay, far):
    city.service.create_key("planning")
    relay.cuts = [0]
    far.revoke_key("planning")
    with pytest.raises(ProblemError, match="planning"):
        far.revoke_key("planning")


def test_a_busy_service_is_tried_again_and_then_given_up_on(relay, far):
    relay.answers = [BUSY] * 5
    with pytest.raises(ProblemError, match="503"):
        far.me()
    assert len(relay.answers) == 2
    assert far.me()["role"] == "owner"


def test_an_address_with_no_service_says_how_to_start_one():
    with pytest.raises(UnreachableError, match="tggan serve"):
        Client(f"http://127.0.0.1:{free_port()}", "key").me()
