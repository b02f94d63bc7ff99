"""Wait for work: on Celery, on the parent's pipe, or by polling."""

import os
import select
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection

from tggan.store.backend.broker import WAKE_TASK, Broker
from tggan.store.tables import Queue

FALLBACK_POLL_SECONDS = 0.5  # poll as a fallback for lost wake-ups
POLL_SECONDS: dict[Queue, float] = {"generate": 0.025, "train": 0.1}


def listen(
    broker: Broker, queue: Queue, worker_id: str, pipe: Connection | None
) -> Callable[[], None]:
    """A function that blocks until Celery or the parent's pipe wakes it. With neither, it polls."""
    if broker.url:
        return _CeleryListener(broker, queue, worker_id).wait
    if pipe:
        return partial(_wait_for_parent, pipe)
    return partial(time.sleep, POLL_SECONDS[queue])


def _wait_for_parent(pipe: Connection) -> None:
    if select.select([pipe], [], [], FALLBACK_POLL_SECONDS)[0]:
        with suppress(BlockingIOError):  # another worker was quicker
            os.read(pipe.fileno(), 1)


class _CeleryListener:
    """The Celery worker inside a worker process. Its one task wakes that process."""

    def __init__(self, broker: Broker, queue: Queue, worker_id: str) -> None:
        self._woken, self._idle = threading.Event(), threading.Event()
        broker.app.set_default()  # where the consumer's thread looks its tasks up
        broker.app.task(name=WAKE_TASK, shared=False)(self._wake)
        consumer = broker.app.WorkController(
            hostname=f"{queue}@{worker_id}",
            queues=[queue],
            pool_cls="solo",
            concurrency=1,
            # Celery's event loop can stop listening for good when Redis dies during a task.
            use_eventloop=False,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )
        threading.Thread(target=consumer.start, name="celery", daemon=True).start()

    def wait(self) -> None:
        self._idle.set()
        if self._woken.wait(FALLBACK_POLL_SECONDS):
            self._woken.clear()

    def _wake(self) -> None:
        # The task lasts as long as the work, so that further messages go to idle workers.
        self._idle.clear()
        self._woken.set()
        self._idle.wait()
