"""Serve synthetic edges, as a live stream or from a stored result."""

from collections.abc import AsyncGenerator
from functools import partial
from typing import cast

import anyio
from anyio import to_thread
from starlette.concurrency import iterate_in_threadpool

from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.writing import MEDIA_TYPES, SUFFIXES, Format
from tggan.service.dependencies import Service
from tggan.service.downloads.response import DownloadResponse, attachment
from tggan.service.http.negotiation import byte_range
from tggan.service.lookups import find_generation, find_model
from tggan.service.schemas.generations import typical_note
from tggan.store.backend.database import Store
from tggan.store.queue.streams import Stream
from tggan.store.records import generations, models
from tggan.store.records.events import Action, record
from tggan.store.tables import GenerationRow, KeyRow, ModelRow

MOST_POLLS = 200  # a second, by all of a key's streams that are waiting for workers
HEADERS = {
    "Tggan-Seed": "The seed that was used. Send it as `seed` to get the same bytes again.",
    "Tggan-Model": "The id of the model, which name@latest may not always mean.",
    "Tggan-Typical-Windows": "How many windows lie outside the period that was learned, if any do.",
    "Tggan-Note": "Says in words that those windows are typical ones.",
}


def stream(
    service: Service,
    caller: KeyRow,
    reference: str,
    options: GenerationOptions,
    format: Format,
    action: Action = "model.downloaded",
) -> DownloadResponse:
    """Checks the whole request. Work starts only when the answer is being sent."""
    with service.store.read() as db:
        model = find_model(db, caller, reference)
    plan = Plan(models.schema(service.store, model), options)
    headers = _file_headers(model, plan.seed, format)
    if note := typical_note(plan):
        headers |= {"Tggan-Typical-Windows": str(plan.typical_windows), "Tggan-Note": note}
    pieces = _pieces(service, caller, model, plan, format, action)
    check = partial(find_model, caller=caller, reference=model.id)
    return DownloadResponse(service, caller, pieces, check, MEDIA_TYPES[format], headers)


def stored(
    service: Service, caller: KeyRow, generation_id: str, asked: str | None, if_range: str | None
) -> DownloadResponse:
    """A stored result, or the range of it that is asked for."""
    check = partial(find_generation, caller=caller, generation_id=generation_id)
    with service.store.read() as db:
        generation = check(db)
        model = models.get(db, generation.model_id)
    size, etag = generations.result(generation)[1], f'"{generation.id}"'
    part = byte_range(asked if if_range in (None, etag) else None, size)
    sent, format = part or range(size), cast(Format, generation.format)
    headers = _file_headers(model, generation.options["seed"], format)
    headers |= {"ETag": etag, "Accept-Ranges": "bytes", "Content-Length": str(len(sent))}
    if part:
        headers["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
    pieces = _stored_pieces(service.store, caller, generation, sent)
    return DownloadResponse(
        service, caller, pieces, check, MEDIA_TYPES[format], headers, 206 if part else 200
    )


def _file_headers(model: ModelRow, seed: int, format: Format) -> dict[str, str]:
    name = f"{model.name}-{model.version}-seed-{seed}{SUFFIXES[format]}"
    return {"Tggan-Seed": str(seed), "Tggan-Model": model.id, **attachment(name)}


async def _pieces(
    service: Service, caller: KeyRow, model: ModelRow, plan: Plan, format: Format, action: Action
) -> AsyncGenerator[bytes]:
    store = service.store

    def begin() -> Stream:
        with store.write() as db:
            record(db, caller.name, action, model.id, **generations.event_details(plan, format))
            generation = generations.add_stream(db, model, plan, format, caller.id)
            return Stream(store, generation, plan.schema)

    source = await to_thread.run_sync(begin)
    try:
        while not source.done:
            piece = await to_thread.run_sync(source.poll)
            if piece is None:
                await anyio.sleep(max(source.pause, service.streams.count(caller.id) / MOST_POLLS))
            else:
                yield piece
    finally:
        with anyio.CancelScope(shield=True):
            await to_thread.run_sync(source.close)


async def _stored_pieces(
    store: Store, caller: KeyRow, generation: GenerationRow, part: range
) -> AsyncGenerator[bytes]:
    def begin() -> None:
        details = {"model_id": generation.model_id, "first_byte": part.start, "bytes": len(part)}
        with store.write() as db:
            record(db, caller.name, "generation.downloaded", generation.id, **details)

    await to_thread.run_sync(begin)
    pieces = generations.read(store, generation, part.start, part.stop)
    async for piece in iterate_in_threadpool(pieces):
        yield piece
