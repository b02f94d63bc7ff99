"""Invariants that must hold after a fault run. Each check yields its violations."""

from collections import Counter
from collections.abc import Iterator

from sqlalchemy import select

from benchmarks.faults.users import Users
from benchmarks.harness.installation import Installation
from tggan.store.backend.database import Database
from tggan.store.queue import totals
from tggan.store.records import datasets
from tggan.store.tables import ChargeRow, DatasetRow, JobRow, MeasurementRow, ModelRow


def jobs_end_once(db: Database, users: Users) -> Iterator[str]:
    jobs = {job.id: job for job in db.scalars(select(JobRow))}
    asked_for = {job.id for job in jobs.values() if job.kind != "report"}
    for job_id in asked_for ^ set(users.endings):
        yield f"The job {job_id} was lost, or made twice."
    for job_id in asked_for & set(users.endings):
        job, seen = jobs[job_id], users.endings[job_id]
        if (job.status, job.attempt) != (seen["status"], seen["attempt"]):
            yield f"The job {job_id} changed after it had ended."
    for job in jobs.values():
        if job.status == "failed" and job.deaths < db.store.settings.max_attempts:
            yield f"A {job.kind} job failed: {job.error}"
    # Every ending adds one to these totals, in the transaction that makes it.
    endings = {ending: count for ending, (count, _) in totals.job_times(db).items()}
    if endings != Counter((job.kind, job.status) for job in jobs.values()):
        yield f"The {len(jobs)} jobs ended {sum(endings.values())} times."


def nothing_is_charged_twice(db: Database) -> Iterator[str]:
    """A draw that died before its tables were stored is paid for again, and no other is."""
    draws = db.scalars(select(ChargeRow).where(ChargeRow.attempt.is_not(None))).all()
    stored = {row.key: row.charge_id for row in db.scalars(select(MeasurementRow))}
    if len({(draw.job_id, draw.attempt) for draw in draws}) < len(draws):
        yield "One attempt was charged twice."
    for draw in draws:
        job = db.find(JobRow, draw.job_id)
        if draw.id > stored.get(draw.key, draw.id):
            yield f"The job {job.id} was charged for tables that were stored already."
        elif draw.id != stored.get(draw.key) and job.attempt == draw.attempt and not job.deaths:
            yield f"The job {job.id} lost its draw, although its attempt lived."


def nothing_is_lost(installation: Installation, db: Database, users: Users) -> Iterator[str]:
    kept = {dataset.id: dataset for dataset in db.scalars(select(DatasetRow))}
    for dataset_id in set(kept) ^ set(users.uploads):
        yield f"The dataset {dataset_id} was lost, or stored twice."
    for dataset in kept.values():
        if len(datasets.load(db.store, dataset).rows) != users.uploads.get(dataset.id):
            yield f"The dataset {dataset.id} has lost rows."
    for job in users.endings.values():
        if (job["kind"], job["status"]) == ("train", "succeeded"):
            model = db.find(ModelRow, job["subject_id"])
            path = f"/v1/models/{model.id}/edges?samples=5&format=json"
            if not installation.owner.call("GET", path):
                yield f"The model {model.id} generates nothing."
