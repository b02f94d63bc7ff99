"""Real worker processes, which are killed and stopped."""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest

from benchmarks.harness.servers import Postgres, Redis, kill_tree
from benchmarks.harness.service import workers_under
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
from tggan.model.options.marginals import MarginalsOptions
from tggan.model.options.training import TrainingOptions
from tggan.store.queue import jobs, workers
from tggan.store.records import generations
from tggan.worker.jobs import dispatch
from tggan.worker.runtime import gpus, pool
from tggan.worker.runtime.worker import Worker

SLOW = replace(
    QUICK,
    training=TrainingOptions(engine="adversarial"),
    options=AdversarialOptions(max_steps=10**6),
)
NO_NETWORK = replace(
    QUICK, training=TrainingOptions("marginals"), options=MarginalsOptions(max_steps=2)
)


def training(store, job, attempt=1):
    until(lambda: (row := fresh(store, job)).attempt == attempt and row.stage == "training")


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_job_that_always_kills_its_worker_fails_and_the_queue_moves_on(tmp_path):
    with opened(tmp_path, max_attempts=2) as store:
        dataset = add_trips(store)
        poison, following = (add_model(store, dataset, spec) for spec in (SLOW, NO_NETWORK))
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
        assert child.process.exitcode == 0
        job = fresh(store, second.job)
        assert (job.status, job.deaths) == ("queued", 0)
        with store.read() as db:
            assert workers.alive(db, "train") == 0


def test_an_idle_worker_makes_way_for_a_fresh_one_and_the_queue_is_never_without(tmp_path):
    def replaced(worker_id):
        with store.read() as db:
            assert workers.alive(db, "generate")
        return child.worker_id != worker_id

    with opened(tmp_path, worker_idle_seconds=0.2) as store:
        model = trained(store, NO_NETWORK)
        with pool.running(store, {"generate": 1}) as (child,):
            first = child.worker_id
            edges = read_stream(open_stream(store, model))
            until(lambda: replaced(first))
            assert read_stream(open_stream(store, model)) == edges


def test_a_gpu_that_torch_cannot_use_is_not_counted(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-absent")
    assert gpus.usable() == []


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (
            "CUDA error: an illegal memory access was encountered\nSearch for",
            "illegal memory access",
        ),
        ("CUDA error: out of memory", "ran out of memory"),
        ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate`", "ran out of memory"),
    ],
)
def test_after_a_cuda_error_a_worker_stops_and_another_takes_the_job(
    tmp_path, monkeypatch, text, told
):
    def fail(*_):
        raise RuntimeError(text)

    monkeypatch.setattr(dispatch, "run", fail)
    with opened(tmp_path, max_attempts=2) as store:
        with store.write() as db:
            job = jobs.add(db, "train", "model")
        for status in ("queued", "failed"):
            (worker := Worker(store, status)).work_once("train")
            assert worker.stopped_at
            assert fresh(store, job).status == status
        assert told in fresh(store, job).error


def test_workers_are_replaced_with_their_fork_server_and_end_with_their_parent(tmp_path):
    with opened(tmp_path) as store:
        model = add_model(store, add_trips(store), SLOW)
        parent = subprocess.Popen(
            [sys.executable, "-m", "tggan.cli", "worker", "--queue", "train", "--processes", "1"],
            env=os.environ | store.settings.as_environment(),
        )
        try:
            until(lambda: fresh(store, model.job).status == "running")
            (first,) = workers_under(parent.pid)
            first.parent().kill()
            until(lambda: gone(first) and fresh(store, model.job).attempt == 2)
            family = psutil.Process(parent.pid).children(recursive=True)
            parent.kill()
            until(lambda: all(map(gone, family)))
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
        model = trained(store, NO_NETWORK)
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
