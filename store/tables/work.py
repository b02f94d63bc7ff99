"""Tables of jobs, generations, chunks and workers."""

from typing import Any, Literal

from sqlalchemy import JSON, BigInteger, ForeignKey, Index, String, select
from sqlalchemy.orm import Mapped, column_property, mapped_column, relationship

from tggan.store.tables.access import KeyRow
from tggan.store.tables.base import Count, Dated, Id, Json, Row

Queue = Literal["train", "generate"]
Kind = Literal["train", "measure", "report", "count", "forecast", "generate"]
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED: tuple[Status, ...] = ("queued", "running")


def _name_of(key_id: Mapped[str | None]) -> Mapped[str | None]:
    """Read on first use, or with `undefer`."""
    name = select(KeyRow.name).where(KeyRow.id == key_id).correlate_except(KeyRow)
    return column_property(name.scalar_subquery(), deferred=True)


class Leased:
    """Work that one worker holds at a time. Every write is fenced by `attempt`."""

    attempt: Mapped[int] = mapped_column(default=0)
    deaths: Mapped[int] = mapped_column(default=0)  # attempts during which the worker died
    worker_id: Mapped[str | None]
    lease_until: Mapped[float | None] = mapped_column(index=True)  # None unless it is held


class JobRow(Leased, Dated, Row):
    __tablename__ = "jobs"
    __table_args__ = (Index(None, "status", "queue"),)

    id: Mapped[Id]
    kind: Mapped[Kind]
    queue: Mapped[Queue]
    subject_id: Mapped[str] = mapped_column(index=True)  # a model, forecaster or generation
    key_id: Mapped[str | None] = mapped_column()  # who asked; None if the service did
    blocked: Mapped[bool] = mapped_column(default=False)  # while a generation lacks chunks
    status: Mapped[Status] = mapped_column(default="queued")
    progress: Mapped[float] = mapped_column(default=0.0)
    stage: Mapped[str | None]
    seconds_left: Mapped[float | None]
    losses: Mapped[Json] = mapped_column(default=dict)
    error: Mapped[str | None]
    checkpoint: Mapped[str | None]  # a file
    started_at: Mapped[float | None]
    finished_at: Mapped[float | None]

    key_name: Mapped[str | None] = _name_of(key_id)


class GenerationRow(Dated, Row):
    """A request for synthetic edges: a stream while it is read, or else a stored result."""

    __tablename__ = "generations"

    id: Mapped[Id]
    model_id: Mapped[str] = mapped_column(ForeignKey("models.id", ondelete="CASCADE"), index=True)
    key_id: Mapped[str | None] = mapped_column()
    stored: Mapped[bool]
    job_id: Mapped[str | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"))
    options: Mapped[Json]  # GenerationOptions, with the seed filled in
    format: Mapped[Any] = mapped_column(String)  # a writing.Format
    chunks: Mapped[Count]
    wanted: Mapped[Count]  # workers may make the chunks below this number
    issued: Mapped[Count]  # they have started those below this one
    made: Mapped[Count]
    edges: Mapped[Count]  # made so far
    served_at: Mapped[float] = mapped_column(default=0.0)  # when a chunk was last claimed
    failure: Mapped[Json | None]  # a `Failure`
    file: Mapped[str | None]  # the stored result, once it is whole
    size: Mapped[int | None] = mapped_column(BigInteger)  # its bytes
    expected_size: Mapped[int] = mapped_column(BigInteger, server_default="0")
    expected_chunks_size: Mapped[int] = mapped_column(BigInteger, server_default="0")
    expires_at: Mapped[float | None]

    key_name: Mapped[str | None] = _name_of(key_id)
    job: Mapped[JobRow | None] = relationship(lazy="selectin")

    @property
    def status(self) -> Status:
        return "succeeded" if self.file else self.job.status if self.job else "failed"


# Idle workers keep asking for these, however many results are stored.
_OPEN = GenerationRow.issued < GenerationRow.wanted
Index("ix_generations_open", GenerationRow.served_at, sqlite_where=_OPEN, postgresql_where=_OPEN)


class ChunkRow(Leased, Row):
    """Exists from its first claim until it has been read, or joined into a stored result."""

    __tablename__ = "chunks"

    generation_id: Mapped[Id] = mapped_column(ForeignKey("generations.id", ondelete="CASCADE"))
    number: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    file: Mapped[str | None] = mapped_column(index=True)  # None until it is made


class AnswerRow(Row):
    """Of one round of a measurement, until that ends. The row numbered 0 opens a series."""

    __tablename__ = "answers"

    series: Mapped[Id]
    number: Mapped[int] = mapped_column(primary_key=True)
    dataset_id: Mapped[str] = mapped_column(ForeignKey("datasets.id", ondelete="CASCADE"))
    step: Mapped[str]  # what was asked
    content: Mapped[bytes]


class HelperRow(Row):
    """Of a `measure` job, while the training that it helps needs it."""

    __tablename__ = "helpers"

    job_id: Mapped[Id] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))
    leader_id: Mapped[str]  # the training's job
    leader_attempt: Mapped[int]
    series: Mapped[str]
    shard_rows: Mapped[int]
    ready_attempt: Mapped[int | None]  # its own attempt that has caught up with the rounds
    shards: Mapped[list[int]] = mapped_column(JSON, default=list)
    summed: Mapped[str | None]  # the round and the shards of `sums`
    step: Mapped[str | None]
    sums: Mapped[bytes | None] = mapped_column(deferred=True)


class WorkerRow(Dated, Row):
    __tablename__ = "workers"

    id: Mapped[Id]
    queue: Mapped[Queue]
    alive_until: Mapped[float]


class ShareRow(Row):
    """The workers' time that a key has had, by which `turns` chooses the next."""

    __tablename__ = "shares"

    name: Mapped[Id]
    seconds: Mapped[float]


class TotalRow(Row):
    """A running sum for the metrics, which outlives what it counts."""

    __tablename__ = "totals"

    name: Mapped[Id]
    value: Mapped[float]
