"""One attempt at a job: its progress, checkpoints and fenced transactions."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tggan.model.core.progress import Progress, Watcher
from tggan.store import health
from tggan.store.backend.database import Database, Store
from tggan.store.backend.retry import retry
from tggan.store.errors import LeaseLostError, UnavailableError
from tggan.store.queue import jobs
from tggan.store.queue.leases import Lease
from tggan.store.tables import JobRow

SHARE_FOR_AN_ESTIMATE = 0.02
# An attempt that lives this long shows that the job is not what killed the earlier ones.
PROVEN_SECONDS = 600


class Attempt(Watcher):
    """`report` stays in memory. The heartbeat's thread calls `publish`, a few times a second."""

    def __init__(
        self, store: Store, job: JobRow, on_progress: Callable[[Progress], None] | None = None
    ) -> None:
        self.store, self.job, self.lease = store, job, Lease.of(job)
        self.progress = self._published = Progress(job.progress, "starting")
        self.interrupted_at: float | None = None
        self._on_progress, self._began = on_progress, time.monotonic()
        self._resumed_at = job.progress  # the jump to a checkpoint says nothing about speed
        self._start: tuple[float, float] | None = None  # the time and share when work got going

    def report(self, progress: Progress) -> None:
        if self.interrupted_at is not None:
            raise LeaseLostError
        if self._start is None and progress.share > self._resumed_at:
            self._start = time.monotonic(), progress.share
        self.progress = progress
        if self._on_progress:
            self._on_progress(progress)

    def interrupt(self) -> None:
        """Make the next `report` raise."""
        self.interrupted_at = self.interrupted_at or time.monotonic()

    def publish(self) -> None:
        """Write any new progress, and learn whether the job was cancelled."""
        progress = self.progress
        if progress is self._published:
            with self.store.read() as db:
                if not self.lease.is_held(db):
                    self.interrupt()
            return
        # An attempt that resumes from a checkpoint is behind what was last shown.
        self.job.progress = max(self.job.progress, progress.share)
        try:
            with self.store.write() as db:
                self.lease.fence(
                    db,
                    progress=self.job.progress,
                    stage=progress.stage,
                    losses=progress.losses,
                    seconds_left=self._seconds_left(progress.share),
                )
        except LeaseLostError:
            self.interrupt()
        self._published = progress

    def _seconds_left(self, share: float) -> float | None:
        if self._start is None or share - self._start[1] < SHARE_FOR_AN_ESTIMATE:
            return None
        began, first_share = self._start
        return (time.monotonic() - began) * (1 - share) / (share - first_share)

    def save_checkpoint(self, checkpoint: bytes) -> None:
        name = f"{jobs.folder(self.job.id)}/checkpoint-{self.job.attempt}"
        proven = time.monotonic() - self._began > PROVEN_SECONDS
        # Training goes on without it: the disk or the database may be back by the end.
        with suppress(UnavailableError):
            self.store.files.put(name, checkpoint)
            with self.store.write() as db:
                self.lease.fence(db, checkpoint=name, deaths=0 if proven else JobRow.deaths)

    def last_checkpoint(self) -> bytes | None:
        try:
            return self.store.files.get(self.job.checkpoint) if self.job.checkpoint else None
        except FileNotFoundError:
            return None

    @contextmanager
    def write(self) -> Iterator[Database]:
        """A transaction that only the job's present holder can make. It waits out an outage."""
        self.wait_until_available(health.ping_database)
        with self.store.write() as db:
            self.lease.fence(db)
            yield db

    @contextmanager
    def finish(self) -> Iterator[Database]:
        """The transaction in which the result is recorded and the job succeeds, together."""
        with self.write() as db:
            job = db.find(JobRow, self.job.id, lock=True)
            job.losses = self.progress.losses
            yield db
            jobs.end(db, job, "succeeded")

    def wait_until_available(self, ping: Callable[[Store], None]) -> bool:
        """Wait until `ping` passes. True if that took any waiting."""
        waited = False

        def on_outage(_: UnavailableError) -> None:
            nonlocal waited
            waited = True
            self.report(Progress(self.progress.share, "waiting for the database or the storage"))

        retry(lambda: ping(self.store), on_outage)
        return waited
