"""The route that lists the audit log."""

from typing import Annotated, Any

from fastapi import Query
from sqlalchemy import select

from tggan.service.dependencies import Storage
from tggan.service.http.paging import Page, Paging, given
from tggan.service.http.routing import make_router
from tggan.service.schemas.jobs import EventOut
from tggan.store.records import events
from tggan.store.records.events import Action
from tggan.store.tables import EventRow

router = make_router("/v1/events", "privacy")


@router.get("")
def list_events(
    paging: Paging,
    store: Storage,
    action: Annotated[Action | None, Query(description="Only acts of this kind.")] = None,
    actor: Annotated[str | None, Query(description="Only acts of the key of this name.")] = None,
    subject: Annotated[str | None, Query(description="Only acts on this id.")] = None,
    name: Annotated[
        str | None,
        Query(description="Only acts on things whose name has this text.", max_length=200),
    ] = None,
) -> Page[EventOut]:
    """List uploads, trainings, releases, downloads, deletions, and changes of keys and budgets."""
    rows = select(EventRow).filter_by(**given(action=action, actor=actor, subject=subject))
    if name:
        rows = rows.where(events.about(name))
    with store.read() as db:
        page: Page[Any] = paging.page(db, rows, lambda row: row)
        names = events.names(db, [each for row in page.items for each in events.ids_in(row)])
    return Page(items=[EventOut.show(row, names) for row in page.items], next=page.next)
