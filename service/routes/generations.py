"""Routes for stored results, which suit requests too large to stream."""

from typing import Annotated

from fastapi import Header, Response
from sqlalchemy import select
from sqlalchemy.orm import undefer

from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.writing import MEDIA_TYPES, sizes
from tggan.service.dependencies import App, Caller, Storage
from tggan.service.downloads import delivery
from tggan.service.http.idempotency import Create
from tggan.service.http.openapi import file_answer
from tggan.service.http.paging import Page, Paging
from tggan.service.http.routing import make_router
from tggan.service.lookups import Id, find_generation, find_model
from tggan.service.schemas.generations import (
    GenerationOut,
    GenerationRequest,
    NewGenerationOut,
    typical_note,
)
from tggan.store.backend.database import Database
from tggan.store.records import generations, models, releases
from tggan.store.records.events import record
from tggan.store.tables import GenerationRow

router = make_router("/v1/generations", "synthetic data")

WHOLE = file_answer(MEDIA_TYPES.values(), {"ETag": "Send it as If-Range when you resume."})[200]


@router.post("", status_code=202)
def start_generation(
    request: GenerationRequest, caller: Caller, store: Storage, create: Create
) -> NewGenerationOut:
    """Have the workers make a file, which has the bytes that the same stream would have."""
    with store.read() as db:
        model = find_model(db, caller, request.model_id, "model_id")
    plan = Plan(models.schema(store, model), request.given(GenerationOptions))
    expected = sizes.estimate(plan, request.format)

    def add(db: Database) -> NewGenerationOut:
        create.admit_job(db)
        generation = generations.add_stored(db, model, plan, request.format, expected, caller.id)
        find_model(db, caller, model.id, "model_id")  # under its lock, it cannot be withdrawn
        details = generations.event_details(plan, request.format)
        record(db, caller.name, "generation.requested", generation.id, model_id=model.id, **details)
        return NewGenerationOut.show(
            generation, typical_windows=plan.typical_windows, note=typical_note(plan)
        )

    return create.once(NewGenerationOut, add)


@router.get("")
def list_generations(paging: Paging, caller: Caller, store: Storage) -> Page[GenerationOut]:
    """List stored results, newest first. A consumer sees their own."""
    with store.read() as db:
        rows = select(GenerationRow).where(releases.generations_of(caller))
        rows = rows.options(undefer(GenerationRow.key_name))
        return paging.page(db, rows, GenerationOut.show)


@router.get("/{id}")
def get_generation(generation_id: Id, caller: Caller, store: Storage) -> GenerationOut:
    """Say how far a stored result is."""
    with store.read() as db:
        return GenerationOut.show(find_generation(db, caller, generation_id))


@router.get(
    "/{id}/download",
    response_class=Response,
    responses={200: WHOLE, 206: WHOLE | {"description": "The range that was asked for."}},
)
def download_generation(
    generation_id: Id,
    caller: Caller,
    service: App,
    asked: Annotated[str | None, Header(alias="Range", examples=["bytes=1048576-"])] = None,
    if_range: Annotated[str | None, Header(alias="If-Range")] = None,
) -> Response:
    """Download a stored result. `curl -C -` resumes a download that broke."""
    return delivery.stored(service, caller, generation_id, asked, if_range)


@router.delete("/{id}", status_code=204)
def delete_generation(generation_id: Id, caller: Caller, store: Storage) -> None:
    """Stop making a result, and delete it."""
    with store.write() as db:
        model_id = find_generation(db, caller, generation_id).model_id
        generations.delete(db, generation_id)
        record(db, caller.name, "generation.deleted", generation_id, model_id=model_id)
