"""One service for each database, with a few tiny models, shared by all tests."""

import pytest

from benchmarks.harness.service import Tggan, answer
from tests.service.data import STOPS, city_csv, messages_csv


@pytest.fixture(scope="session", params=["sqlite", "postgres"])
def database(request):
    """Makes an empty database of this kind, and gives its URL."""
    if request.param == "sqlite":
        return lambda: None
    return request.getfixturevalue("postgres").new_database


@pytest.fixture(scope="session")
def tggan(database, tmp_path_factory):
    with Tggan(tmp_path_factory.mktemp("service") / "home", database_url=database()) as service:
        yield service


@pytest.fixture(scope="session")
def idle(database, tmp_path_factory):
    """A service with no workers, where jobs stay queued, and with small limits."""
    limits = {"max_upload_bytes": 2_000_000, "max_queued_jobs": 3, "max_uploads": 2}
    home = tmp_path_factory.mktemp("idle") / "home"
    with Tggan(
        home, database_url=database(), train_workers=0, generate_workers=0, **limits
    ) as service:
        yield service


@pytest.fixture
def owner(tggan):
    return tggan.owner


@pytest.fixture(scope="session")
def city(tggan):
    dataset = tggan.upload(city_csv(), name="city", attributes="pass_type")
    nodes = tggan.owner.put(dataset["links"]["nodes"], content=STOPS)
    return answer(nodes)


@pytest.fixture(scope="session")
def private_model(tggan, city):
    return tggan.train(city, name="private")


@pytest.fixture(scope="session")
def real_model(tggan, city):
    return tggan.train(city, name="real", epsilon=None)


@pytest.fixture(scope="session")
def messages_model(tggan):
    """Of one long graph with no people, whose dataset is deleted."""
    dataset = tggan.upload(messages_csv(), name="messages")
    model = tggan.train(dataset)
    answer(tggan.owner.delete(dataset["links"]["self"]), 204)
    return model


@pytest.fixture
def consumer(tggan, private_model):
    """A client whose key is the only one that the private model is released to."""
    name, client = tggan.new_key()
    answer(tggan.owner.post(private_model["links"]["release"], json={"to": [name]}))
    return client
