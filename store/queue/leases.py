"""Leases: a worker claims a job or a chunk for a while, renews it, and fences every write."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, select, update

from tggan.store.backend.clock import NOW
from tggan.store.backend.database import Database
from tggan.store.errors import LeaseLostError
from tggan.store.queue import jobs
from tggan.store.tables import UNFINISHED, ChunkRow, JobRow, Queue

LEASE_EXPIRED = "Its worker stopped answering, as when its machine is lost or runs out of memory."


@dataclass(frozen=True)
class Lease:
    """One attempt at a job or a chunk. `held` is true of its row until the attempt is over."""

    table: type[JobRow] | type[ChunkRow]
    held: ColumnElement[bool]

    @classmethod
    def of(cls, row: JobRow | ChunkRow) -> "Lease":
        table = type(row)
        key = [column == getattr(row, column.name) for column in table.__mapper__.primary_key]
        return cls(table, and_(*key, table.attempt == row.attempt, table.lease_until.is_not(None)))

    def is_held(self, db: Database) -> bool:
        return db.scalar(select(self.table.attempt).where(self.held)) is not None

    def fence(self, db: Database, **values: Any) -> None:
        """Renew the lease and lock its row until the commit, or raise LeaseLostError."""
        renewed = {"lease_until": NOW + db.store.settings.lease_seconds} | values
        change = update(self.table).where(self.held).values(renewed)
        if not db.connection().execute(change).rowcount:
            raise LeaseLostError


def waiting(queue: Queue) -> Select[JobRow]:
    return select(JobRow).where(
        JobRow.status.in_(UNFINISHED),
        JobRow.queue == queue,
        JobRow.lease_until.is_(None),
        ~JobRow.blocked,
    )


def claim(
    db: Database,
    queue: Queue,
    worker_id: str,
    job_id: str | None = None,
    among: ColumnElement[bool] | None = None,
) -> JobRow | None:
    """The job that has waited longest, or the one named. Reports wait for all others."""
    first = waiting(queue).order_by(JobRow.kind == "report", JobRow.created_at).limit(1)
    if job_id:
        first = first.where(JobRow.id == job_id)
    if among is not None:
        first = first.where(among)
    job = db.locked(first, skip_locked=True).first()
    if job:
        job.status, job.started_at = "running", job.started_at or db.now()
        take(db, job, worker_id)
    return job


def take(db: Database, row: JobRow | ChunkRow, worker_id: str) -> None:
    row.attempt += 1
    row.worker_id = worker_id
    row.lease_until = db.now() + db.store.settings.lease_seconds


def requeue(db: Database, lease: Lease, death: str | None = None) -> None:
    """Requeue the work. With the cause of a `death`, this attempt counts towards the limit."""
    held: Any = db.locked(select(lease.table).where(lease.held)).first()
    if held:
        _requeue(db, held, death)


def requeue_all(db: Database, worker_id: str, death: str | None) -> None:
    for table in (JobRow, ChunkRow):
        _requeue_where(db, table, table.worker_id == worker_id, death)


def any_expired(db: Database) -> bool:
    late = (select(table).where(table.lease_until < NOW).exists() for table in (JobRow, ChunkRow))
    return any(db.execute(select(*late)).one())


def reclaim_expired(db: Database) -> None:
    for table in (JobRow, ChunkRow):
        _requeue_where(db, table, table.lease_until < NOW, LEASE_EXPIRED)


def _requeue_where(
    db: Database,
    table: type[JobRow] | type[ChunkRow],
    which: ColumnElement[bool],
    death: str | None,
) -> None:
    held: Any = select(table).where(table.lease_until.is_not(None), which)
    for row in db.locked(held, skip_locked=True).all():
        _requeue(db, row, death)


def _requeue(db: Database, row: JobRow | ChunkRow, death: str | None) -> None:
    row.lease_until = None
    row.deaths += death is not None
    if isinstance(row, ChunkRow):
        db.wake("generate")
    elif row.deaths >= db.store.settings.max_attempts:
        jobs.end(db, row, "failed", f"The job was tried {row.deaths} times. {death}")
    else:
        row.status, row.seconds_left = "queued", None
        db.wake(row.queue)
