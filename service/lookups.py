"""Find a row by its id. A row that the caller may not see gives 404."""

from typing import Annotated

from fastapi import Path
from sqlalchemy import select
from sqlalchemy.orm import undefer

from tggan.service.http.problems import Problem
from tggan.service.http.validation import quote
from tggan.store.backend.database import Database
from tggan.store.errors import NotFoundError
from tggan.store.records import releases
from tggan.store.tables import DatasetRow, GenerationRow, JobRow, KeyRow, ModelRow

Id = Annotated[str, Path(alias="id", description="The id that its creation gave.")]
ModelReference = Annotated[
    str,
    Path(
        alias="id",
        description="An id, name@3, or name@latest: the newest version that the key may use.",
        examples=["city@latest"],
    ),
]


def find_model(db: Database, caller: KeyRow, reference: str, field: str | None = None) -> ModelRow:
    if model := releases.find_model(db, caller, reference):
        return model
    raise Problem(
        404,
        f"There is no model {quote(reference)} that this key may use. Give an id, name@3 or "
        "name@latest from GET /v1/models.",
        field,
        links={"models": "/v1/models"},
    )


def find_dataset(db: Database, dataset_id: str) -> DatasetRow:
    """For the field `dataset_id`."""
    if dataset := db.get(DatasetRow, dataset_id):
        return dataset
    detail = f"There is no dataset {quote(dataset_id)}. Give an id from GET /v1/datasets."
    raise Problem(404, detail, "dataset_id", links={"datasets": "/v1/datasets"})


def find_job(db: Database, caller: KeyRow, job_id: str) -> JobRow:
    visible = select(JobRow).where(releases.jobs_of(caller)).options(undefer(JobRow.key_name))
    if job := db.scalar(visible.where(JobRow.id == job_id)):
        return job
    raise NotFoundError("job", job_id)


def find_generation(db: Database, caller: KeyRow, generation_id: str) -> GenerationRow:
    visible = select(GenerationRow).where(releases.generations_of(caller))
    if generation := db.scalar(visible.where(GenerationRow.id == generation_id)):
        return generation
    raise NotFoundError("generation", generation_id)
