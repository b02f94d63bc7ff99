"""One worker process, which starts from the fork server."""

import multiprocessing
import os
import signal
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NoReturn

import polars as pl
import structlog
from threadpoolctl import threadpool_limits

from tggan.store.backend import forking
from tggan.store.backend.database import Store
from tggan.store.errors import UnavailableError
from tggan.store.logs import configure_logging, get_logger
from tggan.store.queue import leases, workers
from tggan.store.settings import Settings
from tggan.store.tables import Queue
from tggan.worker.jobs import generating
from tggan.worker.runtime import wakeup
from tggan.worker.runtime.worker import Worker

# On a machine that they share, the API answers first, and downloads go before training.
NICENESS: dict[Queue, int] = {"generate": 4, "train": 8}
GRACE_SECONDS = 1.0

log = get_logger(__name__)


def main(
    queue: Queue, worker_id: str, environment: dict[str, str], wake_ups: Connection | None
) -> NoReturn:
    """Work until stopped. Once idle for long, end: only that gives all memory back."""
    _prepare(queue, environment)
    structlog.contextvars.bind_contextvars(worker_id=worker_id)
    worker = Worker(Store(Settings()), worker_id, queue)
    signal.signal(signal.SIGTERM, lambda *_: worker.stop())
    threading.Thread(target=_watchdog, args=(worker, os.getppid()), daemon=True).start()
    worker.heartbeat.start()
    wait_for_work = wakeup.listen(worker.store.broker, queue, worker_id, wake_ups)
    log.info("worker ready", queue=queue)
    worked_at = float("inf")  # one that has done nothing has nothing to give back
    while not worker.stopped_at:
        try:
            if worker.work_once(queue) or (queue == "generate" and generating.warm(worker.store)):
                worked_at = time.monotonic()
            elif time.monotonic() - worked_at > worker.store.settings.worker_idle_seconds:
                break
            else:
                wait_for_work()
        except UnavailableError:
            time.sleep(wakeup.FALLBACK_POLL_SECONDS)
    _exit(worker)


def _prepare(queue: Queue, environment: dict[str, str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets Ctrl-C too, and decides
    os.environ.clear()
    os.environ.update(environment)
    # These libraries read the environment as they loaded, before the fork.
    pl.Config.reload_env_vars()
    threadpool_limits(1)
    os.nice(NICENESS[queue])
    forking.set_name(f"tggan-{queue}")
    configure_logging()


def _supervised() -> bool:
    supervisor = multiprocessing.parent_process()
    return supervisor is not None and supervisor.is_alive()


def _watchdog(worker: Worker, fork_server: int) -> None:
    """Stop with either parent. Exit if the work ignores a stop or a cancel for too long."""
    while True:
        time.sleep(0.2)
        if os.getppid() != fork_server or not _supervised():
            worker.stop()
        attempt = worker.heartbeat.attempt
        asked_at = worker.stopped_at or (attempt and attempt.interrupted_at)
        if asked_at and time.monotonic() - asked_at > GRACE_SECONDS:
            _exit(worker)


def _exit(worker: Worker) -> NoReturn:
    threading.Timer(2 * GRACE_SECONDS, os._exit, [0]).start()  # the database may hang
    worker.stop()
    worker.heartbeat.stop()
    with suppress(UnavailableError), worker.store.write() as db:
        leases.requeue_all(db, worker.id, death=None)
        if not _supervised():  # or else it counts as alive until its successor does
            workers.unregister(db, worker.id)
    os._exit(0)
