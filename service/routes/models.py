"""Routes that train, list and delete models."""

from typing import Annotated

from fastapi import Query, Response
from sqlalchemy import select

from tggan.service import training
from tggan.service.dependencies import Caller, Owner, Storage
from tggan.service.http.idempotency import Create
from tggan.service.http.paging import Page, Paging, given
from tggan.service.http.problems import Problem
from tggan.service.http.routing import make_router
from tggan.service.lookups import ModelReference, find_dataset, find_model
from tggan.service.schemas.description import Description
from tggan.service.schemas.models import (
    CostOut,
    ModelOut,
    NewModelOut,
    OwnModelOut,
    learns_from,
    show_model,
)
from tggan.service.schemas.training import TrainingRequest
from tggan.store.records import models, releases
from tggan.store.tables import ModelRow

router = make_router("/v1/models", "models")


@router.post("", status_code=202, responses={200: {"model": CostOut, "description": "A dry run."}})
def train_model(
    request: TrainingRequest, response: Response, owner: Owner, store: Storage, create: Create
) -> NewModelOut | CostOut:
    """Start training the next version of a model.

    A dataset with a person column trains privately, unless `epsilon` is null.
    """
    spec = request.spec()
    if not request.dry_run:
        return create.once(
            NewModelOut, lambda db: training.start(db, owner, create, request.dataset_id, spec)
        )
    with store.read() as db:
        quote = models.quote_training(db, find_dataset(db, request.dataset_id), spec)
    response.status_code = 200
    links = {"train": "/v1/models"}
    return CostOut.of(request, learns_from=learns_from(quote), privacy=quote, links=links)


@router.get("")
def list_models(
    paging: Paging,
    caller: Caller,
    store: Storage,
    name: Annotated[str | None, Query(description="Only the versions of this name.")] = None,
    dataset_id: Annotated[
        str | None, Query(description="For owners: only the models of this dataset.")
    ] = None,
) -> Page[OwnModelOut | ModelOut]:
    """List the models that this key may use, newest first."""
    if dataset_id is not None and caller.role != "owner":
        raise Problem(403, "Only an owner key can list models by dataset.", "dataset_id")
    rows = select(ModelRow).where(releases.models_of(caller))
    rows = rows.filter_by(**given(name=name, dataset_id=dataset_id))
    with store.read() as db:
        return paging.page(db, rows, lambda model: show_model(db, model, caller))


@router.get("/{id}")
def get_model(reference: ModelReference, caller: Caller, store: Storage) -> OwnModelOut | ModelOut:
    """Describe a model: what is modelled, what is not, and how long a synthetic person lasts."""
    with store.read() as db:
        model = find_model(db, caller, reference)
        description = Description.show(models.schema(store, model)) if model.folder else None
        return show_model(db, model, caller, description=description)


@router.delete("/{id}", status_code=204)
def delete_model(reference: ModelReference, owner: Owner, store: Storage) -> None:
    """Delete one version, with its release, report, forecasters and stored results."""
    with store.write() as db:
        model = find_model(db, owner, reference)
        if reference == model.name:
            raise Problem(
                422, f"Say which version to delete, as in {reference}@{model.version}.", "id"
            )
        models.delete(db, model.id, owner.name)
