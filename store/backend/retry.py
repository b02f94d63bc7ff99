"""Starting before the database does, as after a power cut."""

import time
from collections.abc import Callable

from tggan.store.backend.database import Store
from tggan.store.errors import DatabaseDownError
from tggan.store.logs import get_logger

PATIENCE_SECONDS = 30

log = get_logger(__name__)


def patiently(step: Callable[[Store], object], store: Store) -> None:
    """Take a step of a program's start, and try again for a while if Postgres is down."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            step(store)
            return
        except DatabaseDownError:
            if store.engine.name == "sqlite" or time.monotonic() > deadline:
                raise
            log.warning("waiting for the database at TGGAN_DATABASE_URL")
            time.sleep(1)
