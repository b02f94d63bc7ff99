"""The registry of live workers."""

from sqlalchemy import delete, func, select

from tggan.store.backend.clock import NOW
from tggan.store.backend.database import Database
from tggan.store.errors import UnavailableError
from tggan.store.tables import Queue, WorkerRow

PRESENCE_SECONDS = 8.0


def register(db: Database, worker_id: str, queue: Queue, seconds: float = PRESENCE_SECONDS) -> None:
    db.merge(WorkerRow(id=worker_id, queue=queue, alive_until=db.now() + seconds))


def unregister(db: Database, worker_id: str) -> None:
    db.execute(delete(WorkerRow).where(WorkerRow.id == worker_id))


def alive(db: Database, queue: Queue) -> int:
    present = select(func.count()).where(WorkerRow.queue == queue, WorkerRow.alive_until > NOW)
    return db.execute(present).scalar_one()


def require(db: Database, queue: Queue) -> int:
    """How many are alive, which is at least one."""
    if count := alive(db, queue):
        return count
    raise UnavailableError(
        f"No worker of the {queue} queue is alive. Start one with `tggan worker --queue {queue}`."
    )
