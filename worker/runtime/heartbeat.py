"""The thread that renews a worker's leases and reclaims expired ones."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tggan.store.backend.database import Store
from tggan.store.errors import LeaseLostError, UnavailableError
from tggan.store.logs import get_logger
from tggan.store.queue import leases, workers
from tggan.store.queue.leases import Lease
from tggan.store.tables import Queue
from tggan.worker.jobs.attempt import Attempt

BEAT_SECONDS = 0.3

log = get_logger(__name__)


class Heartbeat:
    """With a `queue`, it also tells the API that this worker serves it."""

    def __init__(self, store: Store, worker_id: str, queue: Queue | None) -> None:
        self.attempt: Attempt | None = None
        self._store, self._worker_id, self._queue = store, worker_id, queue
        self._leases: tuple[Lease, ...] = ()
        self._renewed = self._last_outage = float("-inf")
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="heartbeat", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join(timeout=1)

    @contextmanager
    def renewing(self, lease: Lease) -> Iterator[None]:
        outer, self._leases = self._leases, (*self._leases, lease)
        try:
            yield
        finally:
            self._leases = outer

    def _run(self) -> None:
        period = min(self._store.settings.lease_seconds, workers.PRESENCE_SECONDS) / 4
        while not self._stopped.is_set():
            try:
                if time.monotonic() - self._renewed >= period:
                    self._renew()
                if attempt := self.attempt:
                    attempt.publish()
            except UnavailableError:
                self._last_outage = time.monotonic()
            except Exception:
                log.exception("a heartbeat failed")
            self._stopped.wait(min(BEAT_SECONDS, period))

    def _renew(self) -> None:
        with self._store.write() as db:
            for lease in self._leases:
                with suppress(LeaseLostError):
                    lease.fence(db)
            if self._queue:
                workers.register(db, self._worker_id, self._queue)
        self._renewed = time.monotonic()
        # After an outage every lease is late, and live workers need a moment to renew theirs.
        if self._renewed - self._last_outage > self._store.settings.lease_seconds / 2:
            with self._store.read() as db:
                late = leases.any_expired(db)
            if late:
                with self._store.write() as db:
                    leases.reclaim_expired(db)
