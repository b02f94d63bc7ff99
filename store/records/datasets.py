"""Store, load and delete datasets. Files are written before the row that names them."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from shutil import copyfileobj

from sqlalchemy import select

from tggan.model.core.dataset import Dataset, NodeList
from tggan.model.core.layout import Layout
from tggan.model.core.shards import Rounds, Shards
from tggan.model.errors import InputError
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import TrainingDates
from tggan.model.parts.changing import Draft
from tggan.model.parts.contents import Contents, File
from tggan.model.parts.description import ROWS_OF_FORMAT_1
from tggan.model.parts.stored import StoredDataset
from tggan.model.reading import limits
from tggan.model.reading.edge_list import Upload
from tggan.model.reading.node_table import NodeTable
from tggan.model.time.period import Period
from tggan.model.time.window_options import day_start
from tggan.store.backend import documents
from tggan.store.backend.database import Database, Store
from tggan.store.backend.outages import storage_errors
from tggan.store.errors import ConflictError
from tggan.store.queue import jobs
from tggan.store.records import dataset_files, forecasters, idempotency, ledger
from tggan.store.records.dataset_files import Snapshot
from tggan.store.records.events import record
from tggan.store.tables import (
    UNFINISHED,
    DatasetRow,
    FileRow,
    ForecasterRow,
    JobRow,
    Json,
    ModelRow,
    ReportRow,
    new_id,
)

SECRET_BYTES = 32
NO_ROWS = "The dataset has no rows, or none any longer, in the model's dates."


@dataclass(frozen=True)
class Saved:
    """A new dataset whose files are stored. They are swept unless a row soon names them."""

    fields: Json  # of its row
    contents: Contents


def new_secret() -> bytes:
    return secrets.token_bytes(SECRET_BYTES)


def save(store: Store, upload: Upload, secret: bytes, name: str, digest: str) -> Saved:
    """A file that was read with the secret. Needs no database."""
    dataset_id = new_id("dataset")
    with storage_errors():
        storage = dataset_files.storage(store, dataset_id, "part")
        return _saved(dataset_id, Draft.of(storage, secret, upload, name, digest))


def save_file(store: Store, path: Path, name: str, options: ReadOptions, dataset_id: str) -> Saved:
    """Read a file, or each table of a zip. Needs no database."""
    storage = dataset_files.storage(store, dataset_id, "part")
    return _saved(dataset_id, Draft.read(storage, new_secret(), path, name, options))


def _saved(dataset_id: str, draft: Draft) -> Saved:
    stored = draft.stored
    fields = {
        "id": dataset_id,
        "folder": draft.folder,
        "pseudonym_key": draft.secret.hex(),
        "personal": bool(stored.layout.having("person")),
        "options": documents.dump(stored.description.options),
        **node_fields(stored.node_list),
    }
    return Saved(fields, replace(draft, files=()).adding(draft.files))


def save_nodes(store: Store, row: DatasetRow, listed: NodeList | None) -> Json:
    """Store a new node table, or none. Gives the fields of the row that are to change."""
    described = StoredDataset(store.files.seekable, row.folder, []).description
    storage = dataset_files.storage(store, row.id, "nodes")
    with storage_errors(), storage.writing() as (folder, target):
        described.write(target, listed)
        if described.format == 1:
            rows = storage.open(f"{row.folder}/{ROWS_OF_FORMAT_1}")
            with rows, (target / ROWS_OF_FORMAT_1).open("wb") as copy:
                copyfileobj(rows, copy)
    return {"folder": folder, **node_fields(listed)}


def node_fields(listed: NodeList | None) -> Json:
    """What a dataset's row says of its node table."""
    return {
        "listed_nodes": len(listed.nodes) if listed else None,
        "nodes_public": bool(listed and listed.public),
        "node_table": documents.dump(NodeTable.of(listed)) if listed else None,
    }


