"""Routes that upload, list and delete datasets, their files and their node tables."""

from typing import Annotated

import anyio
from fastapi import Path, Query, Request, Response
from sqlalchemy import select

from tggan.service.dependencies import App, Owner, Storage
from tggan.service.http.bodies import file_body
from tggan.service.http.idempotency import Create
from tggan.service.http.paging import Page, Paging
from tggan.service.http.problems import Problem
from tggan.service.http.routing import make_router
from tggan.service.lookups import Id
from tggan.service.schemas.datasets import (
    DatasetOut,
    FileQuery,
    NodesQuery,
    RemovalRequest,
    UploadOut,
    UploadQuery,
)
from tggan.service.uploads import changing, receiving
from tggan.store.records import dataset_files, datasets, idempotency
from tggan.store.tables import DatasetRow

router = make_router("/v1/datasets", "datasets")

TRIPS = "card_id,origin,destination,started_at\nc1,Harbour,Market,2024-05-06 08:10:00\n"
STOPS = "stop,lat,lon\nHarbour,52.51,13.39\nMarket,52.52,13.41\n"


@router.post(
    "",
    status_code=201,
    responses={200: {"model": UploadOut, "description": "A dry run."}},
    openapi_extra=file_body(TRIPS),
)
async def upload_dataset(
    query: Annotated[UploadQuery, Query()],
    request: Request,
    response: Response,
    owner: Owner,
    service: App,
    create: Create,
) -> UploadOut:
    """Read an edge list, sent as the body or as the multipart field `file`.

    Each table of a zip becomes one of the dataset's files. With `train=true` it also starts a
    training. If that is refused, nothing is stored.
    """
    if unused := query.unused_settings():
        detail = f"{unused[0]} is a setting of training. Add train=true, or leave it out."
        raise Problem(422, detail, unused[0])
    async with receiving.receive(request, service, owner) as upload:
        if query.dry_run:
            response.status_code = 200
            return await upload.dry_run(query)
        return await upload.store(query, create)


@router.post("/{id}/files", status_code=201, openapi_extra=file_body(TRIPS))
async def add_file(
    dataset_id: Id,
    query: Annotated[FileQuery, Query()],
    request: Request,
    owner: Owner,
    service: App,
    create: Create,
) -> DatasetOut:
    """Add a file, or each table of a zip, with the settings of the dataset's first file.

    A person keeps their pseudonym, and a row that an earlier file has is not counted again. The
    columns may come in another order, and the times in another spelling.
    """
    dataset = await service.read(datasets.get, dataset_id)
    dataset_files.check_changeable(dataset)
    async with receiving.receive(request, service, owner) as upload:
        return await changing.add_file(upload, dataset, query, create)


@router.delete("/{id}/files/{file_id}")
async def remove_file(
    dataset_id: Id,
    file_id: Annotated[str, Path(max_length=100, examples=["file_7d1c0b5e9a3f42c68e10"])],
    owner: Owner,
    service: App,
) -> DatasetOut:
    """Delete one file's rows, and the forecasters that learned from them. Models stay."""
    dataset = await service.read(datasets.get, dataset_id)
    return await changing.remove_file(service, dataset.id, file_id, owner)


@router.post("/{id}/removals")
async def remove_person(
    dataset_id: Id, request: RemovalRequest, owner: Owner, service: App
) -> DatasetOut:
    """Delete one person's rows from every file, and the forecasters that learned from them.

    Models stay. The id goes in the body, so that no log holds it.
    """
    dataset = await service.read(datasets.get, dataset_id)
    return await changing.remove_person(service, dataset, str(request.person), owner)


@router.put("/{id}/nodes", openapi_extra=file_body(STOPS))
async def upload_nodes(
    dataset_id: Id,
    request: Request,
    owner: Owner,
    service: App,
    query: Annotated[NodesQuery, Query()],
) -> DatasetOut:
    """Give a table of all nodes, also unused ones, with any attributes. Later trainings use it.

    A public table is refused if it looks like the trips. `node_table` shows what becomes public.
    """
    dataset = await service.read(datasets.get, dataset_id)
    async with receiving.receive(request, service, owner) as upload:
        if query.dry_run:
            return await upload.preview_as_nodes(dataset, query)
        return await upload.attach_as_nodes(dataset, query)


@router.delete("/{id}/nodes", status_code=204)
async def delete_nodes(dataset_id: Id, owner: Owner, service: App) -> None:
    """Remove the table of nodes, if there is one. Models that were trained with it keep it."""
    dataset = await service.read(datasets.get, dataset_id)
    if dataset.listed_nodes is not None:
        await receiving.remove_nodes(service, dataset, owner)


@router.get("")
def list_datasets(paging: Paging, store: Storage) -> Page[DatasetOut]:
    """List datasets, newest first."""
    with store.read() as db:
        return paging.page(db, select(DatasetRow), DatasetOut.show)


@router.get("/{id}")
def get_dataset(dataset_id: Id, store: Storage) -> DatasetOut:
    """Say how a dataset was understood."""
    with store.read() as db:
        return DatasetOut.show(datasets.get(db, dataset_id))


@router.delete("/{id}", status_code=204)
async def delete_dataset(dataset_id: Id, owner: Owner, service: App) -> None:
    """Delete a dataset, its files and its forecasters. No budget is refunded.

    Its models still generate. It waits a short while for a model's first report, which needs the
    rows, and is refused if that takes longer.
    """
    await changing.wait_for_reports(service, dataset_id)

    def delete() -> None:
        with service.store.write() as db:
            datasets.delete(db, dataset_id, owner.name)
            idempotency.forget(db, dataset_id)

    await anyio.to_thread.run_sync(delete)
