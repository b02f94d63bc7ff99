"""One worker process: `python -m tggan.worker.process QUEUE WORKER_ID PARENT_PID`."""

import importlib
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn, cast

import structlog

from tggan.store import leases, workers
from tggan.store.database import Store
from tggan.store.errors import UnavailableError
from tggan.store.logs import configure_logging, get_logger
from tggan.store.settings import Settings
from tggan.store.tables import Queue
from tggan.worker.bell import Bell
from tggan.worker.worker import Worker

# On a machine that they share, the API answers first, and downloads go before training.
NICENESS: dict[Queue, int] = {"generate": 4, "train": 8}
POLL_SECONDS: dict[Queue, float] = {"generate": 0.025, "train": 0.1}
TICK_SECONDS = 0.5  # with a broker, looking unasked only makes up for lost messages
GRACE_SECONDS = 1.0
MEASURING_GRACE_SECONDS = 120.0  # its budget is spent already, and would be lost

log = get_logger("tggan.worker.process")


def main(queue: Queue, worker_id: str, parent: int) -> NoReturn:
    os.nice(NICENESS[queue])
    configure_logging()
    structlog.contextvars.bind_contextvars(worker_id=worker_id)
    worker = Worker(Store(Settings()), worker_id, queue)
    signal.signal(signal.SIGTERM, lambda *_: worker.stop())
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C too, and decides
    threading.Thread(target=_guard, args=(worker, parent), daemon=True).start()
    worker.heartbeat.start()
    _warm_up(queue)
    bell = Bell(worker.store.broker, queue, worker_id)
    pause = TICK_SECONDS if worker.store.broker.url else POLL_SECONDS[queue]
    log.info("worker ready", queue=queue)
    while not worker.stopped_at:
        try:
            if not worker.look(queue):
                bell.wait(pause)
        except UnavailableError:
            time.sleep(TICK_SECONDS)
    _leave(worker)


def _warm_up(queue: Queue) -> None:
    """Pay for the imports now, and not during the first request."""
    from tggan.model.synthesizer import use_one_thread

    use_one_thread()
    importlib.import_module(f"tggan.worker.{'training' if queue == 'train' else 'generating'}")
    importlib.import_module("tggan.model.engines.likelihood")


def _guard(worker: Worker, parent: int) -> None:
    """Stop with the parent. End the process where its work does not heed a stop or a cancel."""
    while True:
        time.sleep(0.2)
        if os.getppid() != parent:
            worker.stop()
        attempt = worker.heartbeat.attempt
        told_at = worker.stopped_at or (attempt and attempt.interrupted_at)
        measuring = attempt and attempt.progress.stage == "measuring"
        grace = MEASURING_GRACE_SECONDS if measuring else GRACE_SECONDS
        if told_at and time.monotonic() - told_at > grace:
            _leave(worker)


def _leave(worker: Worker) -> NoReturn:
    threading.Timer(2 * GRACE_SECONDS, os._exit, [0]).start()  # the database may hang
    worker.stop()
    worker.heartbeat.stop()
    with suppress(UnavailableError), worker.store.write() as db:
        leases.hand_back_all(db, worker.id, death=None)
        workers.sign_off(db, worker.id)
    os._exit(0)


if __name__ == "__main__":
    main(cast(Queue, sys.argv[1]), sys.argv[2], int(sys.argv[3]))