def stored(db: Database, row: DatasetRow | ModelRow) -> StoredDataset:
    """A dataset's rows, or those that a model learns from. Loading them needs no database."""
    if isinstance(row, DatasetRow):
        parts, folder, period = dataset_files.parts(db, row.id, row.last_file), row.folder, None
    else:
        parts, folder = dataset_files.parts(db, row.dataset_id, row.last_file), row.dataset_folder
        dates = documents.load(TrainingDates, row.dates or {})
        period = period_of(get(db, row.dataset_id or ""), dates)
    return StoredDataset(db.store.files.seekable, folder, list(parts.values()), period)


def load(store: Store, row: DatasetRow | ModelRow) -> Dataset:
    """All of them at once."""
    return _with_rows(_stored(store, row).load())


def sharded(store: Store, model: ModelRow, rounds: Rounds, most_rows: int) -> Shards[Dataset]:
    """What a model learns from. Without privacy, no shard splits a person or one long graph."""
    rows = _stored(store, model)
    return rows.sharded(_shard_rows(rows, model, most_rows), rounds, store.settings.scratch())


def sample(store: Store, model: ModelRow) -> tuple[Dataset, float]:
    """The first of those shards, and its share of the rows."""
    rows = _stored(store, model)
    first, *others = rows.shards(_shard_rows(rows, model, store.settings.shard_rows))
    dataset = _with_rows(rows.load(first))
    return dataset, len(dataset.rows) / rows.edges if others else 1.0


def _shard_rows(rows: StoredDataset, model: ModelRow, most_rows: int) -> int:
    ids = rows.layout.having("person", "sample")
    splits_people = len(ids) == 2 and rows.description.options.unit == "sample"
    if model.privacy is not None or (ids and not splits_people):
        return most_rows
    what, fix = "This one graph has more than {} edges", "with a person or sample column"
    if splits_people:
        what, fix = "There are more than {} rows to follow people through", "with unit=person"
    limits.check(rows.edges, limits.GRAPH_ROWS, what, f"Give start and end, or upload {fix}.")
    return limits.DATASET_ROWS


def _stored(store: Store, row: DatasetRow | ModelRow) -> StoredDataset:
    with store.read() as db:
        rows = stored(db, row)
    if not rows.edges and rows.description.format > 1:
        raise InputError(NO_ROWS)
    return rows


def _with_rows(dataset: Dataset) -> Dataset:
    if dataset.rows.is_empty():
        raise InputError(NO_ROWS)
    return dataset


def period_of(dataset: DatasetRow, dates: TrainingDates) -> Period | None:
    if dates == TrainingDates():
        return None
    axis = documents.load(Layout, dataset.layout).axis
    day_starts = day_start(documents.load(ReadOptions, dataset.options)) * (axis == "calendar")
    return Period.parse(dates.start, dates.end, axis, day_starts)


def add(
    db: Database, saved: Saved, name: str, actor: str, population: str = ledger.DEFAULT_POPULATION
) -> DatasetRow:
    """Add the row of saved files, start its population if that is new, and log the upload."""
    ledger.add_population(db, population, actor)
    dataset = DatasetRow(**saved.fields, name=name, population=population, last_file=0)
    dataset_files.set_contents(db, dataset, saved.contents)
    db.add(dataset)
    db.flush()
    record(db, actor, "dataset.uploaded", dataset.id, name=name, population=population)
    return dataset


def add_files(db: Database, before: Snapshot, contents: Contents, actor: str) -> DatasetRow:
    dataset = dataset_files.lock_unchanged(db, before)
    dataset_files.set_contents(db, dataset, contents)
    db.flush()
    for file in contents.files[len(before.files) :]:
        record(db, actor, "dataset.file_added", dataset.id, name=dataset.name, file=file.name)
    return dataset


