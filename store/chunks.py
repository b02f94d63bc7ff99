"""The queue of chunks, through which all workers share all generations."""

from dataclasses import asdict, dataclass

from sqlalchemy import Select, select, update

from tggan.store import jobs, leases, totals
from tggan.store.database import Database
from tggan.store.errors import LeaseLostError
from tggan.store.failures import Failure
from tggan.store.leases import Lease
from tggan.store.tables import UNFINISHED, ChunkRow, GenerationRow, JobRow

MAKING_SHARE = 0.95  # of a stored generation's job; joining the chunks is the rest

ABANDONED: Select[ChunkRow] = select(ChunkRow).where(
    ChunkRow.file.is_(None), ChunkRow.lease_until.is_(None)
)
OPEN: Select[GenerationRow] = select(GenerationRow).where(
    GenerationRow.issued < GenerationRow.wanted
)


@dataclass(frozen=True)
class Claim:
    generation: GenerationRow
    chunk: ChunkRow

    @property
    def lease(self) -> Lease:
        return Lease.of(self.chunk)

    @property
    def file(self) -> str:
        return f"generations/{self.generation.id}/chunks/{self.chunk.number}-{self.chunk.attempt}"


def claim(
    db: Database, worker_id: str, generation_id: str | None = None, streams_only: bool = False
) -> Claim | None:
    """A chunk that a worker left, or else the next of the generation served longest ago.

    A new generation has never been served, so its first rows come before anything else.
    """
    abandoned, due = ABANDONED.order_by(ChunkRow.number), OPEN.order_by(GenerationRow.served_at)
    if generation_id:
        abandoned = abandoned.where(ChunkRow.generation_id == generation_id)
        due = due.where(GenerationRow.id == generation_id)
    if streams_only:
        due = due.where(~GenerationRow.stored)
    if chunk := db.scalar(abandoned.limit(1).with_for_update(skip_locked=True)):
        generation = db.find(GenerationRow, chunk.generation_id)
    # This waits for a locked row: skipping it would idle a worker while chunks are wanted.
    elif next_due := db.scalar(due.limit(1).with_for_update()):
        generation = next_due
        chunk = ChunkRow(generation_id=generation.id, number=generation.issued, attempt=0)
    else:
        return None
    leases.take(db, chunk, worker_id)
    if chunk not in db:
        generation.issued, generation.served_at = chunk.number + 1, db.now()
        db.add(chunk)
    return Claim(generation, chunk)


def finish(db: Database, claim: Claim, edges: int) -> None:
    """Publish a chunk whose file is written."""
    job = _lock_job(db, claim)
    made = db.scalar(
        update(GenerationRow)
        .where(GenerationRow.id == claim.generation.id)
        .values(made=GenerationRow.made + 1, edges=GenerationRow.edges + edges)
        .returning(GenerationRow.made)
    )
    claim.lease.fence(db, file=claim.file, lease_until=None)
    if job and made:
        _advance(db, job, made, claim.generation.chunks)
    totals.add(db, totals.EDGES, edges)


def fail(db: Database, claim: Claim, failure: Failure) -> None:
    """End the whole generation."""
    job = _lock_job(db, claim)
    db.execute(
        update(GenerationRow)
        .where(GenerationRow.id == claim.generation.id)
        .values(wanted=0, failure=asdict(failure))
    )
    claim.lease.fence(db, file="", lease_until=None)
    if job:
        jobs.end(db, job, "failed", failure.message)


def _lock_job(db: Database, claim: Claim) -> JobRow | None:
    if not claim.generation.stored:
        return None
    mine = select(JobRow).where(JobRow.id == claim.generation.job_id, JobRow.status.in_(UNFINISHED))
    job = db.scalar(mine.with_for_update())
    if job is None:
        raise LeaseLostError
    return job


def _advance(db: Database, job: JobRow, made: int, chunks: int) -> None:
    now = db.now()
    job.status, job.stage, job.started_at = "running", "generating", job.started_at or now
    job.progress = MAKING_SHARE * made / chunks
    if made > 1:
        job.seconds_left = (now - job.started_at) * (chunks / MAKING_SHARE - made) / (made - 1)
    if made == chunks:
        job.blocked = False


def files(db: Database, generation_id: str) -> list[str]:
    """The files of the chunks that are made, in order."""
    mine = select(ChunkRow.file).where(ChunkRow.generation_id == generation_id)
    return [file for file in db.scalars(mine.order_by(ChunkRow.number)) if file]
