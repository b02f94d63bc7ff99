"""A worker: it claims a job or a chunk, does it, and settles how it ended."""

import importlib
import time
from collections.abc import Callable
from contextlib import suppress

import structlog
from sqlalchemy import select

from tggan.model.errors import InputError
from tggan.model.progress import Progress
from tggan.store import chunks, health, jobs, leases, sweep
from tggan.store.database import Database, Store
from tggan.store.errors import DiskFullError, LeaseLostError, StoreError, UnavailableError
from tggan.store.tables import JobRow, Kind, Queue
from tggan.worker.attempt import RETRY_SECONDS, Attempt
from tggan.worker.heartbeat import Heartbeat

# What each kind of job does, and the folders that it writes to. They are imported late, since
# a worker must be heard from before torch has loaded.
JOBS: dict[Kind, tuple[str, str, str]] = {
    "train": ("training", "train", "models"),
    "report": ("reporting", "report", "models"),
    "forecast": ("forecasting", "forecast", "forecasters"),
    "generate": ("joining", "join", "generations"),
}
OUT_OF_MEMORY = "The worker ran out of memory. Give it more, or use less data or a smaller network."
FAULT = "A worker could not make these edges. The service's log has the details."

log = structlog.get_logger(__name__)


class Worker:
    def __init__(self, store: Store, worker_id: str, queue: Queue | None = None) -> None:
        self.store, self.id = store, worker_id
        self.heartbeat = Heartbeat(store, worker_id, queue)
        self.stopped_at: float | None = None

    def stop(self) -> None:
        """Take no more work, and hand back the job in hand. Safe in a signal handler."""
        self.stopped_at = self.stopped_at or time.monotonic()
        if attempt := self.heartbeat.attempt:
            attempt.interrupt()

    def run_job(self, job: JobRow, on_progress: Callable[[Progress], None] | None = None) -> None:
        """Do a job that this worker has claimed."""
        attempt = self.heartbeat.attempt = Attempt(self.store, job, on_progress)
        module, function, folders = JOBS[job.kind]
        told = {"job_id": job.id, "kind": job.kind, "attempt": job.attempt}
        with structlog.contextvars.bound_contextvars(**told), self.heartbeat.keeping(attempt.lease):
            log.info("job started")
            try:
                run = getattr(importlib.import_module(f"tggan.worker.{module}"), function)
                run(attempt, self) if job.kind == "generate" else run(attempt)
                log.info("job succeeded")
            except Exception as error:
                self._settle_job(attempt, error)
                with suppress(UnavailableError):
                    sweep.remove_unowned(self.store, "jobs", [job.id])
                    sweep.remove_unowned(self.store, folders, [job.subject_id])
            finally:
                self.heartbeat.attempt = None

    def _settle_job(self, attempt: Attempt, error: Exception) -> None:
        if isinstance(error, LeaseLostError):
            log.info("job interrupted")
            self._insist(lambda db: leases.hand_back(db, attempt.lease))
        elif isinstance(error, UnavailableError) and not isinstance(error, DiskFullError):
            log.warning("job postponed", exc_info=error)
            # An outage is not the job's fault. An error that no ping shows may be.
            outage = True
            with suppress(LeaseLostError):
                outage = attempt.outlast(health.ping_store)
            cause = None if outage else str(error)
            self._insist(lambda db: leases.hand_back(db, attempt.lease, cause))
        else:
            log.error("job failed", exc_info=error)

            def fail(db: Database) -> None:
                attempt.lease.fence(db)
                reason = _reason(error, for_owner=attempt.job.kind != "generate")
                jobs.end(db, jobs.get(db, attempt.job.id), "failed", reason)

            self._insist(fail)

    def make_chunk(self, generation_id: str | None = None, streams_only: bool = False) -> bool:
        """False if none is wanted."""
        from tggan.worker import generating

        with self.store.write() as db:
            claim = chunks.claim(db, self.id, generation_id, streams_only)
        if claim is None:
            return False
        with self.heartbeat.keeping(claim.lease):
            try:
                edges = generating.make(self.store, claim)
                kept = self._insist(lambda db: chunks.finish(db, claim, edges))
            except Exception as error:
                kept = False
                self._settle_chunk(claim, error)
        if not kept:
            sweep.remove_unowned(self.store, "generations", [claim.generation.id])
        return True

    def _settle_chunk(self, claim: chunks.Claim, error: Exception) -> None:
        reason = _reason(error, for_owner=False)
        if isinstance(error, UnavailableError) and not isinstance(error, DiskFullError):
            outage = health.problem(lambda: health.ping_store(self.store))
            self._insist(lambda db: leases.hand_back(db, claim.lease, None if outage else reason))
            time.sleep(RETRY_SECONDS)
        elif self._insist(lambda db: chunks.fail(db, claim, reason)):
            told = {"generation_id": claim.generation.id, "job_id": claim.generation.job_id}
            log.error("chunk failed", exc_info=error, **told)

    def _insist(self, change: Callable[[Database], None]) -> bool:
        """Make a fenced change, however long the database is away. False if the lease is lost."""
        while True:
            try:
                with self.store.write() as db:
                    change(db)
            except LeaseLostError:
                return False
            except UnavailableError:
                if self.stopped_at:
                    raise
                time.sleep(RETRY_SECONDS)
            else:
                return True

    def look(self, queue: Queue) -> bool:
        """Do one piece of the queue's work. False if there is none, which takes one cheap read."""
        with self.store.read() as db:
            job_waits, chunk_waits = db.connection().execute(_WAITING[queue]).one()
        if job_waits:
            with self.store.write() as db:
                job = leases.claim(db, queue, self.id)
            if job:
                self.run_job(job)
                return True
        return bool(chunk_waits) and self.make_chunk()


_WAITING = {
    "train": select(leases.waiting("train").exists(), False),
    "generate": select(
        leases.waiting("generate").exists(), chunks.OPEN.exists() | chunks.ABANDONED.exists()
    ),
}


def _reason(error: Exception, for_owner: bool) -> str:
    """Only an owner is shown an unexpected error's text, which could quote a row."""
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return OUT_OF_MEMORY
    if isinstance(error, StoreError) or (for_owner and isinstance(error, InputError)):
        text = str(error)
    elif for_owner:
        text = f"The job failed unexpectedly, with {type(error).__name__}: {error}"
    else:
        text = FAULT
    return text.replace("\0", " ")[:2000]
