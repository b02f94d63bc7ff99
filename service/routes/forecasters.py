"""Link forecasts and node embeddings.

One made from real rows is for owners. One made from a model's output is for whoever may use that.
"""

from functools import partial
from typing import Annotated

import polars as pl
from anyio import to_thread
from fastapi import Query, Request, Response
from sqlalchemy import Select, select

from tggan.model.core.layout import Layout
from tggan.model.forecasting.events.report import EventReport
from tggan.model.forecasting.limits import check_edges, check_nodes, check_options
from tggan.model.forecasting.report import ForecastReport
from tggan.model.forecasting.results import Results
from tggan.model.options.forecasting import ForecastOptions
from tggan.model.options.generation import EdgeFormat
from tggan.model.options.reading import ReadOptions
from tggan.model.time.window_options import declared_window
from tggan.model.writing import MEDIA_TYPES, SUFFIXES, encode_table
from tggan.service import event_forecasts
from tggan.service.dependencies import App, Caller, Owner, Storage
from tggan.service.downloads.response import DownloadResponse, attachment
from tggan.service.http.bodies import file_body
from tggan.service.http.idempotency import Create
from tggan.service.http.negotiation import choose_format
from tggan.service.http.openapi import file_answer
from tggan.service.http.paging import Page, Paging, given
from tggan.service.http.routing import make_router
from tggan.service.lookups import Id, find_model
from tggan.service.routes.edges import TABLES, record_read
from tggan.service.schemas.forecasters import (
    EmbeddingsQuery,
    ForecasterOut,
    ForecasterRequest,
    FormatQuery,
    LinksOut,
    LinksQuery,
    SnapshotsOut,
)
from tggan.service.uploads import receiving
from tggan.store.backend import documents
from tggan.store.backend.database import Database, Store
from tggan.store.errors import NotFoundError
from tggan.store.records import datasets, forecasters, models, releases
from tggan.store.records.events import Action, record
from tggan.store.tables import DatasetRow, ForecasterRow, KeyRow, ModelRow

router = make_router("/v1/forecasters", "forecasters")

FORMATS: dict[str, EdgeFormat] = {"application/json": "json", **TABLES}
EDGES = "source,target,time\nHarbour,Market,2024-05-06 08:10:00\n"


@router.post("", status_code=202)
def train_forecaster(
    request: ForecasterRequest, owner: Owner, store: Storage, create: Create
) -> ForecasterOut:
    """Start training a forecaster, of the next snapshot or, with `events`, of any edge."""
    options, source = request.given(ForecastOptions), _checked_source(store, owner, request)

    def add(db: Database) -> ForecasterOut:
        create.admit_job(db)
        forecaster = forecasters.add(db, source, options, request.name, owner.id)
        details = {"name": request.name, "source": source.id}
        record(db, owner.name, "forecaster.training_requested", forecaster.id, **details)
        return ForecasterOut.show(forecaster, owner)

    return create.once(ForecasterOut, add)


@router.get("")
def list_forecasters(
    paging: Paging,
    caller: Caller,
    store: Storage,
    dataset_id: Annotated[str | None, Query(description="Only those of this dataset.")] = None,
    model_id: Annotated[
        str | None, Query(description="Only those of the model of this id.")
    ] = None,
) -> Page[ForecasterOut]:
    """List forecasters, newest first. A consumer sees those of the models released to them."""
    rows = _visible(caller).filter_by(**given(dataset_id=dataset_id, model_id=model_id))
    with store.read() as db:
        return paging.page(db, rows, lambda row: ForecasterOut.show(row, caller))


@router.get("/{id}")
def get_forecaster(forecaster_id: Id, caller: Caller, store: Storage) -> ForecasterOut:
    """Describe a forecaster."""
    with store.read() as db:
        return ForecasterOut.show(_visible_one(db, caller, forecaster_id), caller)


@router.get("/{id}/links", response_model=LinksOut, responses=file_answer(FORMATS))
async def get_links(
    forecaster_id: Id,
    query: Annotated[LinksQuery, Query()],
    request: Request,
    caller: Caller,
    service: App,
) -> Response:
    """Get the likeliest links after the last snapshot or edge, overall or from one node."""
    store, format = service.store, query.format or choose_format(request, FORMATS)
    forecaster = await service.read(_visible_one, caller, forecaster_id)
    if forecaster.options["variant"] == "events" and forecaster.folder:
        links = await event_forecasts.links(service, forecaster_id, query)
    else:
        results = await to_thread.run_sync(_results, store, caller, forecaster_id)
        links = await to_thread.run_sync(results.links, query.top, query.node, query.new)
    action: Action = "forecaster.previewed" if query.preview else "forecaster.downloaded"
    details = {"table": "links", "format": format}
    await to_thread.run_sync(lambda: record_read(store, request, action, forecaster_id, **details))
    if format == "json":
        body = b'{"links":%b}' % encode_table(links, format)
        headers = attachment(f"{forecaster_id}-links.json")
        return Response(body, headers=headers, media_type=MEDIA_TYPES[format])
    return _file(links, format, f"{forecaster_id}-links")


