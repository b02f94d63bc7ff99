"""Generate one chunk of edges."""

from contextlib import suppress
from functools import lru_cache

from sqlalchemy import select

from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.writing import encode
from tggan.store.backend import documents
from tggan.store.backend.clock import NOW
from tggan.store.backend.database import Store
from tggan.store.errors import GenerationError
from tggan.store.queue.chunks import Claim
from tggan.store.records import models
from tggan.store.tables import GenerationRow, ModelRow
from tggan.worker.jobs import model_cache

RECENT_SECONDS = 5
_LATEST_MODEL = (
    select(ModelRow.folder)
    .join(GenerationRow, GenerationRow.model_id == ModelRow.id)
    .where(GenerationRow.wanted > 0, GenerationRow.created_at > NOW - RECENT_SECONDS)
    .order_by(GenerationRow.created_at.desc())
    .limit(1)
)


def make(store: Store, claim: Claim) -> int:
    """Write the chunk's file, and give the number of its edges."""
    generation = claim.generation
    if claim.chunk.deaths >= store.settings.max_attempts:
        raise GenerationError(
            f"{claim.chunk.deaths} workers were lost while making the same part of this request. "
            "They may need more memory."
        )
    options = documents.load(GenerationOptions, generation.options)
    folder, plan = _planned(store, generation.model_id, options)
    synthesizer = model_cache.load(store, folder)
    rows = synthesizer.rows(plan, claim.chunk.number, label=generation.model_id)
    content = encode(rows, synthesizer.schema, generation.format)
    store.files.put(claim.file, content, durable=generation.stored)
    return len(rows)


def warm(store: Store) -> bool:
    """Load the model that another worker has just been asked for. False if there was no need.

    Loading a network takes seconds, which a consumer should meet once and not once for each worker.
    """
    with store.read() as db:
        folder = db.connection().scalar(_LATEST_MODEL)
    loads = model_cache.load.cache_info().misses
    if folder:
        with suppress(Exception):  # the worker that draws from it reports that
            model_cache.load(store, folder)
            return model_cache.load.cache_info().misses > loads
    return False


@lru_cache(maxsize=32)
def _planned(store: Store, model_id: str, options: GenerationOptions) -> tuple[str, Plan]:
    """The model's folder, and not the model, which this cache would keep in memory."""
    with store.read() as db:
        folder = models.trained_folder(models.get(db, model_id))
    return folder, Plan(model_cache.load(store, folder).schema, options)
