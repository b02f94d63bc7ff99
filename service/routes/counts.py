"""The route that gives a model's counts, with their intervals."""

from typing import Annotated

import anyio
from anyio import to_thread
from fastapi import Query, Request, Response

from tggan.model.core.schema import Schema
from tggan.model.counts.table import counts
from tggan.model.counts.tally import Tally
from tggan.model.options.counts import CountsFormat, CountsOptions
from tggan.model.writing import MEDIA_TYPES, encode_table, geojson
from tggan.service.dependencies import App, Caller, Service
from tggan.service.downloads.response import attachment
from tggan.service.http.negotiation import choose_format
from tggan.service.http.openapi import file_answer
from tggan.service.http.routing import make_router
from tggan.service.lookups import ModelReference, find_model
from tggan.service.routes.edges import record_read
from tggan.service.schemas.counts import CountsQuery
from tggan.store.errors import ConflictError, UnavailableError
from tggan.store.queue import jobs
from tggan.store.records import models, tallies
from tggan.store.records.events import Action
from tggan.store.tables import UNFINISHED, ModelRow

router = make_router("/v1/models", "synthetic data")

TYPES: dict[CountsFormat, str] = {
    "csv": MEDIA_TYPES["csv"],
    "json": MEDIA_TYPES["json"],
    "parquet": MEDIA_TYPES["parquet"],
    "geojson": geojson.MEDIA_TYPE,
}
OFFERED = {media_type.partition(";")[0]: format for format, media_type in TYPES.items()}
WAIT_SECONDS, POLL_SECONDS = 50, 0.2


@router.get("/{id}/counts", response_class=Response, responses=file_answer(OFFERED))
async def get_counts(
    reference: ModelReference,
    query: Annotated[CountsQuery, Query()],
    request: Request,
    caller: Caller,
    service: App,
) -> Response:
    """Count edges by group, with `low` and `high`: a 90% interval for the real count.

    Dates are ISO, weekdays run from 0 for Monday, and hours from 0 to 23. It costs no budget.
    """
    format: CountsFormat = query.format or choose_format(request, OFFERED)
    model = await service.read(find_model, caller, reference)
    schema = await to_thread.run_sync(models.schema, service.store, model)
    with service.streams.hold(caller.id):
        tally = await _tally(service, model)
        async with service.counters:
            content = await to_thread.run_sync(_encoded, schema, tally, query, format)

    def log() -> None:
        action: Action = "model.previewed" if query.preview else "model.downloaded"
        with service.store.read() as db:
            find_model(db, caller, model.id)  # it may have been withdrawn meanwhile
        record_read(service.store, request, action, model.id, table="counts", format=format)

    await to_thread.run_sync(log)
    headers = attachment(f"{model.name}-{model.version}-counts.{format}")
    return Response(content, headers=headers | {"Tggan-Model": model.id}, media_type=TYPES[format])


def _encoded(schema: Schema, tally: Tally, query: CountsQuery, format: CountsFormat) -> bytes:
    table = counts(schema, tally, query.given(CountsOptions))
    if format == "geojson":
        return geojson.feature_collection(table, schema.nodes)
    return encode_table(table, format)


async def _tally(service: Service, model: ModelRow) -> Tally:
    store, folder = service.store, models.trained_folder(model)

    def start() -> str:
        with store.write() as db:
            return tallies.request(db, model.id).id

    try:
        return await to_thread.run_sync(tallies.load, store, folder)
    except FileNotFoundError:
        job_id = await to_thread.run_sync(start)
    with anyio.move_on_after(WAIT_SECONDS):
        while (job := await service.read(jobs.get, job_id)).status in UNFINISHED:
            await anyio.sleep(POLL_SECONDS)
        if job.status == "succeeded":
            return await to_thread.run_sync(tallies.load, store, folder)
        raise ConflictError(
            "This model's errors could not be sized, so it has no counts. Download its edges."
        )
    raise UnavailableError(
        "This model's counts are made on first use, and are not ready. Ask again."
    )
