"""Calls to an `events` forecaster, which computes its answers when it is asked.

Adding edges writes all of its files to a new folder, and then points the row at that. So a call
sees each added file whole or not at all, and starts again if its folder was replaced meanwhile.
"""

from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, TypeVar

import polars as pl
from anyio import to_thread

from tggan.model.forecasting.events.report import EventSummary
from tggan.model.options.generation import EdgeFormat
from tggan.service.dependencies import Service
from tggan.service.http.idempotency import IdempotentCall
from tggan.service.schemas.forecasters import ForecasterOut, LinksQuery
from tggan.service.uploads import forecasting
from tggan.service.uploads.isolation import run_in_subprocess
from tggan.service.uploads.receiving import ReceivedFile
from tggan.store.backend.database import Database, Store
from tggan.store.backend.files import PIECE_BYTES
from tggan.store.backend.outages import storage_errors
from tggan.store.errors import UnavailableError
from tggan.store.records import forecasters
from tggan.store.records.events import record
from tggan.store.tables import ForecasterRow

Result = TypeVar("Result")


class _ReplacedError(Exception):
    """Another call added its edges first."""


async def add_edges(
    upload: ReceivedFile, forecaster_id: str, create: IdempotentCall
) -> ForecasterOut:
    service, owner = upload.service, upload.owner

    def replace(
        old: str, new: str, summary: EventSummary, edges: int, db: Database
    ) -> ForecasterOut:
        forecaster = forecasters.replace_files(db, forecaster_id, old, new, summary)
        if forecaster is None:
            raise _ReplacedError
        record(db, owner.name, "forecaster.edges_added", forecaster_id, edges=edges)
        return ForecasterOut.show(forecaster, owner)

    if earlier := await upload.earlier_answer(create, ForecasterOut):
        return earlier
    while True:
        new = forecasters.new_folder(forecaster_id)
        observe = partial(forecasting.observe, service.store.settings, upload.path, new)
        try:
            old, added = await _on_files(service, forecaster_id, observe, upload.path.parent)
            await upload.check_connected()
            with suppress(_ReplacedError):
                swap = partial(replace, old, new, *added)
                return await to_thread.run_sync(create.once, ForecasterOut, swap)
        finally:
            await to_thread.run_sync(_discard_unless_used, service.store, forecaster_id, new)


async def score(
    upload: ReceivedFile, forecaster_id: str, format: EdgeFormat
) -> tuple[int, AsyncGenerator[bytes]]:
    """The number of rows, and the pieces of their file, which outlive the upload's folder."""
    service, out = upload.service, upload.path.with_name("scores")
    scoring = partial(forecasting.score, service.store.settings, upload.path, out, format)
    _, rows = await _on_files(service, forecaster_id, scoring, out.parent)
    return rows, _pieces(out.open("rb"))


async def links(service: Service, forecaster_id: str, query: LinksQuery) -> pl.DataFrame:
    settings = service.store.settings
    ranking = partial(forecasting.links, settings, query.top, query.node, query.new)
    with storage_errors():
        scratch = TemporaryDirectory(dir=settings.scratch())
    with scratch:
        return (await _on_files(service, forecaster_id, ranking, Path(scratch.name)))[1]


async def _on_files(
    service: Service, forecaster_id: str, function: Callable[[str], Result], scratch: Path
) -> tuple[str, Result]:
    """The forecaster's present folder, and what `function` makes of it in a subprocess."""

    def folder_now(db: Database) -> str:
        return forecasters.trained_folder(forecasters.get(db, forecaster_id), for_owner=False)

    async with service.scorers:
        folder = await service.read(folder_now)
        while True:
            try:
                return folder, await run_in_subprocess(partial(function, folder), scratch)
            except FileNotFoundError:
                missing, folder = folder, await service.read(folder_now)
                if folder == missing:
                    raise


async def _pieces(file: BinaryIO) -> AsyncGenerator[bytes]:
    with file:
        while piece := await to_thread.run_sync(file.read, PIECE_BYTES):
            yield piece


def _discard_unless_used(store: Store, forecaster_id: str, folder: str) -> None:
    """Ask the database, since a commit can succeed and still raise."""
    with suppress(UnavailableError), store.read() as db:
        forecaster = db.get(ForecasterRow, forecaster_id)
        if forecaster is None or forecaster.folder != folder:
            store.files.delete_folder(folder)
