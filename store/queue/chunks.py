"""The queue of chunks, through which all workers share all generations."""

from dataclasses import asdict, dataclass

from sqlalchemy import ColumnElement, Select, select, update

from tggan.store.backend.database import Database
from tggan.store.errors import LeaseLostError
from tggan.store.queue import jobs, leases, totals, workers
from tggan.store.queue.failures import Failure
from tggan.store.queue.leases import Lease
from tggan.store.tables import UNFINISHED, ChunkRow, GenerationRow, JobRow

MAKING_SHARE = 0.9  # of a stored generation's work; joining the chunks is the rest
JOIN_FROM_SHARE = 0.75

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


def claim(db: Database, worker_id: str, among: ColumnElement[bool]) -> Claim | None:
    """Of these generations: a chunk that a worker left, or the next of the longest unserved."""
    chosen = select(GenerationRow).where(GenerationRow.id == ChunkRow.generation_id, among)
    abandoned = ABANDONED.where(chosen.exists()).order_by(ChunkRow.number)
    due = OPEN.where(among).order_by(GenerationRow.served_at, GenerationRow.created_at)
    if chunk := db.locked(abandoned.limit(1), skip_locked=True).first():
        leases.take(db, chunk, worker_id)
        return Claim(db.find(GenerationRow, chunk.generation_id), chunk)
    # This waits for a locked row: skipping it would idle a worker while chunks are wanted.
    generation = db.locked(due.limit(1)).first()
    if generation is None:
        return None
    chunk = ChunkRow(generation_id=generation.id, number=generation.issued, attempt=0)
    leases.take(db, chunk, worker_id)
    generation.issued, generation.served_at = chunk.number + 1, db.now()
    db.add(chunk)
    return Claim(generation, chunk)


def finish(db: Database, claim: Claim, edges: int) -> None:
    """Publish a chunk whose file is written."""
    job = _lock_job(db, claim)
    this = GenerationRow.id == claim.generation.id
    db.execute(
        update(GenerationRow)
        .where(this)
        .values(made=GenerationRow.made + 1, edges=GenerationRow.edges + edges)
    )
    made = db.scalar(select(GenerationRow.made).where(this))
    claim.lease.fence(db, file=claim.file, lease_until=None)
    if job and made and job.lease_until is None:  # a worker that holds the job reports for itself
        _advance(db, job, claim.generation, made)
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
    job = db.locked(mine).first()
    if job is None:
        raise LeaseLostError
    return job


def _advance(db: Database, job: JobRow, generation: GenerationRow, made: int) -> None:
    now = db.now()
    job.status, job.stage, job.started_at = "running", "generating", job.started_at or now
    job.progress = max(job.progress, share(generation, made, joined=0))
    if made > 1:
        job.seconds_left = (now - job.started_at) * (1 - job.progress) / job.progress
    # Only one worker can join. Where there are others, it starts while they still have chunks.
    nearly = made >= JOIN_FROM_SHARE * generation.chunks
    if made == generation.chunks or (nearly and workers.alive(db, "generate") > 1):
        job.blocked = False


def share(generation: GenerationRow, made: int, joined: int) -> float:
    """How much of a stored generation's work is done."""
    return (MAKING_SHARE * made + (1 - MAKING_SHARE) * joined) / generation.chunks


def file(db: Database, generation_id: str, number: int) -> str | None:
    """None until that chunk is made."""
    return db.scalar(select(ChunkRow.file).filter_by(generation_id=generation_id, number=number))
