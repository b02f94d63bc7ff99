"""The queue of chunks, through which all workers share all generations."""

from dataclasses import asdict, dataclass
from typing import Literal

from sqlalchemy import Select, select, update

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

# A new stream's first rows come before anything else. After that, streams and stored results take
# turns, and within each kind the one that was served longest ago goes first.
Turn = Literal["streams", "stored", "streams only"]
_NOT_NEW = GenerationRow.stored | (GenerationRow.issued > 0)
_DUE: dict[Turn, Select[GenerationRow]] = {
    "streams": OPEN.order_by(GenerationRow.stored, GenerationRow.served_at),
    "stored": OPEN.order_by(_NOT_NEW, ~GenerationRow.stored, GenerationRow.served_at),
    "streams only": OPEN.where(~GenerationRow.stored).order_by(GenerationRow.served_at),
}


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
    db: Database, worker_id: str, turn: Turn = "streams", generation_id: str | None = None
) -> Claim | None:
    """A chunk that a worker left, or else the next one that is due."""
    abandoned, due = ABANDONED.order_by(ChunkRow.number), _DUE[turn]
    if generation_id:
        abandoned = abandoned.where(ChunkRow.generation_id == generation_id)
        due = due.where(GenerationRow.id == generation_id)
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
    made = db.scalar(
        update(GenerationRow)
        .where(GenerationRow.id == claim.generation.id)
        .values(made=GenerationRow.made + 1, edges=GenerationRow.edges + edges)
        .returning(GenerationRow.made)
    )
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
