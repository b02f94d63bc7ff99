"""Store, load and delete datasets. Files are written before the row that names them."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from sqlalchemy import select

from tggan.store.backend import documents
from tggan.store.backend.database import Database, Store
from tggan.store.backend.files import storage_errors
from tggan.store.errors import ConflictError
from tggan.store.queue import jobs
from tggan.store.records import forecasters, ledger
from tggan.store.records.events import record
from tggan.store.tables import (
    UNFINISHED,
    DatasetRow,
    ForecasterRow,
    JobRow,
    Json,
    ModelRow,
    ReportRow,
    new_id,
)

if TYPE_CHECKING:
    from tggan.model.core.dataset import Dataset


@dataclass(frozen=True)
class Saved:
    """A dataset whose files are stored. They are swept unless a row soon names them."""

    id: str
    folder: str
    personal: bool
    layout: Json
    options: Json
    listed_nodes: int | None
    nodes_public: bool
    node_table: Json | None


def save(store: Store, dataset: "Dataset", dataset_id: str | None = None) -> Saved:
    """Needs no database. With an id, these files are to replace those of that dataset."""
    dataset_id = dataset_id or new_id("dataset")
    folder = f"datasets/{dataset_id}/{new_id('revision')}"
    with storage_errors(), TemporaryDirectory(dir=store.settings.scratch()) as scratch:
        dataset.save(Path(scratch))
        store.files.put_folder(folder, Path(scratch))
    return Saved(
        id=dataset_id,
        folder=folder,
        personal=bool(dataset.layout.having("person")),
        layout=documents.dump(dataset.layout),
        options=documents.dump(dataset.options),
        **node_fields(dataset),
    )


def node_fields(dataset: "Dataset") -> Json:
    """What a dataset's row says of its node table."""
    from tggan.model.reading.node_table import NodeTable

    nodes = dataset.nodes
    return {
        "listed_nodes": None if nodes is None else len(nodes),
        "nodes_public": dataset.nodes_public,
        "node_table": None if nodes is None else documents.dump(NodeTable.of(nodes)),
    }


def load(store: Store, folder: str) -> "Dataset":
    """`folder` is a dataset's, or a model's `dataset_folder`."""
    from tggan.model.core.dataset import Dataset

    with TemporaryDirectory(dir=store.settings.scratch()) as scratch:
        store.files.get_folder(folder, Path(scratch))
        return Dataset.load(Path(scratch))


def add(
    db: Database,
    saved: Saved,
    summary: object,
    name: str,
    actor: str,
    population: str = ledger.DEFAULT_POPULATION,
) -> DatasetRow:
    """Add the row of saved files, start its population if that is new, and log the upload."""
    ledger.add_population(db, population, actor)
    dataset = DatasetRow(
        **vars(saved), summary=documents.dump(summary), name=name, population=population
    )
    db.add(dataset)
    db.flush()
    record(db, actor, "dataset.uploaded", dataset.id, name=name, population=population)
    return dataset


def replace(db: Database, saved: Saved) -> DatasetRow:
    """Point at files with a new node table, or none. Earlier ones stay for what uses them."""
    dataset = db.find(DatasetRow, saved.id, lock=True)
    readers = (
        select(ModelRow.id).filter_by(dataset_folder=dataset.folder),
        select(ForecasterRow.id).filter_by(dataset_id=dataset.id, folder=None),
    )
    if not any(db.scalar(reader.limit(1)) for reader in readers):
        db.discard(dataset.folder)
    for name, value in vars(saved).items():
        setattr(dataset, name, value)
    dataset.digest = None
    return dataset


def get(db: Database, dataset_id: str) -> DatasetRow:
    return db.find(DatasetRow, dataset_id)


def delete(db: Database, dataset_id: str, actor: str) -> None:
    """Its models stay, and still generate. Its forecasters go, since they hold its links."""
    dataset = db.find(DatasetRow, dataset_id, lock=True)
    if job := job_that_needs(db, dataset.id):
        work = (
            "is training on this dataset"
            if job.kind == "train"
            else "needs this dataset for its report"
        )
        raise ConflictError(f"A model {work}. Wait for its job, or cancel it.", job.id)
    model_ids = db.scalars(select(ModelRow.id).where(ModelRow.dataset_id == dataset.id)).all()
    jobs.cancel_all(db, model_ids, "The dataset was deleted, so the earlier report stays.")
    forecasters.delete_made_from(db, dataset, actor)
    db.delete(dataset)
    db.discard(f"datasets/{dataset.id}")
    record(db, actor, "dataset.deleted", dataset.id, name=dataset.name)


def job_that_needs(db: Database, dataset_id: str) -> JobRow | None:
    """An unfinished training, or else a model's first report. Neither can be made without it."""
    reported = select(ReportRow.model_id).where(ReportRow.file.is_not(None))
    waiting = (
        select(ModelRow.id).filter_by(dataset_id=dataset_id).where(ModelRow.id.not_in(reported))
    )
    unfinished = select(JobRow).where(JobRow.subject_id.in_(waiting), JobRow.status.in_(UNFINISHED))
    return db.scalar(unfinished.order_by(JobRow.kind != "train").limit(1))
