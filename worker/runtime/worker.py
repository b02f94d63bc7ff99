"""Claim a job or a chunk, run it, and record the outcome."""

import time
from collections.abc import Callable
from contextlib import suppress

import structlog
from sqlalchemy import false, select

from tggan.model.core.progress import Progress
from tggan.store import health, sweep
from tggan.store.backend.database import Database, Store
from tggan.store.backend.retry import RETRY_SECONDS, retry
from tggan.store.errors import DiskFullError, LeaseLostError, UnavailableError
from tggan.store.logs import get_logger
from tggan.store.queue import chunks, jobs, leases, turns
from tggan.store.queue.failures import OUT_OF_MEMORY, Failure
from tggan.store.tables import GenerationRow, JobRow, Queue
from tggan.worker.jobs import dispatch
from tggan.worker.jobs.attempt import Attempt
from tggan.worker.runtime import gpus
from tggan.worker.runtime.heartbeat import Heartbeat

_WAITING = {
    "train": select(leases.waiting("train").exists(), false()),
    "generate": select(
        leases.waiting("generate").exists(), chunks.OPEN.exists() | chunks.ABANDONED.exists()
    ),
}

log = get_logger(__name__)


class Worker:
    def __init__(self, store: Store, worker_id: str, queue: Queue | None = None) -> None:
        self.store, self.id = store, worker_id
        self.heartbeat = Heartbeat(store, worker_id, queue)
        self.stopped_at: float | None = None
        self._turn: tuple[turns.Turn, float] | None = None  # the present one, and its start

    def stop(self) -> None:
        """Take no more work, and requeue the current job. Safe in a signal handler."""
        self.stopped_at = self.stopped_at or time.monotonic()
        if attempt := self.heartbeat.attempt:
            attempt.interrupt()

    def work_once(self, queue: Queue) -> bool:
        """Do one piece of the queue's work. False if there is none, which takes one cheap read."""
        with self.store.read() as db:
            job_waits, chunk_waits = db.connection().execute(_WAITING[queue]).one()
        if not job_waits and not chunk_waits:
            self._turn = None  # time that nobody else wanted is free
            return False
        if queue == "generate":
            return self.take_turn()
        with self.store.write() as db:
            job = leases.claim(db, queue, self.id)
        if job:
            self.run_job(job)
        return job is not None

    def take_turn(self, joining: turns.Joining | None = None) -> bool:
        """Do the generation work that is due. False if there is none, or if `joining` is due."""
        last = (self._turn[0], time.monotonic() - self._turn[1]) if self._turn else None
        self._turn = None
        with self.store.write() as db:
            turn, work = turns.claim(db, self.id, last, joining)
        self._turn = (turn, time.monotonic()) if turn else None
        if isinstance(work, JobRow):
            self.run_job(work)
        elif work:
            self.finish_chunk(work)
        return work is not None

    def run_job(
        self, job: JobRow, on_progress: Callable[[Progress], None] | None = None
    ) -> Exception | None:
        """Do a job that this worker has claimed. Gives the error that ended the attempt, if any."""
        paused = self.heartbeat.attempt
        attempt = self.heartbeat.attempt = Attempt(self.store, job, on_progress)
        context = {"job_id": job.id, "kind": job.kind, "attempt": job.attempt}
        with (
            structlog.contextvars.bound_contextvars(**context),
            self.heartbeat.renewing(attempt.lease),
        ):
            log.info("job started")
            try:
                dispatch.run(attempt, self)
                log.info("job succeeded")
            except Exception as error:
                self._handle_job_error(attempt, error)
                with suppress(UnavailableError):
                    sweep.remove_unowned(self.store, "jobs", [job.id])
                    sweep.remove_unowned(self.store, dispatch.WRITES_TO[job.kind], [job.subject_id])
                return error
            finally:
                self.heartbeat.attempt = paused
                if paused and self.stopped_at:
                    paused.interrupt()
        return None

    def _handle_job_error(self, attempt: Attempt, error: Exception) -> None:
        if isinstance(error, LeaseLostError):
            log.info("job interrupted")
            self._commit_with_retry(lambda db: leases.requeue(db, attempt.lease))
        elif isinstance(error, UnavailableError) and not isinstance(error, DiskFullError):
            log.warning("job postponed", exc_info=error)
            # An outage is not the job's fault. An error that no ping shows may be.
            outage = True
            with suppress(LeaseLostError):
                outage = attempt.wait_until_available(health.ping_store)
            cause = None if outage else str(error)
            self._commit_with_retry(lambda db: leases.requeue(db, attempt.lease, cause))
        elif gpus.failure(error):
            self._leave_gpu(attempt.lease, error)
        else:
            log.error("job failed", exc_info=error)

            def fail(db: Database) -> None:
                attempt.lease.fence(db)
                failure = Failure.of(error, for_owner=attempt.job.kind != "generate")
                jobs.end(db, jobs.get(db, attempt.job.id), "failed", failure.message)

            self._commit_with_retry(fail)

    def make_chunk(self, generation_id: str) -> bool:
        """False if none is wanted."""
        with self.store.write() as db:
            claim = chunks.claim(db, self.id, GenerationRow.id == generation_id)
        if claim:
            self.finish_chunk(claim)
        return claim is not None

    def finish_chunk(self, claim: chunks.Claim) -> None:
        from tggan.worker.jobs import generating

        with self.heartbeat.renewing(claim.lease):
            try:
                edges = generating.make(self.store, claim)
                kept = self._commit_with_retry(lambda db: chunks.finish(db, claim, edges))
            except Exception as error:
                kept = False
                self._handle_chunk_error(claim, error)
        if not kept:
            sweep.remove_unowned(self.store, "generations", [claim.generation.id])

    def _handle_chunk_error(self, claim: chunks.Claim, error: Exception) -> None:
        failure = Failure.of(error, for_owner=False)
        if isinstance(error, UnavailableError) and not isinstance(error, DiskFullError):
            outage = health.problem(lambda: health.ping_store(self.store))
            cause = None if outage else failure.message
            self._commit_with_retry(lambda db: leases.requeue(db, claim.lease, cause))
            time.sleep(RETRY_SECONDS)
        elif gpus.failure(error):
            self._leave_gpu(claim.lease, error)
        elif self._commit_with_retry(lambda db: chunks.fail(db, claim, failure)):
            context = {"generation_id": claim.generation.id, "job_id": claim.generation.job_id}
            log.error("chunk failed", exc_info=error, **context)

    def _leave_gpu(self, lease: leases.Lease, error: Exception) -> None:
        """Hand the work to a fresh process. This counts as an attempt, and this process ends."""
        log.error("the GPU failed", exc_info=error)
        memory = Failure.of(error, for_owner=False).message == OUT_OF_MEMORY
        cause = OUT_OF_MEMORY if memory else f"Its worker's GPU failed. {gpus.failure(error)}"
        self._commit_with_retry(lambda db: leases.requeue(db, lease, cause))
        self.stop()

    def _commit_with_retry(self, change: Callable[[Database], None]) -> bool:
        """Commit a fenced change, waiting out any outage. False if the lease is lost."""

        def commit() -> None:
            with self.store.write() as db:
                change(db)

        def give_up_if_stopped(error: UnavailableError) -> None:
            if self.stopped_at:
                raise error

        try:
            retry(commit, give_up_if_stopped)
        except LeaseLostError:
            return False
        return True
