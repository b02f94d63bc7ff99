"""Parse an upload, in the subprocess. This imports little, since each upload forks it."""

from pathlib import Path

from tggan.model.options.reading import NodeColumns, ReadOptions
from tggan.model.parts.contents import Contents, File
from tggan.model.reading import read, read_nodes
from tggan.model.reading.formats.unpacking import tables_in_zip
from tggan.store.backend import documents
from tggan.store.backend.database import Store
from tggan.store.records import datasets
from tggan.store.records.dataset_files import Snapshot
from tggan.store.records.datasets import Saved
from tggan.store.settings import Settings
from tggan.store.tables import DatasetRow, Json


def read_edges(
    settings: Settings, path: Path, name: str, options: ReadOptions, dataset_id: str
) -> Saved:
    return datasets.save_file(Store(settings), path, name, options, dataset_id)


def preview_edges(path: Path, options: ReadOptions) -> DatasetRow:
    """The row that an upload would make. Nothing is stored."""
    if len(tables_in_zip(path, options.sheet)) > 1:
        aside = Settings(home=path.parent, storage_url=None, database_url=None, broker_url=None)
        contents = read_edges(aside, path, "", options, "dry-run").contents
        layout, summary = contents.layout, contents.summary
    else:
        dataset, summary = read(path, options)
        layout, options = dataset.layout, dataset.options
    return DatasetRow(
        layout=documents.dump(layout),
        options=documents.dump(options),
        summary=documents.dump(summary),
        nodes_public=False,
    )


def read_later_file(
    settings: Settings, before: Snapshot, call: str, path: Path, name: str, options: ReadOptions
) -> tuple[File, ...]:
    draft = before.draft(Store(settings), call).with_later(path, name, options)
    return draft.files[len(before.files) :]


def with_files(
    files: tuple[File, ...], settings: Settings, before: Snapshot, call: str
) -> Contents:
    return before.draft(Store(settings), call).adding(files)


def without_file(file_id: str, settings: Settings, before: Snapshot, call: str) -> Contents:
    return before.draft(Store(settings), call).without_file(file_id)


def without_person(person: str, settings: Settings, before: Snapshot, call: str) -> Contents | None:
    return before.draft(Store(settings), call).without_person(person)


def read_node_table(
    settings: Settings, path: Path, row: DatasetRow, public: bool, given: NodeColumns, dry_run: bool
) -> Json:
    """The fields of the dataset that this table changes."""
    store = Store(settings)
    with store.read() as db:
        stored = datasets.stored(db, row)
    shards = map(stored.load, stored.shards())
    secret = bytes.fromhex(row.pseudonym_key or "")  # a dataset of format 1 has none
    listed = read_nodes(path, stored.sketch(), public, given, shards, secret).node_list
    return datasets.node_fields(listed) if dry_run else datasets.save_nodes(store, row, listed)
