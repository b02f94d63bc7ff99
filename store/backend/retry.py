"""Wait out an outage of the database or the storage."""

import time
from collections.abc import Callable
from typing import TypeVar

from tggan.store.backend.database import Store
from tggan.store.errors import DatabaseDownError, UnavailableError
from tggan.store.logs import get_logger

Result = TypeVar("Result")

RETRY_SECONDS = 0.25
STARTUP_SECONDS = 30

log = get_logger(__name__)


def retry(
    step: Callable[[], Result],
    on_outage: Callable[[UnavailableError], object],
    pause: float = RETRY_SECONDS,
) -> Result:
    """Repeat `step` while the store is unavailable. `on_outage` raises to give up."""
    while True:
        try:
            return step()
        except UnavailableError as error:
            on_outage(error)
        time.sleep(pause)


def retry_at_startup(step: Callable[[Store], object], store: Store) -> None:
    """Give Postgres some time to come up, as after a power cut."""
    deadline = time.monotonic() + STARTUP_SECONDS

    def on_outage(error: UnavailableError) -> None:
        may_come_up = isinstance(error, DatabaseDownError) and store.engine.name != "sqlite"
        if not may_come_up or time.monotonic() > deadline:
            raise error
        log.warning("waiting for the database at TGGAN_DATABASE_URL")

    retry(lambda: step(store), on_outage, pause=1)
