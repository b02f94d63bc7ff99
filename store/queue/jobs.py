"""Add, cancel and end jobs. Workers claim them through `leases`.

Rows are locked in one order, so that no two transactions wait for each other: dataset, job, model,
generation, chunk, totals, shares.
"""

from collections.abc import Sequence

from sqlalchemy import delete as delete_rows
from sqlalchemy import func, select, update

from tggan.store.backend.clock import NOW
from tggan.store.backend.database import Database
from tggan.store.errors import ConflictError
from tggan.store.queue import totals
from tggan.store.tables import (
    UNFINISHED,
    AnswerRow,
    ChunkRow,
    GenerationRow,
    HelperRow,
    JobRow,
    Kind,
    Queue,
    Status,
    new_id,
)


def add(db: Database, kind: Kind, subject_id: str, key_id: str | None = None) -> JobRow:
    queue: Queue = "generate" if kind in ("generate", "count") else "train"
    job = JobRow(
        id=new_id("job"),
        kind=kind,
        queue=queue,
        subject_id=subject_id,
        key_id=key_id,
        blocked=kind == "generate",
    )
    db.add(job)
    db.flush()
    db.wake(queue)
    return job


def get(db: Database, job_id: str) -> JobRow:
    return db.find(JobRow, job_id)


def count_unfinished(db: Database, key_id: str) -> int:
    mine = select(func.count()).where(JobRow.key_id == key_id, JobRow.status.in_(UNFINISHED))
    return db.execute(mine).scalar_one()


def cancel(db: Database, job_id: str) -> JobRow:
    """Takes effect at once: its worker can write nothing more. A finished job stays as it is."""
    job = db.find(JobRow, job_id, lock=True)
    if job.status in UNFINISHED:
        end(db, job, "cancelled")
    return job


def cancel_all(db: Database, subject_ids: Sequence[str], reason: str) -> None:
    unfinished = select(JobRow).where(
        JobRow.subject_id.in_(subject_ids), JobRow.status.in_(UNFINISHED)
    )
    for job in db.locked(unfinished.order_by(JobRow.id)).all():
        end(db, job, "cancelled", reason)


def delete(db: Database, job_id: str) -> None:
    """Forget a finished job. What it made stays."""
    job = db.find(JobRow, job_id, lock=True)
    if job.status in UNFINISHED:
        raise ConflictError(f"The job is {job.status}. Cancel it before deleting it.", job.id)
    db.delete(job)


def folder(job_id: str) -> str:
    """For files that are needed only until the job ends."""
    return f"jobs/{job_id}"


def end(db: Database, job: JobRow, status: Status, error: str | None = None) -> None:
    """The one way in which a job ends. The caller has locked it, and found it unfinished."""
    job.status, job.error, job.finished_at = status, error, db.now()
    job.lease_until = job.seconds_left = job.stage = job.checkpoint = None
    if status == "succeeded":
        job.progress = 1.0
    if job.kind == "generate":
        _close_generation(db, job)
    if job.kind in ("train", "measure"):
        _forget_exact_sums(db, job)
    db.discard(folder(job.id))
    totals.count_job(db, job)


def _forget_exact_sums(db: Database, job: JobRow) -> None:
    own = (HelperRow.job_id == job.id) | (HelperRow.leader_id == job.id)
    db.execute(delete_rows(HelperRow).where(own))
    db.execute(delete_rows(AnswerRow).where(AnswerRow.series == job.id))


def _close_generation(db: Database, job: JobRow) -> None:
    expiry = NOW + db.store.settings.result_seconds
    db.execute(
        update(GenerationRow)
        .where(GenerationRow.id == job.subject_id)
        .values(wanted=0, expires_at=expiry)
    )
    db.execute(delete_rows(ChunkRow).where(ChunkRow.generation_id == job.subject_id))
    db.discard(f"generations/{job.subject_id}" + ("/chunks" if job.status == "succeeded" else ""))
