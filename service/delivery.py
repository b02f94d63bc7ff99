"""Synthetic edges on their way to a client, as the workers make them."""

from collections.abc import AsyncGenerator
from functools import partial

import anyio
from anyio import to_thread

from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.writing import MEDIA_TYPES, SUFFIXES, Format
from tggan.service.dependencies import Service
from tggan.service.references import find_model
from tggan.service.schemas.generations import typical_note
from tggan.service.streaming import Download, attachment
from tggan.store import generations, models
from tggan.store.database import Store
from tggan.store.events import record
from tggan.store.streams import Stream
from tggan.store.tables import KeyRow, ModelRow

HEADERS = {
    "Tggan-Seed": "The seed that was used. Send it as `seed` to get the same bytes again.",
    "Tggan-Model": "The id of the model, which name@latest may not always mean.",
    "Tggan-Typical-Windows": "How many windows lie outside the period that was learned, if any do.",
    "Tggan-Note": "Says in words that those windows are typical ones.",
}


def stream(
    service: Service, caller: KeyRow, reference: str, options: GenerationOptions, format: Format
) -> Download:
    """Checks the whole request. Work starts only when the answer is being sent."""
    with service.store.read() as db:
        model = find_model(db, caller, reference)
    plan = Plan(models.schema(service.store, model), options)
    headers = file_headers(model, plan.seed, format)
    if note := typical_note(plan):
        headers |= {"Tggan-Typical-Windows": str(plan.typical_windows), "Tggan-Note": note}
    pieces = _pieces(service.store, caller, model, plan, format)
    check = partial(find_model, caller=caller, reference=model.id)
    return Download(service, caller, pieces, check, MEDIA_TYPES[format], headers)


def file_headers(model: ModelRow, seed: int, format: Format) -> dict[str, str]:
    name = f"{model.name}-{model.version}-seed-{seed}{SUFFIXES[format]}"
    return {"Tggan-Seed": str(seed), "Tggan-Model": model.id, **attachment(name)}


def logged_facts(plan: Plan, format: Format) -> dict[str, object]:
    """`where` holds values of rows, so the log only counts its conditions."""
    return vars(plan.options) | {"where": len(plan.options.where), "format": format}


async def _pieces(
    store: Store, caller: KeyRow, model: ModelRow, plan: Plan, format: Format
) -> AsyncGenerator[bytes]:
    def begin() -> Stream:
        with store.write() as db:
            record(db, caller.name, "model.downloaded", model.id, **logged_facts(plan, format))
            generation = generations.add_stream(db, model, plan, format, caller.id)
            return Stream(store, generation, plan.schema)

    source = await to_thread.run_sync(begin)
    try:
        while not source.done:
            piece = await to_thread.run_sync(source.poll)
            if piece is None:
                await anyio.sleep(source.pause)
            else:
                yield piece
    finally:
        with anyio.CancelScope(shield=True):
            await to_thread.run_sync(source.close)
