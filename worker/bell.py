"""The Celery worker inside a worker process. Its one task makes that process look at the table."""

import threading

from tggan.store.broker import LOOK, Broker
from tggan.store.tables import Queue


class Bell:
    """With no broker it never rings."""

    def __init__(self, broker: Broker, queue: Queue, worker_id: str) -> None:
        self._rung, self._idle = threading.Event(), threading.Event()
        if broker.url:
            broker.app.set_default()  # where the consumer's thread looks its tasks up
            broker.app.task(name=LOOK, shared=False)(self._look)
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

    def wait(self, seconds: float) -> None:
        """Rest until a message comes, or for this long."""
        self._idle.set()
        if self._rung.wait(seconds):
            self._rung.clear()

    def _look(self) -> None:
        # The task lasts as long as the work, so that further messages go to idle workers.
        self._idle.clear()
        self._rung.set()
        self._idle.wait()
