"""One worker process: `python -m tggan.worker.runtime.process QUEUE WORKER_ID PARENT_PID`."""

import gc
import importlib
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn, cast

import structlog

from tggan.store.backend.database import Store
from tggan.store.errors import UnavailableError
from tggan.store.logs import configure_logging, get_logger
from tggan.store.queue import leases, workers
from tggan.store.settings import Settings
from tggan.store.tables import Queue
from tggan.worker.runtime import wakeup
from tggan.worker.runtime.worker import Worker

PRELOADED = {
    "train": (
        "worker.jobs.training",
        "worker.jobs.measuring",
    ),
    "generate": ("worker.jobs.generating",),
}
GRACE_SECONDS = 1.0
MEASURING_GRACE_SECONDS = 120.0  # its budget is spent already, and would be lost

log = get_logger("tggan.worker.runtime.process")


def main(queue: Queue, worker_id: str, parent: int) -> NoReturn:
    configure_logging()
    structlog.contextvars.bind_contextvars(worker_id=worker_id)
    worker = Worker(Store(Settings()), worker_id, queue)
    signal.signal(signal.SIGTERM, lambda *_: worker.stop())
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets Ctrl-C too, and decides
    threading.Thread(target=_watchdog, args=(worker, parent), daemon=True).start()
    worker.heartbeat.start()
    _warm_up(queue)
    wait_for_work = wakeup.listen(worker.store.broker, queue, worker_id)
    log.info("worker ready", queue=queue)
    while not worker.stopped_at:
        try:
            if not worker.work_once(queue):
                wait_for_work()
        except UnavailableError:
            time.sleep(wakeup.FALLBACK_POLL_SECONDS)
    _exit(worker)


def _warm_up(queue: Queue) -> None:
    """Pay for the imports now, and not during the first request."""
    gc.disable()  # the libraries' objects last, and walking them takes long
    from tggan.model.synthesizer import use_one_thread

    use_one_thread()
    for module in (*PRELOADED[queue], "model.engines.likelihood"):
        importlib.import_module(f"tggan.{module}")
    gc.freeze()
    gc.enable()


def _watchdog(worker: Worker, parent: int) -> None:
    """Stop with the parent. Exit if the work ignores a stop or a cancel for too long."""
    while True:
        time.sleep(0.2)
        if os.getppid() != parent:
            worker.stop()
        attempt = worker.heartbeat.attempt
        asked_at = worker.stopped_at or (attempt and attempt.interrupted_at)
        measuring = attempt and attempt.progress.stage == "measuring"
        grace = MEASURING_GRACE_SECONDS if measuring else GRACE_SECONDS
        if asked_at and time.monotonic() - asked_at > grace:
            _exit(worker)


def _exit(worker: Worker) -> NoReturn:
    threading.Timer(2 * GRACE_SECONDS, os._exit, [0]).start()  # the database may hang
    worker.stop()
    worker.heartbeat.stop()
    with suppress(UnavailableError), worker.store.write() as db:
        leases.requeue_all(db, worker.id, death=None)
        workers.unregister(db, worker.id)
    os._exit(0)


if __name__ == "__main__":
    main(cast(Queue, sys.argv[1]), sys.argv[2], int(sys.argv[3]))
