"""Parse an upload, in the subprocess. This imports little, since each upload forks it."""

from dataclasses import replace
from pathlib import Path

from tggan.model.options.reading import ReadOptions
from tggan.model.reading import Summary, read, read_nodes
from tggan.store.backend import documents
from tggan.store.backend.database import Store
from tggan.store.records import datasets
from tggan.store.records.datasets import Saved
from tggan.store.settings import Settings
from tggan.store.tables import DatasetRow, Json


def read_edges(
    settings: Settings, path: Path, options: ReadOptions, dataset_id: str
) -> tuple[Saved, Summary]:
    dataset, summary = read(path, options)
    return datasets.save(Store(settings), dataset, dataset_id), summary


def preview_edges(path: Path, options: ReadOptions) -> DatasetRow:
    """The row that an upload would make. Nothing is stored."""
    dataset, summary = read(path, options)
    return DatasetRow(
        layout=documents.dump(dataset.layout),
        options=documents.dump(dataset.options),
        summary=documents.dump(summary),
        nodes_public=False,
    )


def preview_node_table(settings: Settings, path: Path, row: DatasetRow, public: bool) -> Json:
    """The fields of the dataset that this table would change. Nothing is stored."""
    dataset = read_nodes(path, datasets.load(Store(settings), row.folder), public)
    return datasets.node_fields(dataset)


def drop_node_table(settings: Settings, row: DatasetRow) -> Saved:
    store = Store(settings)
    dataset = replace(datasets.load(store, row.folder), nodes=None, nodes_public=False)
    return datasets.save(store, dataset, row.id)


def read_node_table(settings: Settings, path: Path, row: DatasetRow, public: bool) -> Saved:
    store = Store(settings)
    dataset = read_nodes(path, datasets.load(store, row.folder), public)
    return datasets.save(store, dataset, row.id)
