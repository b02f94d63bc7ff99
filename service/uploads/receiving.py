"""Receive an upload and store it as a dataset. A failed one leaves nothing behind."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from anyio import to_thread
from fastapi import Request
from starlette.requests import ClientDisconnect

from tggan.model.options.reading import NodeColumns
from tggan.model.parts.changing import digest_of
from tggan.service import training
from tggan.service.dependencies import Service
from tggan.service.http.bodies import receive_file
from tggan.service.http.idempotency import IdempotentCall, Made
from tggan.service.schemas.datasets import DatasetOut, NodesQuery, UploadOut, UploadQuery
from tggan.service.schemas.models import learns_from
from tggan.service.uploads import parsing
from tggan.service.uploads.isolation import run_in_subprocess
from tggan.store.backend.database import Database, Store
from tggan.store.backend.outages import storage_errors
from tggan.store.errors import UnavailableError
from tggan.store.records import datasets, models
from tggan.store.records.datasets import Saved
from tggan.store.records.events import record
from tggan.store.records.names import name_of_file
from tggan.store.tables import DatasetRow, Json, KeyRow, new_id

Result = TypeVar("Result")


@dataclass(frozen=True)
class ReceivedFile:
    """A file that has arrived whole."""

    request: Request
    service: Service
    owner: KeyRow
    path: Path
    name: str
    named: bool  # whether the call gave the file's name

    async def dry_run(self, query: UploadQuery) -> UploadOut:
        row = await self.read(partial(parsing.preview_edges, self.path, query.reading()))
        row.name, row.population = query.name or self.name, query.population
        answer = UploadOut.show(row, links={"upload": "/v1/datasets"})
        if query.train:
            answer.privacy = await self.service.read(models.quote_training, row, query.spec())
            answer.learns_from = learns_from(answer.privacy)
        return answer

    async def store(self, query: UploadQuery, create: IdempotentCall) -> UploadOut:
        store, dataset_id = self.service.store, new_id("dataset")
        if earlier := await self.earlier_answer(create, UploadOut):
            return earlier
        options = query.reading()
        try:
            name = self.name if self.named else query.name or self.name
            saved = await self.read(
                partial(parsing.read_edges, store.settings, self.path, name, options, dataset_id)
            )
            add = partial(self._add, saved, query, create)
            return await to_thread.run_sync(create.once, UploadOut, add)
        finally:
            await to_thread.run_sync(_discard_unless_added, store, dataset_id)

    async def preview_as_nodes(self, dataset: DatasetRow, query: NodesQuery) -> DatasetOut:
        settings = self.service.store.settings
        read = partial(
            parsing.read_node_table,
            settings,
            self.path,
            dataset,
            query.public,
            query.given(NodeColumns),
            True,
        )
        return DatasetOut.show(dataset, **await self.read(read))

    async def attach_as_nodes(self, dataset: DatasetRow, query: NodesQuery) -> DatasetOut:
        store = self.service.store
        fields = await self.read(
            partial(
                parsing.read_node_table,
                store.settings,
                self.path,
                dataset,
                query.public,
                query.given(NodeColumns),
                False,
            )
        )
        return await to_thread.run_sync(_replace_nodes, store, dataset.id, fields, self.owner)

    async def earlier_answer(self, create: IdempotentCall, shape: type[Made]) -> Made | None:
        """If this call, with this file, has been answered before."""
        if not create.repeatable:
            return None
        create.add_to_fingerprint(await to_thread.run_sync(digest_of, self.path))
        return await self.service.read(lambda db: create.earlier(db, shape))

    async def check_connected(self) -> None:
        """An owner who gave up meanwhile must not find a dataset, nor a budget that was spent."""
        if await self.request.is_disconnected():
            raise ClientDisconnect

    async def read(self, function: Callable[[], Result]) -> Result:
        async with self.service.readers:
            result = await run_in_subprocess(function, self.path.parent)
        await self.check_connected()
        return result

    def _add(
        self,
        saved: Saved,
        query: UploadQuery,
        create: IdempotentCall,
        db: Database,
    ) -> UploadOut:
        name = query.name or self.name
        dataset = datasets.add(db, saved, name, self.owner.name, query.population)
        answer = UploadOut.show(dataset)
        if query.train:
            model = training.start(db, self.owner, create, dataset.id, query.spec())
            answer.model_id, answer.job_id = model.id, model.job_id
            answer.learns_from, answer.privacy = model.learns_from, model.privacy
            answer.links |= {"job": model.links["job"], "model": model.links["self"]}
            answer.links["edges"] = model.links["edges"]
        return answer


@asynccontextmanager
async def receive(request: Request, service: Service, owner: KeyRow) -> AsyncIterator[ReceivedFile]:
    with service.uploads.hold(owner.id):
        with storage_errors():
            folder = TemporaryDirectory(dir=service.store.settings.scratch())
        try:
            path = Path(folder.name, "upload")
            with storage_errors():
                file_name = await receive_file(request, path, service.limits)
            yield ReceivedFile(
                request, service, owner, path, name_of_file(file_name), bool(file_name)
            )
        finally:
            await to_thread.run_sync(folder.cleanup)


async def remove_nodes(service: Service, dataset: DatasetRow, owner: KeyRow) -> None:
    store = service.store
    fields = await to_thread.run_sync(datasets.save_nodes, store, dataset, None)
    await to_thread.run_sync(_replace_nodes, store, dataset.id, fields, owner)


def _replace_nodes(store: Store, dataset_id: str, fields: Json, owner: KeyRow) -> DatasetOut:
    try:
        with store.write() as db:
            if fields["listed_nodes"] is None:
                record(db, owner.name, "dataset.nodes_removed", dataset_id)
            else:
                public = fields["nodes_public"]
                record(db, owner.name, "dataset.nodes_uploaded", dataset_id, public=public)
            return DatasetOut.show(datasets.replace_nodes(db, dataset_id, fields))
    finally:
        _discard_unless_added(store, dataset_id)


def _discard_unless_added(store: Store, dataset_id: str) -> None:
    """Ask the database, since a commit can succeed and still raise. The sweep is the fallback."""
    with suppress(UnavailableError), store.read() as db:
        if db.get(DatasetRow, dataset_id) is None:
            store.files.delete_folder(f"datasets/{dataset_id}")
