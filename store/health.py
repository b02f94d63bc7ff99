"""Health checks and queue depths."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import get_args

from sqlalchemy import func, select

from tggan.store.backend.database import Database, Store
from tggan.store.backend.files import MARKERS, free_bytes
from tggan.store.errors import DiskFullError, UnavailableError
from tggan.store.queue import workers
from tggan.store.tables import UNFINISHED, JobRow, Queue


def problems(store: Store) -> dict[str, str | None]:
    """For each part of the installation, what is wrong with it, or None."""
    found = {
        "database": problem(lambda: ping_database(store)),
        "storage": problem(lambda: ping_storage(store)),
        "disk": problem(lambda: ping_disks(store)),
    }
    if store.broker.url:
        found["broker"] = problem(store.broker.ping)
    for queue in () if found["database"] else get_args(Queue):
        found[f"{queue}_workers"] = problem(partial(_ping_workers, store, queue))
    return found


def ping_database(store: Store) -> None:
    with store.read() as db:
        db.require_writable()


def ping_storage(store: Store) -> None:
    if not store.files.names(MARKERS):
        raise UnavailableError("The storage has lost its files. Check that its disk is mounted.")


def ping_disks(store: Store) -> None:
    """Writes stop short of the reserve, so a disk is full before that is reached."""
    with suppress(FileNotFoundError):  # which is the storage's problem
        for name, free in (
            ("TGGAN_HOME", free_bytes(store.settings.home, reserves=2)),
            ("the storage", store.files.free_bytes(reserves=2)),
        ):
            if free is not None and free < 0:
                raise DiskFullError(f"The disk of {name} is full. Free some space.")


def ping_store(store: Store) -> None:
    """Check what a job needs. A full disk is no outage: it fails the job that meets it."""
    ping_database(store)
    ping_storage(store)


def queue_depths(db: Database) -> dict[tuple[str, str], int]:
    """How many jobs are queued and running, for each queue and status."""
    counts = db.execute(
        select(JobRow.queue, JobRow.status, func.count())
        .where(JobRow.status.in_(UNFINISHED))
        .group_by(JobRow.queue, JobRow.status)
    )
    depths: dict[tuple[str, str], int] = {
        (queue, status): 0 for queue in get_args(Queue) for status in UNFINISHED
    }
    return depths | {(queue, status): count for queue, status, count in counts}


def _ping_workers(store: Store, queue: Queue) -> None:
    with store.read() as db:
        workers.require(db, queue)


def problem(ping: Callable[[], None]) -> str | None:
    try:
        ping()
    except UnavailableError as error:
        return str(error)
    return None
