"""Authenticate a request by its bearer key or by a one-time ticket."""

import json
from urllib.parse import unquote, urlencode

from fastapi import Request
from starlette.datastructures import QueryParams

from tggan.service.http.problems import Problem
from tggan.store.backend.database import Store
from tggan.store.records import keys, tickets
from tggan.store.tables import KeyRow

TICKET = "ticket"


def unauthorized(detail: str) -> Problem:
    return Problem(401, detail, headers={"WWW-Authenticate": "Bearer"})


def ticket_target(url: str) -> str:
    """An address in the one spelling that does not depend on how a browser escapes it."""
    path, _, query = url.partition("?")
    return json.dumps([unquote(path), QueryParams(query).multi_items()])


def authenticate(request: Request, store: Store) -> KeyRow:
    """Takes the ticket, if any, out of the request's query."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and secret.strip():
        with store.read() as db:
            if key := keys.authenticate(db, secret.strip()):
                return key
        raise unauthorized("This key is unknown, expired or revoked. Ask an owner for a new one.")
    query = QueryParams(request.scope["query_string"])
    if request.method == "GET" and TICKET in query:
        rest = urlencode([pair for pair in query.multi_items() if pair[0] != TICKET])
        request.scope["query_string"] = rest.encode()
        target = ticket_target(f"{request.scope['raw_path'].decode('latin-1')}?{rest}")
        with store.write() as db:
            if key := tickets.redeem(db, query[TICKET], target):
                request.state.ticket_id = tickets.id_of(query[TICKET])
                return key
        raise unauthorized("This link has expired or has been used. Start the download again.")
    raise unauthorized(
        "Send a key in the header Authorization: Bearer KEY. The first owner key is in the file "
        "owner.key in TGGAN_HOME."
    )
