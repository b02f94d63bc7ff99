"""The route for one-time tickets, with which a browser downloads straight to disk."""

from tggan.service.dependencies import Caller, Storage
from tggan.service.http.authentication import TICKET, ticket_target
from tggan.service.http.routing import make_router
from tggan.service.schemas.keys import TicketOut, TicketRequest
from tggan.store.records import keys

router = make_router("/v1/tickets", "keys")


@router.post("", status_code=201)
def create_ticket(request: TicketRequest, caller: Caller, store: Storage) -> TicketOut:
    """Get a link that makes one GET call as this key, for a browser that cannot send a header."""
    with store.write() as db:
        ticket = keys.issue_ticket(db, caller, ticket_target(request.url))
    return TicketOut(url=f"{request.url}{'&' if '?' in request.url else '?'}{TICKET}={ticket}")
