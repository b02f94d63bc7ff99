import json
import shutil
import subprocess
import sys

import pytest
from pydantic import ValidationError

from benchmarks.harness.servers import Postgres, Redis
from tests.stores import opened
from tggan.store import health
from tggan.store.backend.files import RESERVED_BYTES
from tggan.store.queue import jobs, workers
from tggan.store.settings import Settings

LOG_A_FAILURE = """
import structlog
from tggan.store.logs import configure_logging, get_logger
configure_logging()
structlog.contextvars.bind_contextvars(job_id="job_1")
try:
    int("card " + str(4711))
except ValueError:
    get_logger("tggan").exception("job failed")
"""


def down(store):
    return {part for part, problem in health.problems(store).items() if problem}


def test_each_part_that_is_down_is_named_until_it_is_back(tmp_path):
    with Postgres() as postgres, Redis() as redis:
        urls = {"database_url": postgres.url("postgres"), "broker_url": redis.url}
        with opened(tmp_path, **urls) as store:
            assert down(store) == {"train_workers", "generate_workers"}
            with store.write() as db:
                workers.register(db, "one", "train", 300)
                workers.register(db, "two", "generate", 300)
            redis.kill()
            assert down(store) == {"broker"}
            with store.write() as db:
                assert jobs.add(db, "train", "accepted all the same").status == "queued"
            postgres.kill()
            assert down(store) == {"broker", "database"}
            redis.start()
            postgres.start()
            assert down(store) == set()
            (tmp_path / "files").rename(tmp_path / "unmounted")
            assert down(store) == {"storage"}


@pytest.mark.parametrize("full", ["home", "storage"])
def test_a_disk_too_full_for_a_chunk_is_named(tmp_path, monkeypatch, full):
    roomy = shutil.disk_usage(tmp_path)._replace(total=10**12, free=10**11)
    tight = roomy._replace(free=RESERVED_BYTES + 10**6)
    with opened(tmp_path / "home", storage_url=str(tmp_path / "storage")) as store:
        monkeypatch.setattr(shutil, "disk_usage", lambda at: tight if at.name == full else roomy)
        assert full in health.problems(store)["disk"].lower()


def test_a_log_has_the_job_and_the_place_of_an_error_but_never_its_text():
    done = subprocess.run([sys.executable, "-c", LOG_A_FAILURE], capture_output=True, check=True)
    record = json.loads(done.stderr)
    assert (record["event"], record["job_id"]) == ("job failed", "job_1")
    assert record["exception"].startswith("ValueError\n")
    assert b"card" not in done.stderr


def test_a_wrong_url_is_refused_without_showing_its_password():
    with pytest.raises(ValidationError, match="TGGAN_DATABASE_URL") as refusal:
        Settings(database_url="mysql://me:hunter2@127.0.0.1/tggan")
    assert "hunter2" not in str(refusal.value)
