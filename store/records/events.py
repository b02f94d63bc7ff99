"""The append-only audit log."""

import getpass
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

from sqlalchemy import ColumnElement, select

from tggan.store.backend.database import Database
from tggan.store.tables import EventRow

Action = Literal[
    "dataset.uploaded",
    "dataset.file_added",
    "dataset.file_removed",
    "dataset.person_removed",
    "dataset.nodes_uploaded",
    "dataset.nodes_removed",
    "dataset.deleted",
    "model.training_requested",
    "model.report_requested",
    "model.released",
    "model.withdrawn",
    "model.previewed",
    "model.downloaded",
    "model.deleted",
    "generation.requested",
    "generation.downloaded",
    "generation.deleted",
    "forecaster.training_requested",
    "forecaster.previewed",
    "forecaster.downloaded",
    "forecaster.scored",
    "forecaster.edges_added",
    "forecaster.deleted",
    "job.cancelled",
    "job.deleted",
    "key.created",
    "key.revoked",
    "population.created",
    "population.budget_changed",
]

REFERENCES = ("dataset_id", "model_id", "source", "subject_id")  # the details that hold an id
_NAME = EventRow.details["name"].as_string()


def record(db: Database, actor: str, action: Action, subject: str, **details: Any) -> None:
    """Commits with the act itself. `actor` is a key's name; `details` never hold a row's value."""
    db.add(EventRow(actor=actor, action=action, subject=subject, details=details))


def ids_in(event: EventRow) -> list[str]:
    return [event.subject, *filter(None, map(event.details.get, REFERENCES))]


def names(db: Database, ids: Sequence[str]) -> dict[str, str]:
    """The name of each id. They come from the log itself, so deleted things keep theirs."""
    version = EventRow.details["version"].as_integer()
    named = select(EventRow.subject, _NAME, version).where(
        EventRow.subject.in_(set(ids)), _NAME.is_not(None)
    )
    return {
        subject: name if number is None else f"{name}@{number}"
        for subject, name, number in db.execute(named)
    }


def about(text: str) -> ColumnElement[bool]:
    """Events that refer to something whose name has this text, such as city or city@2."""
    name, _, version = text.partition("@")
    ids = select(EventRow.subject).where(_NAME.icontains(name, autoescape=True)).correlate(None)
    if version.isascii() and version.isdecimal() and len(version) < 10:
        ids = ids.where(EventRow.details["version"].as_integer() == int(version))
    found = EventRow.subject.in_(ids) | (EventRow.subject == text)
    for detail in REFERENCES:
        found |= EventRow.details[detail].as_string().in_(ids)
    return found


def local_actor() -> str:
    """The actor that events name when the store is used without a key."""
    with suppress(ImportError, KeyError, OSError):  # a container's user may have no name
        return f"local user {getpass.getuser()}"
    return "local user"
