import os

import pytest
from hypothesis import HealthCheck, settings

from benchmarks.harness.servers import ObjectStorage, Postgres, Redis

pytest_plugins = ["tests.city", "tests.scheduling"]

# Tests run side by side, and so do the workers that they start.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def object_storage():
    with ObjectStorage() as server:
        yield server


@pytest.fixture
def storage_url(object_storage):
    with object_storage.in_environment():
        yield object_storage.new_folder()


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """An empty database of each kind. None is the SQLite file under the home."""
    return None if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()
