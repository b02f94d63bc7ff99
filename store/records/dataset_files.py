"""A dataset's files. A change is prepared on storage, and then made in one transaction."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import undefer

from tggan.model.parts.changing import Draft, Storage
from tggan.model.parts.contents import Contents, File
from tggan.model.parts.description import Part
from tggan.model.reading.summary import Summary
from tggan.store.backend import documents
from tggan.store.backend.database import Database, Store
from tggan.store.errors import ConflictError
from tggan.store.tables import DatasetRow, FileRow, new_id


class ChangedError(ConflictError):
    """Another call changed the dataset's files first, so the change must be prepared again."""


@dataclass(frozen=True)
class Snapshot:
    """A dataset's files at one moment. It can be sent to another process."""

    dataset_id: str
    folder: str
    secret: bytes
    files: tuple[File, ...]

    def draft(self, store: Store, prefix: str) -> Draft:
        return Draft(storage(store, self.dataset_id, prefix), self.secret, self.folder, self.files)


def storage(store: Store, dataset_id: str, prefix: str) -> Storage:
    """The names of new folders start with `prefix`, so that a failed call finds its own."""

    def new_folder() -> str:
        return f"datasets/{dataset_id}/{new_id(prefix)}"

    files, scratch = store.files, store.settings.scratch()
    return Storage(files.seekable, files.put_folder, new_folder, lambda: new_id("file"), scratch)


def check_changeable(dataset: DatasetRow) -> None:
    if dataset.pseudonym_key is None:
        raise ConflictError(
            "Release 0.1.0 stored this dataset without pseudonyms, so its ids are gone, and no "
            "person could be found in it or matched with a later file. It still trains. To change "
            "it, upload its file again as a new dataset."
        )


def snapshot(db: Database, dataset_id: str) -> Snapshot:
    dataset = db.find(DatasetRow, dataset_id)
    check_changeable(dataset)
    rows = select(FileRow).filter_by(dataset_id=dataset_id).options(undefer("*"))
    files = tuple(
        File(
            row.id,
            row.name,
            row.digest,
            documents.load(Part, row.part),
            documents.load(Summary, row.summary),
        )
        for row in db.scalars(rows.order_by(FileRow.number))
    )
    return Snapshot(dataset.id, dataset.folder, bytes.fromhex(str(dataset.pseudonym_key)), files)


def parts(db: Database, dataset_id: str | None, last_file: int) -> dict[str, Part]:
    """By their files' ids, in order."""
    rows = select(FileRow.id, FileRow.part).filter_by(dataset_id=dataset_id)
    found = db.execute(rows.where(FileRow.number <= last_file).order_by(FileRow.number))
    return {file_id: documents.load(Part, part) for file_id, part in found}


def lock_unchanged(db: Database, before: Snapshot) -> DatasetRow:
    dataset = db.find(DatasetRow, before.dataset_id, lock=True)
    if [row.folder for row in dataset.files] != [file.part.folder for file in before.files]:
        raise ChangedError("Other calls keep changing this dataset's files. Try again.")
    return dataset


def set_contents(db: Database, dataset: DatasetRow, contents: Contents) -> None:
    """The folders that it no longer names are deleted after the commit."""
    earlier = {row.id: row for row in dataset.files}
    kept = {file.part.folder for file in contents.files}
    for row in earlier.values():
        if row.folder not in kept:
            db.discard(row.folder)
    rows = []
    for file in contents.files:
        if file.id not in earlier:
            dataset.last_file += 1
        row = earlier.get(file.id) or FileRow(
            id=file.id, number=dataset.last_file, name=file.name, digest=file.digest
        )
        part, summary = file.part, file.summary
        row.folder, row.part = part.folder, documents.dump(part)
        row.summary = documents.dump(summary)
        row.overview = {
            "edges": part.added.edges,
            "repeated_rows": part.rows - part.added.edges,
            "skipped_rows": summary.skipped_rows,
            "people": part.people,
            "first_time": summary.first_time,
            "last_time": summary.last_time,
        }
        rows.append(row)
    dataset.files, dataset.digest = rows, None
    dataset.layout = documents.dump(contents.layout)
    dataset.summary = documents.dump(contents.summary)
