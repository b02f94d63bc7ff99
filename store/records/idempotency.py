"""Stored responses to idempotent calls, written in the call's own transaction."""

from sqlalchemy import Text, cast, delete, select

from tggan.store.backend.clock import NOW
from tggan.store.backend.database import Database
from tggan.store.tables import IdempotentCallRow

KEPT_SECONDS = 86_400

_EXPIRED = IdempotentCallRow.created_at < NOW - KEPT_SECONDS


def recall(db: Database, key_id: str, token: str) -> IdempotentCallRow | None:
    same = IdempotentCallRow.key_id == key_id, IdempotentCallRow.token == token
    return db.scalar(select(IdempotentCallRow).where(*same, ~_EXPIRED))


def remember(db: Database, call: IdempotentCallRow) -> None:
    db.execute(delete(IdempotentCallRow).where(_EXPIRED))
    db.add(call)


def forget(db: Database, dataset_id: str) -> None:
    """The answer to an upload shows real rows, which must not outlast their dataset."""
    mentions = cast(IdempotentCallRow.answer, Text).contains(dataset_id, autoescape=True)
    db.execute(delete(IdempotentCallRow).where(mentions))
