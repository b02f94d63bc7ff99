"""Routes for jobs. A consumer sees only those of their own stored results."""

from typing import Annotated

from fastapi import Query
from sqlalchemy import select
from sqlalchemy.orm import undefer

from tggan.service.dependencies import App, Caller, Owner, Storage
from tggan.service.http.paging import Page, Paging, given
from tggan.service.http.routing import make_router
from tggan.service.lookups import Id, find_job
from tggan.service.schemas.jobs import JobOut
from tggan.store.queue import jobs
from tggan.store.records import releases
from tggan.store.records.events import record
from tggan.store.tables import UNFINISHED, JobRow, Kind, Status

router = make_router("/v1/jobs", "jobs")


@router.get("")
def list_jobs(
    paging: Paging,
    caller: Caller,
    store: Storage,
    status: Annotated[Status | None, Query(description="Only jobs in this state.")] = None,
    kind: Annotated[Kind | None, Query(description="Only jobs of this kind.")] = None,
    subject_id: Annotated[
        str | None, Query(description="Only jobs on this model, forecaster or generation.")
    ] = None,
) -> Page[JobOut]:
    """List jobs, newest first."""
    filters = given(status=status, kind=kind, subject_id=subject_id)
    rows = select(JobRow).where(releases.jobs_of(caller)).filter_by(**filters)
    rows = rows.options(undefer(JobRow.key_name))
    with store.read() as db:
        return paging.page(db, rows, lambda job: JobOut.show(job, caller))


@router.get("/{id}")
async def get_job(job_id: Id, caller: Caller, service: App) -> JobOut:
    """Say how far a job is, and how long it has left."""
    # The most frequent call. As a coroutine, it visits the thread pool once and not twice.
    return JobOut.show(await service.read(find_job, caller, job_id), caller)


@router.post("/{id}/cancel")
def cancel_job(job_id: Id, caller: Caller, store: Storage) -> JobOut:
    """Stop a job. One that has ended stays as it is."""
    with store.write() as db:
        job = find_job(db, caller, job_id)
        if job.status in UNFINISHED:
            record(db, caller.name, "job.cancelled", job_id, **_work_of(job))
        return JobOut.show(jobs.cancel(db, job_id), caller)


@router.delete("/{id}", status_code=204)
def delete_job(job_id: Id, owner: Owner, store: Storage) -> None:
    """Forget a job that has ended. What it made stays."""
    with store.write() as db:
        record(db, owner.name, "job.deleted", job_id, **_work_of(jobs.get(db, job_id)))
        jobs.delete(db, job_id)


def _work_of(job: JobRow) -> dict[str, str]:
    return {"kind": job.kind, "subject_id": job.subject_id}
