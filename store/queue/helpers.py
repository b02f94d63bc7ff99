"""Jobs that sum some of a training's shards in each round, on workers that would be idle.

A helper's row says which shards are its own, and holds their exact sums for the present round.
Those are as secret as rows, so the row goes when either job ends, and Postgres does not log it.
A crash of Postgres therefore dismisses every helper.
"""

from collections.abc import Sequence

from sqlalchemy import delete, func, select, update

from tggan.store.backend.clock import NOW
from tggan.store.backend.database import Database
from tggan.store.queue import jobs, leases
from tggan.store.tables import HelperRow, JobRow, WorkerRow

_HELD = JobRow.lease_until.is_not(None)


def idle_workers(db: Database) -> int:
    """Those that have no job, less the jobs that wait for one."""
    busy = select(JobRow.id).where(JobRow.worker_id == WorkerRow.id, _HELD).exists()
    idle = select(func.count()).where(
        WorkerRow.queue == "train", WorkerRow.alive_until > NOW, ~busy
    )
    waiting = select(func.count()).select_from(leases.waiting("train").subquery())
    return db.execute(idle).scalar_one() - db.execute(waiting).scalar_one()


def is_needed_elsewhere(db: Database) -> bool:
    """Whether a training waits for a worker. A report can wait on."""
    waiting = leases.waiting("train").where(JobRow.kind.in_(("train", "forecast")))
    return bool(db.scalar(select(waiting.exists()))) and idle_workers(db) < 0


def add(db: Database, leader: JobRow, series: str, shard_rows: int) -> str:
    job = jobs.add(db, "measure", leader.subject_id)
    db.add(
        HelperRow(
            job_id=job.id,
            leader_id=leader.id,
            leader_attempt=leader.attempt,
            series=series,
            shard_rows=shard_rows,
        )
    )
    return job.id


def of_leader(db: Database, leader_id: str) -> dict[str, bool]:
    """Whether each is alive and has caught up with the rounds."""
    ready = _HELD & (func.coalesce(HelperRow.ready_attempt, 0) == JobRow.attempt)
    rows = select(HelperRow.job_id, ready).join(JobRow, JobRow.id == HelperRow.job_id)
    return {
        job_id: bool(is_)
        for job_id, is_ in db.execute(rows.where(HelperRow.leader_id == leader_id))
    }


def any_failed(db: Database, job_ids: Sequence[str]) -> bool:
    stopped = select(JobRow).where(
        JobRow.id.in_(job_ids), JobRow.status.in_(("failed", "cancelled"))
    )
    return bool(db.scalar(select(stopped.exists())))


def while_led(db: Database, job_id: str) -> HelperRow | None:
    """None once it is dismissed, or the attempt that it helps is over."""
    leader = (JobRow.id == HelperRow.leader_id) & (JobRow.attempt == HelperRow.leader_attempt)
    return db.scalar(select(HelperRow).filter_by(job_id=job_id).join(JobRow, leader & _HELD))


def while_ready(db: Database, job_id: str) -> HelperRow | None:
    own = (JobRow.id == HelperRow.job_id) & (JobRow.attempt == HelperRow.ready_attempt)
    return db.scalar(select(HelperRow).filter_by(job_id=job_id).join(JobRow, own & _HELD))


def sums(db: Database, job_id: str, task: str) -> bytes | None:
    return db.scalar(select(HelperRow.sums).filter_by(job_id=job_id, summed=task))


def change(db: Database, job_id: str, **values: object) -> None:
    db.execute(update(HelperRow).filter_by(job_id=job_id).values(values))


def dismiss(db: Database, job_id: str) -> None:
    """It then ends its own job."""
    db.execute(delete(HelperRow).filter_by(job_id=job_id))
