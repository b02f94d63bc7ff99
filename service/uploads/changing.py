"""Add a file to a dataset, or remove a file or a person. A change that fails leaves no trace."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import anyio
from anyio import to_thread

from tggan.model.options.reading import ReadOptions
from tggan.model.parts.changing import RepeatedFileError
from tggan.model.parts.contents import Contents
from tggan.service.dependencies import Service
from tggan.service.http.idempotency import IdempotentCall
from tggan.service.http.problems import Problem
from tggan.service.schemas.datasets import DatasetOut, FileQuery
from tggan.service.uploads import parsing
from tggan.service.uploads.isolation import run_in_subprocess
from tggan.service.uploads.receiving import ReceivedFile
from tggan.store import sweep
from tggan.store.backend import documents
from tggan.store.backend.database import Database
from tggan.store.backend.outages import storage_errors
from tggan.store.errors import ConflictError, NotFoundError, UnavailableError
from tggan.store.records import dataset_files, datasets
from tggan.store.records.dataset_files import ChangedError, Snapshot
from tggan.store.settings import Settings
from tggan.store.tables import DatasetRow, KeyRow, new_id

Prepared = TypeVar("Prepared")

REPORT_WAIT_SECONDS = 50  # under the minute after which proxies tend to give up


async def add_file(
    upload: ReceivedFile, dataset: DatasetRow, query: FileQuery, create: IdempotentCall
) -> DatasetOut:
    service, actor = upload.service, upload.owner.name
    if earlier := await upload.earlier_answer(create, DatasetOut):
        return earlier
    options = replace(documents.load(ReadOptions, dataset.options), **query.spelling())

    def commit(before: Snapshot, contents: Contents) -> DatasetOut:
        def add(db: Database) -> DatasetOut:
            return DatasetOut.show(datasets.add_files(db, before, contents, actor))

        return create.once(DatasetOut, add)

    async with _cleaning_up(service, dataset.id) as call:
        before = await service.read(dataset_files.snapshot, dataset.id)
        file = upload.path, query.name or upload.name, options
        try:
            read = partial(parsing.read_later_file, service.store.settings, before, call, *file)
            prepare = partial(parsing.with_files, await upload.read(read))
            return await _change(service, dataset.id, call, prepare, commit)
        except RepeatedFileError as error:  # perhaps by this very call, sent again meanwhile
            if earlier := await service.read(lambda db: create.earlier(db, DatasetOut)):
                return earlier
            raise ConflictError(str(error)) from None


async def remove_file(service: Service, dataset_id: str, file_id: str, owner: KeyRow) -> DatasetOut:
    def check(before: Snapshot) -> None:
        if file_id not in (file.id for file in before.files):
            raise NotFoundError("file", file_id)
        if len(before.files) == 1:
            raise ConflictError("This is the dataset's only file. Delete the dataset.")

    def commit(before: Snapshot, contents: Contents) -> DatasetOut:
        file = next(file for file in before.files if file.id == file_id)
        with service.store.write() as db:
            return DatasetOut.show(datasets.remove_rows(db, before, contents, owner.name, file))

    await wait_for_reports(service, dataset_id)
    async with _cleaning_up(service, dataset_id) as call:
        prepare = partial(parsing.without_file, file_id)
        return await _change(service, dataset_id, call, prepare, commit, check)


async def remove_person(
    service: Service, dataset: DatasetRow, person: str, owner: KeyRow
) -> DatasetOut:
    def commit(before: Snapshot, contents: Contents | None) -> DatasetOut:
        if contents is None:
            detail = "The dataset has no one with this id. Spell it as the files do."
            raise Problem(404, detail, "person")
        with service.store.write() as db:
            return DatasetOut.show(datasets.remove_rows(db, before, contents, owner.name))

    if not dataset.personal:
        raise ConflictError("The dataset has no person column, so no one can be found in it.")
    await wait_for_reports(service, dataset.id)
    async with _cleaning_up(service, dataset.id) as call:
        prepare = partial(parsing.without_person, person)
        return await _change(service, dataset.id, call, prepare, commit)


async def wait_for_reports(service: Service, dataset_id: str) -> None:
    """For a short while, since a model's first report needs its rows."""
    with anyio.move_on_after(REPORT_WAIT_SECONDS):
        while (
            job := await service.read(datasets.job_that_needs, dataset_id)
        ) and job.kind == "report":
            await anyio.sleep(0.2)


async def _change(
    service: Service,
    dataset_id: str,
    call: str,
    prepare: Callable[[Settings, Snapshot, str], Prepared],
    commit: Callable[[Snapshot, Prepared], DatasetOut],
    check: Callable[[Snapshot], None] = lambda _: None,
) -> DatasetOut:
    """No lock is held while it is prepared. If another change comes first, it starts again."""
    settings = service.store.settings
    while True:
        with storage_errors():
            scratch = TemporaryDirectory(dir=settings.scratch())
        with scratch, suppress(ChangedError):
            async with service.readers:
                before = await service.read(dataset_files.snapshot, dataset_id)
                check(before)
                try:
                    work = partial(prepare, settings, before, call)
                    prepared = await run_in_subprocess(work, Path(scratch.name))
                except FileNotFoundError:
                    if before == await service.read(dataset_files.snapshot, dataset_id):
                        raise
                    continue
                return await to_thread.run_sync(commit, before, prepared)


@asynccontextmanager
async def _cleaning_up(service: Service, dataset_id: str) -> AsyncIterator[str]:
    """Gives a name for the call's folders, and in the end deletes those that no row names."""
    call = new_id("part")
    try:
        yield call
    finally:
        with suppress(UnavailableError), anyio.CancelScope(shield=True):
            await to_thread.run_sync(sweep.remove_unused_parts, service.store, dataset_id, call)
