"""The append-only audit log."""

import getpass
from contextlib import suppress
from typing import Any, Literal

from tggan.store.backend.database import Database
from tggan.store.tables import EventRow

Action = Literal[
    "dataset.uploaded",
    "dataset.nodes_uploaded",
    "dataset.nodes_removed",
    "dataset.deleted",
    "model.training_requested",
    "model.report_requested",
    "model.released",
    "model.withdrawn",
    "model.downloaded",
    "model.deleted",
    "generation.requested",
    "generation.downloaded",
    "generation.deleted",
    "forecaster.training_requested",
    "forecaster.downloaded",
    "forecaster.deleted",
    "job.cancelled",
    "job.deleted",
    "key.created",
    "key.revoked",
    "population.created",
    "population.budget_changed",
]


def record(db: Database, actor: str, action: Action, subject: str, **details: Any) -> None:
    """Commits with the act itself. `actor` is a key's name; `details` never hold a row's value."""
    db.add(EventRow(actor=actor, action=action, subject=subject, details=details))


def local_actor() -> str:
    """The actor that events name when the store is used without a key."""
    with suppress(KeyError, OSError):  # a container's user may have no name
        return f"local user {getpass.getuser()}"
    return "local user"
