"""Counters for the metrics, shared by all processes."""

from sqlalchemy import select
from sqlalchemy.dialects import postgresql, sqlite

from tggan.store.backend.database import Database
from tggan.store.tables import JobRow, TotalRow

EDGES = "edges"


def add(db: Database, name: str, amount: float) -> None:
    dialect = sqlite if db.store.engine.name == "sqlite" else postgresql
    db.execute(
        dialect.insert(TotalRow)
        .values(name=name, value=amount)
        .on_conflict_do_update(index_elements=["name"], set_={"value": TotalRow.value + amount})
    )


def count_job(db: Database, job: JobRow) -> None:
    add(db, f"jobs {job.kind} {job.status}", 1)
    if job.started_at and job.finished_at:
        add(db, f"seconds {job.kind} {job.status}", job.finished_at - job.started_at)


def edges_generated(db: Database) -> int:
    return int(db.scalar(select(TotalRow.value).where(TotalRow.name == EDGES)) or 0)


def job_times(db: Database) -> dict[tuple[str, str], tuple[int, float]]:
    """For each kind and final status: how many jobs ended so, and their seconds in all."""
    sums = {tuple(total.name.split()): total.value for total in db.scalars(select(TotalRow))}
    return {
        (name[1], name[2]): (int(count), sums.get(("seconds", *name[1:]), 0.0))
        for name, count in sums.items()
        if name[0] == "jobs"
    }
