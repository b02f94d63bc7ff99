"""Delete expired rows and orphaned files, and notice lost ones."""

import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Select, delete, select

from tggan.store import health
from tggan.store.backend.clock import NOW
from tggan.store.backend.database import Store
from tggan.store.backend.files import MARKERS
from tggan.store.logs import get_logger
from tggan.store.records import datasets, generations
from tggan.store.tables import (
    UNFINISHED,
    ChunkRow,
    DatasetRow,
    ForecasterRow,
    GenerationRow,
    InstallationRow,
    JobRow,
    ModelRow,
    WorkerRow,
)

UPLOAD_SECONDS = 3600  # an upload's files come before its row, by no more than this
SCRATCH_SECONDS = 6 * 3600

# The ids whose folders are still needed.
OWNERS: dict[str, Select[str]] = {
    "datasets": select(DatasetRow.id),
    "models": select(ModelRow.id),
    "forecasters": select(ForecasterRow.id),
    "jobs": select(JobRow.id).where(JobRow.status.in_(UNFINISHED)),
    "generations": select(GenerationRow.id).where(
        (GenerationRow.wanted > 0) | GenerationRow.file.is_not(None)
    ),
}

log = get_logger(__name__)


def expire(store: Store) -> None:
    """Stored results past their time, streams whose reader is gone, and dead workers' rows."""
    with store.read() as db:
        expired = db.scalars(select(GenerationRow.id).where(GenerationRow.expires_at < NOW)).all()
    for generation_id in expired:
        with store.write() as db:
            generations.delete(db, generation_id)
    with store.write() as db:
        db.execute(delete(WorkerRow).where(WorkerRow.alive_until < NOW - 3600))


def fail_lost_results(store: Store) -> None:
    """A backup leaves out the files of stored results, and their rows must not promise them."""
    with store.read() as db:
        results = db.scalars(select(GenerationRow).where(GenerationRow.stored)).all()
        chunks = db.execute(select(ChunkRow.generation_id, ChunkRow.file)).all()
    # Listed after the rows are read, so that every file that they name has been written.
    present = set(store.files.names("generations"))
    named = [*chunks, *((each.id, each.file) for each in results)]
    lost = {generation_id for generation_id, file in named if file and file not in present}
    if lost:
        health.ping_storage(store)  # a disk that is not mounted has lost nothing
    for generation in (each for each in results if each.id in lost):
        with store.write() as db:
            generations.mark_lost(db, generation)


def remove_orphans(store: Store) -> None:
    """Delete files that a crash left without a row."""
    _clear_scratch(store)
    if not _is_ours_alone(store):
        log.warning("orphans are not swept, since another database uses this storage", see=MARKERS)
        return
    for kind in OWNERS:
        # Listed before the rows are read, so that a folder made in between is not seen at all.
        remove_unowned(store, kind, [name.split("/")[-1] for name in store.files.folders(kind)])
    for folder in store.files.folders("datasets"):
        remove_unused_parts(store, folder.split("/")[-1])


def remove_unused_parts(store: Store, dataset_id: str, prefix: str | None = None) -> None:
    """What a change wrote and never named, or replaced and never deleted.

    With the `prefix` of a call that has ended, its own go at once.
    """
    folders = store.files.folders(f"datasets/{dataset_id}")
    with store.read() as db:
        unused = datasets.unused(db, dataset_id, folders)
    for folder in unused:
        with suppress(FileNotFoundError):
            if folder.split("/")[-1].startswith(prefix) if prefix else _is_old(store, folder):
                store.files.delete_folder(folder)


def _is_old(store: Store, folder: str) -> bool:
    """Its dataset was left alone for that long, so no zip of many files is still being read."""
    dataset = "/".join(folder.split("/")[:2])
    return time.time() - store.files.last_written(dataset) > UPLOAD_SECONDS


def remove_unowned(store: Store, kind: str, ids: Iterable[str]) -> None:
    with store.read() as db:
        owned = set(db.scalars(OWNERS[kind]))
    for folder in (f"{kind}/{name}" for name in ids if name not in owned):
        with suppress(FileNotFoundError):  # it is being written, or someone else removed it
            if kind != "datasets" or _is_old(store, folder):
                store.files.delete_folder(folder)


def _is_ours_alone(store: Store) -> bool:
    with store.read() as db:
        installation = db.execute(select(InstallationRow.id)).scalar_one()
    return store.files.names(MARKERS) == [f"{MARKERS}/{installation}"]


def _clear_scratch(store: Store) -> None:
    for path in store.settings.scratch().iterdir():
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > SCRATCH_SECONDS:
                remove = shutil.rmtree if path.is_dir() else Path.unlink
                remove(path)
