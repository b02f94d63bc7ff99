"""Tables of keys, releases, tickets and the audit log."""

from typing import Literal

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from tggan.store.tables.base import Dated, Id, Json, Row


class KeyRow(Dated, Row):
    """A revoked key keeps its row. Its name can pass to the key that replaces it."""

    __tablename__ = "keys"

    id: Mapped[Id]
    name: Mapped[str]
    role: Mapped[Literal["owner", "consumer"]]
    digest: Mapped[str] = mapped_column(unique=True)
    expires_at: Mapped[float | None]
    revoked_at: Mapped[float | None]


_VALID = KeyRow.revoked_at.is_(None)
Index("ix_keys_name", KeyRow.name, unique=True, sqlite_where=_VALID, postgresql_where=_VALID)


class ReleaseRow(Dated, Row):
    __tablename__ = "releases"

    model_id: Mapped[Id] = mapped_column(ForeignKey("models.id", ondelete="CASCADE"))
    basis: Mapped[str]
    statement: Mapped[Json]
    released_by: Mapped[str]


class GrantRow(Row):
    __tablename__ = "grants"

    model_id: Mapped[Id] = mapped_column(ForeignKey("releases.model_id", ondelete="CASCADE"))
    key_id: Mapped[Id] = mapped_column(ForeignKey("keys.id"))


class EventRow(Dated, Row):
    """Triggers refuse any change to these rows."""

    __tablename__ = "events"

    id: Mapped[int] = mapped_column(primary_key=True)
    actor: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str]
    details: Mapped[Json]


class IdempotentCallRow(Dated, Row):
    __tablename__ = "idempotent_calls"

    key_id: Mapped[Id] = mapped_column(ForeignKey("keys.id"))
    token: Mapped[Id]
    fingerprint: Mapped[str]
    answer: Mapped[Json]


class TicketRow(Row):
    """Lets a browser fetch one address without sending a key, and says how that went."""

    __tablename__ = "tickets"

    digest: Mapped[Id]
    key_id: Mapped[str] = mapped_column(ForeignKey("keys.id"))
    target: Mapped[str]
    state: Mapped[Literal["unused", "sending", "sent", "broken"]] = mapped_column(
        server_default="unused"
    )
    problem: Mapped[Json | None]  # why it was broken off
    expires_at: Mapped[float]
