"""Routes for API keys, and for the one-time tickets with which a browser downloads a file."""

from typing import Annotated

from fastapi import Path
from sqlalchemy import select

from tggan.service.dependencies import Caller, Owner, Storage
from tggan.service.http.authentication import TICKET, ticket_target
from tggan.service.http.idempotency import Create
from tggan.service.http.paging import Page, Paging
from tggan.service.http.routing import make_router
from tggan.service.lookups import Id
from tggan.service.schemas.keys import (
    KeyOut,
    KeyRequest,
    NewKeyOut,
    TicketOut,
    TicketRequest,
    TicketUseOut,
)
from tggan.store.backend.database import Database
from tggan.store.records import keys, releases, tickets
from tggan.store.records.events import record
from tggan.store.tables import KeyRow

router = make_router("/v1/keys", "keys")
ticket_router = make_router("/v1/tickets", "keys")

KeyReference = Annotated[
    str, Path(alias="id", description="Its id or name.", examples=["planning"])
]


@router.post("", status_code=201)
def create_key(request: KeyRequest, owner: Owner, create: Create) -> NewKeyOut:
    """Make a key. Its secret is shown once."""

    def add(db: Database) -> NewKeyOut:
        secret, expires_at = (
            keys.new_secret(),
            request.expires.timestamp() if request.expires else None,
        )
        key = keys.add(db, secret, request.name, request.role, expires_at)
        record(db, owner.name, "key.created", key.id, **request.model_dump(mode="json"))
        return NewKeyOut.show(key, key=secret)

    return create.once(NewKeyOut, add)


@router.get("")
def list_keys(paging: Paging, store: Storage) -> Page[KeyOut]:
    """List the keys that are not revoked, newest first."""
    with store.read() as db:
        return paging.page(db, select(KeyRow).where(KeyRow.revoked_at.is_(None)), KeyOut.show)


@router.get("/me")
async def get_own_key(caller: Caller) -> KeyOut:
    """Say whose key this is."""
    return KeyOut.show(caller, "/v1/keys/me")


@router.get("/{id}")
def get_key(reference: KeyReference, store: Storage) -> KeyOut:
    """Get a key's name, role and expiry."""
    with store.read() as db:
        return KeyOut.show(keys.get(db, reference))


@router.delete("/{id}", status_code=204)
def revoke_key(reference: KeyReference, owner: Owner, store: Storage) -> None:
    """Revoke a key at once. A new key may take its name, but inherits no release."""
    with store.write() as db:
        key = keys.get(db, reference)
        keys.revoke(db, key)
        releases.delete_results(db, KeyRow.id == key.id)
        record(db, owner.name, "key.revoked", key.id, name=key.name)


@ticket_router.post("", status_code=201)
def create_ticket(request: TicketRequest, caller: Caller, store: Storage) -> TicketOut:
    """Get a link that makes one GET call as this key, for a browser that cannot send a header."""
    with store.write() as db:
        ticket = tickets.issue(db, caller, ticket_target(request.url))
    url = f"{request.url}{'&' if '?' in request.url else '?'}{TICKET}={ticket}"
    return TicketOut(url=url, links={"self": f"/v1/tickets/{tickets.id_of(ticket)}"})


@ticket_router.get("/{id}")
def get_ticket(ticket_id: Id, caller: Caller, store: Storage) -> TicketUseOut:
    """Say how the download of one of this key's tickets went, which a browser hides from a page."""
    with store.read() as db:
        return TicketUseOut.model_validate(tickets.get(db, caller, ticket_id))
