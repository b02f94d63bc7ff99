"""Requests for synthetic edges: streams, and stored results."""

from collections.abc import Iterator

from sqlalchemy import delete as delete_rows
from sqlalchemy import func, select

from tggan.model.errors import TooLargeError
from tggan.model.generation.plan import Plan
from tggan.model.writing import Format
from tggan.model.writing.sizes import Sizes
from tggan.store.backend import documents
from tggan.store.backend.clock import NOW
from tggan.store.backend.database import Database, Store
from tggan.store.errors import ConflictError, NotFoundError
from tggan.store.queue import jobs, workers
from tggan.store.records import models, quotas
from tggan.store.tables import UNFINISHED, GenerationRow, JobRow, ModelRow, new_id

SPARE_CHUNKS = 2
LOST = "Its file is not in the storage, as after a restore. Ask again with the same seed."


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
    db: Database,
    model: ModelRow,
    plan: Plan,
    format: Format,
    sizes: Sizes,
    key_id: str | None = None,
) -> GenerationRow:
    """Queue a job that makes the same bytes as a stream would, and keeps them as one file."""
    db.store.files.require_space(0)
    limit = db.store.settings.max_stored_edges
    field = next(
        (each for each in ("samples", "node_count") if getattr(plan.options, each)), "scale"
    )
    if plan.edges > limit:
        raise TooLargeError(
            f"That is about {plan.edges:,.0f} edges, and a stored result holds at most {limit:,}. "
            "Ask for less, stream it, or have TGGAN_MAX_STORED_EDGES raised.",
            field,
        )
    quotas.admit(db, key_id, sizes, field)
    generation = _new(db, model, plan, format, key_id, stored=True)
    generation.expected_size, generation.expected_chunks_size = sizes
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
    if generation.status in UNFINISHED:
        raise ConflictError("The result is still being made.", generation.job_id)
    raise ConflictError("The result was not finished, or is lost. Ask again.", generation.job_id)


def read(store: Store, generation: GenerationRow, start: int, stop: int) -> Iterator[bytes]:
    """The result's bytes from `start` up to `stop`."""
    try:
        yield from store.files.pieces(result(generation)[0], start, stop)
    except FileNotFoundError:
        raise NotFoundError("stored result", generation.id) from None


def mark_lost(db: Database, generation: GenerationRow) -> None:
    """Fail a result whose files are gone, unless it has been finished since it was read."""
    job = db.locked(select(JobRow).where(JobRow.id == generation.job_id)).first()
    file = generation.file
    now = db.locked(select(GenerationRow).where(GenerationRow.id == generation.id)).first()
    if now is None or now.file != file:
        return
    now.file = now.size = None
    if job and job.status in UNFINISHED:
        jobs.end(db, job, "failed", LOST)
    elif job and file:
        job.status, job.error = "failed", LOST


def delete(db: Database, generation_id: str) -> None:
    """Stop its work and remove its files. It is no error if it is gone already."""
    jobs.cancel_all(db, [generation_id], "The generation was deleted.")
    db.execute(delete_rows(GenerationRow).where(GenerationRow.id == generation_id))
    db.discard(f"generations/{generation_id}")
