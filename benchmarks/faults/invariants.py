"""Invariants that must hold after a fault run. Each check yields its violations."""

from collections import Counter
from collections.abc import Iterator

from sqlalchemy import func, select

from benchmarks.faults.users import Users
from benchmarks.harness.installation import Installation
from tggan.model.privacy.tables import Tables
from tggan.store.backend.database import Database
from tggan.store.queue import answers, totals
from tggan.store.records import datasets
from tggan.store.tables import (
    AnswerRow,
    ChargeRow,
    DatasetRow,
    HelperRow,
    JobRow,
    MeasurementRow,
    ModelRow,
)

VOLUME_ERROR = 0.1  # far more than noise gives, and less than one shard


def jobs_end_once(db: Database, users: Users) -> Iterator[str]:
    jobs = {job.id: job for job in db.scalars(select(JobRow))}
    asked_for = {job.id for job in jobs.values() if job.kind not in ("report", "measure")}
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
    """However often its workers died, each measurement has one charge."""
    draws = db.scalars(select(ChargeRow).where(ChargeRow.attempt.is_not(None))).all()
    if repeated := len(draws) - len({draw.key for draw in draws}):
        yield f"{repeated} charges were for a measurement that had one already."
    kept = answers.open_ones(db) | set(
        map(answers.of_charge, db.scalars(select(MeasurementRow.charge_id)))
    )
    for draw in draws:
        if answers.of_charge(draw.id) not in kept:
            yield f"The job {draw.job_id} lost what it was charged for."


def shards_count_once_and_leave_nothing(db: Database, users: Users) -> Iterator[str]:
    for row in db.scalars(select(MeasurementRow)):
        share = Tables.from_bytes(row.tables).marginals.volume.sum() / users.uploads[row.dataset_id]
        if abs(share - 1) > VOLUME_ERROR:
            yield f"A measurement counted {share:.0%} of its rows."
    unfinished = select(ChargeRow.id).except_(select(MeasurementRow.charge_id))
    needed = set(map(answers.of_charge, db.scalars(unfinished)))
    if (
        db.scalar(select(func.count(HelperRow.job_id)))
        or set(db.scalars(select(AnswerRow.series))) - needed
    ):
        yield "Sums or answers outlived their measurement."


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