@router.post(
    "/{id}/scores",
    response_class=Response,
    responses=file_answer(FORMATS),
    openapi_extra=file_body(EDGES),
)
async def score_edges(
    forecaster_id: Id,
    query: Annotated[FormatQuery, Query()],
    request: Request,
    caller: Caller,
    service: App,
) -> Response:
    """Score each row of a file of `source,target,time`, from the edges strictly before its time.

    The answer has the same rows in order, each with a `score`: the chance that the source, if it
    has edges at that time, has one to the target. It needs the `events` variant.
    """
    store, format = service.store, query.format or choose_format(request, FORMATS)
    find = partial(_visible_one, caller=caller, forecaster_id=forecaster_id)
    forecasters.check_scores_edges(await service.read(find), for_owner=caller.role == "owner")
    async with receiving.receive(request, service, caller) as upload:
        rows, pieces = await event_forecasts.score(upload, forecaster_id, format)
    await to_thread.run_sync(
        lambda: record_read(store, request, "forecaster.scored", forecaster_id, rows=rows)
    )
    headers = attachment(f"{forecaster_id}-scores{SUFFIXES[format]}")
    return DownloadResponse(service, caller, pieces, find, MEDIA_TYPES[format], headers)


@router.post("/{id}/edges", openapi_extra=file_body(EDGES))
async def add_edges(
    forecaster_id: Id, request: Request, owner: Owner, service: App, create: Create
) -> ForecasterOut:
    """Let an `events` forecaster observe a file of further edges, without training again.

    One that was made from a model takes none, since consumers may read it.
    """
    await service.read(forecasters.check_takes_edges, forecaster_id)
    async with receiving.receive(request, service, owner) as upload:
        return await event_forecasts.add_edges(upload, forecaster_id, create)


@router.get("/{id}/embeddings", response_class=Response, responses=file_answer(FORMATS))
def get_embeddings(
    forecaster_id: Id,
    query: Annotated[EmbeddingsQuery, Query()],
    request: Request,
    caller: Caller,
    store: Storage,
) -> Response:
    """Get each node's embedding at one snapshot, as the columns `node`, `e0`, `e1` and so on."""
    format = query.format or choose_format(request, FORMATS)
    results = _results(store, caller, forecaster_id)
    table = results.embeddings(query.snapshot, query.node)
    snapshot = results.index.snapshots[query.snapshot]
    details = {"table": "embeddings", "format": format, "snapshot": snapshot.snapshot}
    record_read(store, request, "forecaster.downloaded", forecaster_id, **details)
    start = snapshot.start.removesuffix("T00:00:00").replace(":", "")
    return _file(table, format, f"{forecaster_id}-embeddings-snapshot-{snapshot.snapshot}-{start}")


@router.get("/{id}/snapshots")
def get_snapshots(forecaster_id: Id, caller: Caller, store: Storage) -> SnapshotsOut:
    """Say when each snapshot starts, and how many nodes and links it has."""
    return SnapshotsOut(snapshots=_results(store, caller, forecaster_id).snapshots())


@router.get("/{id}/report")
def get_forecaster_report(
    forecaster_id: Id, caller: Caller, store: Storage
) -> ForecastReport | EventReport:
    """Get the forecaster's accuracy on data that it had not seen, beside simple baselines."""
    return _results(store, caller, forecaster_id).report()


@router.delete("/{id}", status_code=204)
def delete_forecaster(forecaster_id: Id, owner: Owner, store: Storage) -> None:
    """Stop any training, and delete the forecaster."""
    with store.write() as db:
        forecasters.delete(db, forecaster_id, owner.name)


def _checked_source(
    store: Store, owner: KeyRow, request: ForecasterRequest
) -> DatasetRow | ModelRow:
    """What can be refused without reading the rows is refused here, before there is a job."""
    source: DatasetRow | ModelRow
    with store.read() as db:
        if request.dataset_id is not None:
            source = datasets.get(db, request.dataset_id)
        else:
            source = find_model(db, owner, str(request.model_id), "model_id")
    if isinstance(source, DatasetRow):
        layout, nodes = documents.load(Layout, source.layout), source.summary["nodes"]
    else:
        schema = models.schema(store, source)
        layout, nodes = schema.layout, len(schema.nodes.names)
    options = request.given(ForecastOptions)
    check_options(options)
    declared_window(ReadOptions(window=request.window), layout.axis)
    check_nodes(nodes, options)
    if options.variant == "events" and isinstance(source, DatasetRow):
        check_edges(source.summary["edges"], layout.directed)
    return source


def _visible(caller: KeyRow) -> Select[ForecasterRow]:
    rows = select(ForecasterRow)
    usable = select(ModelRow.id).where(releases.models_of(caller))
    return rows if caller.role == "owner" else rows.where(ForecasterRow.model_id.in_(usable))


def _visible_one(db: Database, caller: KeyRow, forecaster_id: str) -> ForecasterRow:
    if forecaster := db.scalar(_visible(caller).where(ForecasterRow.id == forecaster_id)):
        return forecaster
    raise NotFoundError("forecaster", forecaster_id)


def _results(store: Store, caller: KeyRow, forecaster_id: str) -> Results:
    with store.read() as db:
        forecaster = _visible_one(db, caller, forecaster_id)
    folder = forecasters.trained_folder(forecaster, for_owner=caller.role == "owner")
    return Results(lambda name: store.files.get(f"{folder}/{name}"))


def _file(table: pl.DataFrame, format: EdgeFormat, name: str) -> Response:
    headers = attachment(name + SUFFIXES[format])
    return Response(encode_table(table, format), headers=headers, media_type=MEDIA_TYPES[format])
