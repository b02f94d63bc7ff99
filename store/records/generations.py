"""Requests for synthetic edges: streams, and stored results."""

from collections.abc import Iterator

from sqlalchemy import delete as delete_rows
from sqlalchemy import func, select

from tggan.model.errors import TooLargeError
from tggan.model.generation.plan import Plan
from tggan.model.writing import Format
from tggan.store.backend import documents
from tggan.store.backend.clock import NOW
from tggan.store.backend.database import Database, Store
from tggan.store.errors import ConflictError, NotFoundError
from tggan.store.queue import jobs, workers
from tggan.store.records import models
from tggan.store.tables import UNFINISHED, GenerationRow, ModelRow, new_id

SPARE_CHUNKS = 2


def add_stream(
    db: Database,
    model: ModelRow,
    plan: Plan,
    format: Format,
    key_id: str | None = None,
    worker_count: int | None = None,
) -> GenerationRow:
    """Start on the first chunks, for a `Stream` to read.

    `worker_count` is by default the number of live workers, and then there must be one.
    """
    db.store.files.require_space(0)
    worker_count = worker_count or workers.require(db, "generate")
    generation = _new(db, model, plan, format, key_id, stored=False)
    generation.wanted = min(worker_count + SPARE_CHUNKS, plan.chunks)
    generation.expires_at = db.now() + db.store.settings.stream_idle_seconds
    db.flush()
    db.wake("generate", min(worker_count, plan.chunks))
    return generation


def add_stored(
    db: Database, model: ModelRow, plan: Plan, format: Format, key_id: str | None = None
) -> GenerationRow:
    """Queue a job that makes the same bytes as a stream would, and keeps them as one file."""
    db.store.files.require_space(0)
    limit = db.store.settings.max_stored_edges
    if plan.edges > limit:
        raise TooLargeError(
            f"That is about {plan.edges:,.0f} edges, and a stored result holds at most {limit:,}. "
            "Ask for less, stream it, or have TGGAN_MAX_STORED_EDGES raised.",
            next(
                (name for name in ("samples", "node_count") if getattr(plan.options, name)), "scale"
            ),
        )
    generation = _new(db, model, plan, format, key_id, stored=True)
    generation.wanted = plan.chunks
    generation.job = jobs.add(db, "generate", generation.id, key_id)
    db.flush()
    db.wake("generate", min(workers.alive(db, "generate"), plan.chunks))
    return generation


def _new(
    db: Database, model: ModelRow, plan: Plan, format: Format, key_id: str | None, stored: bool
) -> GenerationRow:
    models.trained_folder(db.find(ModelRow, model.id, lock=True))
    generation = GenerationRow(
        id=new_id("generation"),
        model_id=model.id,
        key_id=key_id,
        stored=stored,
        options=documents.dump(plan.options),
        format=format,
        chunks=plan.chunks,
    )
    db.add(generation)
    return generation


def event_details(plan: Plan, format: Format) -> dict[str, object]:
    """A request, for the event log. `where` holds values of rows, so it is only counted."""
    return vars(plan.options) | {"where": len(plan.options.where), "format": format}


def count_streams(db: Database) -> int:
    streams = select(func.count()).where(~GenerationRow.stored, GenerationRow.expires_at > NOW)
    return db.execute(streams).scalar_one()


def result(generation: GenerationRow) -> tuple[str, int]:
    """Its file and that file's size, or a ConflictError that names the job."""
    if generation.file and generation.size is not None:
        return generation.file, generation.size
    state = "is still being made" if generation.status in UNFINISHED else "was not finished"
    raise ConflictError(f"The result {state}.", generation.job_id)


def read(store: Store, generation: GenerationRow, start: int, stop: int) -> Iterator[bytes]:
    """The result's bytes from `start` up to `stop`."""
    try:
        yield from store.files.pieces(result(generation)[0], start, stop)
    except FileNotFoundError:
        raise NotFoundError("stored result", generation.id) from None


def delete(db: Database, generation_id: str) -> None:
    """Stop its work and remove its files. It is no error if it is gone already."""
    jobs.cancel_all(db, [generation_id], "The generation was deleted.")
    db.execute(delete_rows(GenerationRow).where(GenerationRow.id == generation_id))
    db.discard(f"generations/{generation_id}")