def remove_rows(
    db: Database, before: Snapshot, contents: Contents, actor: str, file: File | None = None
) -> DatasetRow:
    """Those of a file, or else of a person. No model's report reads them again.

    The forecasters that learned from them go, since they hold links.
    """
    dataset = dataset_files.lock_unchanged(db, before)
    kept = {each.part.folder for each in contents.files}
    touched = next(row for row in dataset.files if row.folder not in kept)
    _release_from_models(db, dataset, touched.number, "Rows were removed from the dataset")
    later = select(ForecasterRow.id).where(ForecasterRow.created_at >= touched.created_at)
    for forecaster_id in db.scalars(later.filter_by(dataset_id=dataset.id)).all():
        forecasters.delete(db, forecaster_id, actor, with_source=True)
    dataset_files.set_contents(db, dataset, contents)
    idempotency.forget(db, dataset.id)
    db.flush()
    if file:
        record(db, actor, "dataset.file_removed", dataset.id, name=dataset.name, file=file.name)
    else:
        record(db, actor, "dataset.person_removed", dataset.id, name=dataset.name)
    return dataset


def replace_nodes(db: Database, dataset_id: str, fields: Json) -> DatasetRow:
    """Point at a new node table, or none. Earlier ones stay for what uses them."""
    dataset = db.find(DatasetRow, dataset_id, lock=True)
    readers = (
        select(ModelRow.id).filter_by(dataset_folder=dataset.folder),
        select(ForecasterRow.id).filter_by(dataset_id=dataset.id, folder=None),
    )
    if not any(db.scalar(reader.limit(1)) for reader in readers):
        db.discard(dataset.folder)
    for name, value in fields.items():
        setattr(dataset, name, value)
    dataset.digest = None
    return dataset


def unused(db: Database, dataset_id: str, folders: Iterable[str]) -> set[str]:
    """Those of a dataset's folders that no row names."""
    named = (
        select(DatasetRow.folder).filter_by(id=dataset_id),
        select(FileRow.folder).filter_by(dataset_id=dataset_id),
        select(ModelRow.dataset_folder).filter_by(dataset_id=dataset_id),
    )
    return set(folders).difference(*map(db.scalars, named))


def get(db: Database, dataset_id: str) -> DatasetRow:
    return db.find(DatasetRow, dataset_id)


def delete(db: Database, dataset_id: str, actor: str) -> None:
    """Its models stay, and still generate. Its forecasters go, since they hold its links."""
    dataset = db.find(DatasetRow, dataset_id, lock=True)
    _release_from_models(db, dataset, 0, "The dataset was deleted")
    forecasters.delete_made_from(db, dataset, actor)
    db.delete(dataset)
    db.discard(f"datasets/{dataset.id}")
    record(db, actor, "dataset.deleted", dataset.id, name=dataset.name)


def _release_from_models(db: Database, dataset: DatasetRow, file: int, why: str) -> None:
    """Refuse while a model needs this file's rows, and cancel the reports that can do without."""
    if job := job_that_needs(db, dataset.id, file):
        work = (
            "is training on this dataset"
            if job.kind == "train"
            else "needs this dataset for its report"
        )
        raise ConflictError(f"A model {work}. Wait for its job, or cancel it.", job.id)
    readers = select(ModelRow.id).filter_by(dataset_id=dataset.id).where(ModelRow.last_file >= file)
    jobs.cancel_all(db, db.scalars(readers).all(), f"{why}, so the earlier report stays.")


def job_that_needs(db: Database, dataset_id: str, file: int = 0) -> JobRow | None:
    """An unfinished training, or else a model's first report. Neither can be made without it."""
    reported = select(ReportRow.model_id).where(ReportRow.file.is_not(None))
    waiting = (
        select(ModelRow.id)
        .filter_by(dataset_id=dataset_id)
        .where(ModelRow.id.not_in(reported), ModelRow.last_file >= file)
    )
    unfinished = select(JobRow).where(JobRow.subject_id.in_(waiting), JobRow.status.in_(UNFINISHED))
    return db.scalar(unfinished.order_by(JobRow.kind != "train").limit(1))
