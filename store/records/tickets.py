"""One-time download tickets, and how their downloads went. Only their digests are stored."""

import secrets

from sqlalchemy import delete, select, update

from tggan.store.backend.clock import NOW
from tggan.store.backend.database import Database
from tggan.store.errors import NotFoundError
from tggan.store.records import keys
from tggan.store.tables import Json, KeyRow, TicketRow

TICKET_SECONDS = 60
KEPT_SECONDS = 86_400  # after it has expired, so that a long download can be followed


def issue(db: Database, key: KeyRow, target: str) -> str:
    db.execute(delete(TicketRow).where(TicketRow.expires_at < NOW - KEPT_SECONDS))
    ticket, expires_at = secrets.token_urlsafe(32), db.now() + TICKET_SECONDS
    db.add(TicketRow(digest=id_of(ticket), key_id=key.id, target=target, expires_at=expires_at))
    return ticket


def id_of(ticket: str) -> str:
    return keys.digest_of(ticket)


def get(db: Database, key: KeyRow, ticket_id: str) -> TicketRow:
    if ticket := db.scalar(select(TicketRow).filter_by(digest=ticket_id, key_id=key.id)):
        return ticket
    raise NotFoundError("ticket", ticket_id)


def redeem(db: Database, ticket: str, target: str) -> KeyRow | None:
    """The key that the ticket stands for. It works once."""
    fits = update(TicketRow).filter_by(digest=id_of(ticket), target=target, state="unused")
    used = fits.where(TicketRow.expires_at >= NOW).values(state="sending")
    if not db.changes(used):
        return None
    owner = select(TicketRow.key_id).filter_by(digest=id_of(ticket))
    return keys.usable(db, db.scalars(owner).one())


def close(db: Database, ticket_id: str, problem: Json | None) -> None:
    """Its answer was sent whole, unless there is a problem."""
    ticket = update(TicketRow).filter_by(digest=ticket_id)
    db.execute(ticket.values(state="broken" if problem else "sent", problem=problem))
