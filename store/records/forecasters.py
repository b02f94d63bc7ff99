"""Forecasters, each with the job that trains it."""

from sqlalchemy import select

from tggan.store.backend import documents
from tggan.store.backend.database import Database
from tggan.store.errors import ConflictError
from tggan.store.queue import jobs
from tggan.store.records.events import record
from tggan.store.tables import UNFINISHED, DatasetRow, ForecasterRow, ModelRow, new_id


def add(
    db: Database,
    source: DatasetRow | ModelRow,
    options: object,
    name: str | None = None,
    key_id: str | None = None,
) -> ForecasterRow:
    """Queue one that learns from a dataset, or from the output of a trained model."""
    db.find(type(source), source.id, lock=True)
    forecaster_id = new_id("forecaster")
    forecaster = ForecasterRow(
        id=forecaster_id,
        name=name,
        dataset_id=source.id if isinstance(source, DatasetRow) else None,
        model_id=source.id if isinstance(source, ModelRow) else None,
        job=jobs.add(db, "forecast", forecaster_id, key_id),
        options=documents.dump(options),
    )
    db.add(forecaster)
    db.flush()
    return forecaster


def get(db: Database, forecaster_id: str) -> ForecasterRow:
    return db.find(ForecasterRow, forecaster_id)


def trained_folder(forecaster: ForecasterRow, for_owner: bool) -> str:
    """Where its files are, or a ConflictError. Only an owner is told of its job."""
    if forecaster.folder:
        return forecaster.folder
    state = "is still training" if forecaster.status in UNFINISHED else "did not finish training"
    raise ConflictError(f"The forecaster {state}.", forecaster.job_id if for_owner else None)


def check_scores_edges(forecaster: ForecasterRow, for_owner: bool) -> None:
    if (variant := forecaster.options["variant"]) != "events":
        raise ConflictError(
            f"The {variant} variant forecasts whole snapshots. To score or add single edges, train "
            "a forecaster with variant=events."
        )
    trained_folder(forecaster, for_owner)


def check_takes_edges(db: Database, forecaster_id: str) -> None:
    forecaster = get(db, forecaster_id)
    if forecaster.dataset_id is None:
        raise ConflictError(
            "This forecaster was made from a model, so consumers may read it, and it takes no real "
            "edges. Train one on a dataset, and add them there."
        )
    check_scores_edges(forecaster, for_owner=True)


def new_folder(forecaster_id: str) -> str:
    return f"forecasters/{forecaster_id}/{new_id('revision')}"


def replace_files(
    db: Database, forecaster_id: str, old: str, new: str, summary: object
) -> ForecasterRow | None:
    """Point at the files in `new`, unless another call has replaced those in `old` meanwhile."""
    forecaster = db.find(ForecasterRow, forecaster_id, lock=True)
    if forecaster.folder != old:
        return None
    forecaster.folder, forecaster.summary = new, documents.dump(summary)
    db.discard(old)
    return forecaster


def delete(db: Database, forecaster_id: str, actor: str, with_source: bool = False) -> None:
    forecaster = get(db, forecaster_id)
    jobs.cancel_all(db, [forecaster.id], "The forecaster was deleted.")
    db.delete(db.find(ForecasterRow, forecaster_id, lock=True))
    db.flush()
    db.discard(f"forecasters/{forecaster.id}")
    source = forecaster.dataset_id or forecaster.model_id
    details = {"name": forecaster.name, "source": source, "with_source": with_source}
    record(db, actor, "forecaster.deleted", forecaster.id, **details)


def delete_made_from(db: Database, source: DatasetRow | ModelRow, actor: str) -> None:
    column = ForecasterRow.dataset_id if isinstance(source, DatasetRow) else ForecasterRow.model_id
    for forecaster_id in db.scalars(select(ForecasterRow.id).where(column == source.id)).all():
        delete(db, forecaster_id, actor, with_source=True)
