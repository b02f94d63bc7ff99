"""Real worker processes, which are killed and stopped."""

import os
import subprocess
import sys
from dataclasses import replace

import psutil

from benchmarks.harness.servers import Postgres, Redis, kill_tree
from tests.stores import (
    QUICK,
    add_model,
    add_stored,
    add_trips,
    ended,
    fresh,
    open_stream,
    opened,
    read_stream,
    trained,
    until,
)
from tggan.model.options.adversarial import AdversarialOptions
from tggan.model.options.training import TrainingOptions
from tggan.store.queue import jobs, workers
from tggan.store.records import generations
from tggan.worker.runtime import pool
from tggan.worker.runtime.worker import Worker

SLOW = replace(
    QUICK,
    training=TrainingOptions(engine="adversarial"),
    options=AdversarialOptions(max_steps=10**6),
)


def training(store, job, attempt=1):
    until(lambda: (row := fresh(store, job)).attempt == attempt and row.stage == "training")


def test_a_job_that_always_kills_its_worker_fails_and_the_queue_moves_on(tmp_path):
    with opened(tmp_path, max_attempts=2) as store:
        dataset = add_trips(store)
        poison, following = add_model(store, dataset, SLOW), add_model(store, dataset)
        with pool.running(store, {"train": 1}) as (child,):
            for attempt in (1, 2):
                until(lambda: fresh(store, poison.job).attempt == attempt)  # noqa: B023
                child.process.kill()
            assert "running out of memory" in ended(store, poison.job).error
            assert ended(store, following.job).status == "succeeded"


def test_a_cancel_frees_the_worker_and_a_stop_hands_its_job_back(tmp_path):
    with opened(tmp_path) as store:
        dataset = add_trips(store)
        first, second = add_model(store, dataset, SLOW), add_model(store, dataset, SLOW)
        with pool.running(store, {"train": 1}) as (child,):
            training(store, first.job)
            with store.write() as db:
                jobs.cancel(db, first.job_id)
            training(store, second.job)
        assert child.process.returncode == 0
        job = fresh(store, second.job)
        assert (job.status, job.deaths) == ("queued", 0)
        with store.read() as db:
            assert workers.alive(db, "train") == 0


def test_workers_end_with_their_parent(tmp_path):
    with opened(tmp_path) as store:
        model = add_model(store, add_trips(store), SLOW)
        parent = subprocess.Popen(
            [sys.executable, "-m", "tggan.cli", "worker", "--queue", "train", "--processes", "1"],
            env=os.environ | store.settings.as_environment(),
        )
        try:
            until(lambda: fresh(store, model.job).status == "running")
            (child,) = psutil.Process(parent.pid).children()
            parent.kill()
            until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
        finally:
            kill_tree(parent)
        assert fresh(store, model.job).status == "queued"


def test_a_worker_that_starts_before_postgres_waits_for_it(tmp_path):
    with Postgres() as postgres, opened(tmp_path, database_url=postgres.new_database()) as store:
        model = add_model(store, add_trips(store), SLOW)
        postgres.kill()
        parent = subprocess.Popen(
            [sys.executable, "-m", "tggan.cli", "worker", "--queue", "train", "--processes", "1"],
            env=os.environ | store.settings.as_environment(),
            stderr=subprocess.PIPE,
        )
        try:
            assert b"waiting for the database" in parent.stderr.readline()
            postgres.start()
            store.engine.dispose()
            until(lambda: fresh(store, model.job).status == "running")
        finally:
            kill_tree(parent)
            parent.stderr.close()


def test_celery_workers_share_a_request_on_postgres_and_s3(tmp_path, postgres, storage_url):
    urls = {"database_url": postgres.new_database(), "storage_url": storage_url}
    with Redis() as redis, opened(tmp_path, broker_url=redis.url, **urls) as store:
        model = trained(store)
        alone = read_stream(open_stream(store, model, samples=80_000), Worker(store, "tester"))
        assert redis.waiting("generate") > 0
        with pool.running(store, {"generate": 2}):
            until(lambda: redis.waiting("generate") == 0)
            assert (
                read_stream(open_stream(store, model, worker_count=None, samples=80_000)) == alone
            )
            redis.kill()
            stored = add_stored(store, model, samples=80_000)
            assert ended(store, stored.job).status == "succeeded"
            assert b"".join(generations.read(store, fresh(store, stored), 0, len(alone))) == alone
            redis.start()
            until(lambda: redis.listeners() == 2)
