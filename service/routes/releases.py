"""Routes that release a model to consumers, and withdraw it."""

from typing import Annotated, Literal

from fastapi import Query, Response

from tggan.model.privacy.release import page
from tggan.model.privacy.release.statement import Statement
from tggan.service.dependencies import Caller, Owner, Storage
from tggan.service.http.idempotency import Create
from tggan.service.http.pages import PAGE_ANSWER, page_response
from tggan.service.http.problems import Problem
from tggan.service.http.routing import make_router
from tggan.service.http.validation import quote, unknown
from tggan.service.lookups import ModelReference, find_model
from tggan.service.schemas.models import ReleaseOut, ReleaseRequest, StatementOut
from tggan.store.backend import documents
from tggan.store.backend.database import Database
from tggan.store.records import keys, models, releases
from tggan.store.records.events import record
from tggan.store.tables import KeyRow, ModelRow, ReleaseRow

router = make_router("/v1/models", "releases")


@router.post("/{id}/release")
def release_model(
    reference: ModelReference, request: ReleaseRequest, owner: Owner, store: Storage, create: Create
) -> ReleaseOut:
    """Let exactly the named keys use this version of a model, and get its statement.

    A private model that protects people needs nothing more. One that protects another unit needs
    public nodes and `unit`. A model of real rows needs `basis`, and must be about no people.
    """
    with store.read() as db:
        found = find_model(db, owner, reference)
    schema = models.schema(store, found)

    def add(db: Database) -> ReleaseOut:
        model = find_model(db, owner, found.id)
        statement = releases.statement(db, model, schema, request.basis, request.unit)
        to = sorted(set(request.to))
        consumers = [_consumer(db, name) for name in to]
        release, before = releases.release(
            db, model, consumers, statement.basis, documents.dump(statement), owner
        )
        _check_unchanged(request.replaces, before)  # under the model's lock, and undoes the release
        record(
            db,
            owner.name,
            "model.released",
            model.id,
            to=to,
            before=before,
            basis=statement.basis,
            unit=request.unit,
        )
        return ReleaseOut.show(model, release, to=to)

    return create.once(ReleaseOut, add)


@router.get("/{id}/release", response_model=ReleaseOut | StatementOut, responses=PAGE_ANSWER)
def get_statement(
    reference: ModelReference,
    caller: Caller,
    store: Storage,
    format: Annotated[
        Literal["json", "html"], Query(description="html is one page for a privacy officer.")
    ] = "json",
) -> ReleaseOut | StatementOut | Response:
    """Get the release statement: what is protected, what is not, and what the data is fit for."""
    with store.read() as db:
        model = find_model(db, caller, reference)
        release = db.get(ReleaseRow, model.id)
        if release is None:
            detail = 'This model is not released. Release it to consumer keys, named in "to".'
            raise Problem(404, detail)
        if format == "html":
            return page_response(_page(db, model, release, caller))
        if caller.role == "owner":
            return ReleaseOut.show(model, release, to=releases.recipients(db, model))
        return StatementOut.show(model, release)


@router.delete("/{id}/release", status_code=204)
def withdraw_model(reference: ModelReference, owner: Owner, store: Storage) -> None:
    """End consumers' use of a model, with their stored results and their open streams."""
    with store.write() as db:
        model = find_model(db, owner, reference)
        if (before := releases.withdraw(db, model)) is not None:
            record(db, owner.name, "model.withdrawn", model.id, before=before)


def _page(db: Database, model: ModelRow, release: ReleaseRow, caller: KeyRow) -> str:
    shown, owner = StatementOut.show(model, release), caller.role == "owner"
    return page.render(
        page.Release(
            shown.model,
            shown.released_at,
            documents.load(Statement, release.statement),
            releases.recipients(db, model) if owner else [caller.name],
            owner,
            releases.population_total(db, model) if owner and model.guarantee else None,
        )
    )


def _check_unchanged(expected: list[str] | None, found: list[str]) -> None:
    if expected is not None and set(expected) != set(found):
        state = f"released to {', '.join(map(quote, found))}" if found else "not released"
        detail = f"The release has changed since you read it: the model is now {state}."
        raise Problem(409, f"{detail} Nothing was done. Check the keys, and try again.", "replaces")


def _consumer(db: Database, name: str) -> KeyRow:
    key = keys.named(db, name)
    if key is None:
        names = keys.consumer_names(db)
        refusal = unknown("consumer key", name, names) if names else "There is no consumer key."
        detail = f"{refusal} Make one first, with POST /v1/keys or `tggan keys create`."
    elif key.role != "consumer":
        detail = f"{quote(name)} is an owner key, which needs no release. Name consumer keys."
    elif not keys.usable(db, key.id):
        detail = f"The key {quote(name)} has expired. Revoke it, and make a new one."
    else:
        return key
    raise Problem(422, detail, "to", links={"keys": "/v1/keys"})
