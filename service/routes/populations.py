"""Routes that show and set privacy budgets."""

from typing import Annotated

from fastapi import Path

from tggan.service.dependencies import Owner, Storage
from tggan.service.http.paging import Page, Paging
from tggan.service.http.problems import Problem
from tggan.service.http.routing import make_router
from tggan.service.schemas.base import PopulationName
from tggan.service.schemas.populations import BudgetRequest, PopulationOut
from tggan.store.records import ledger

router = make_router("/v1/populations", "privacy")

Named = Annotated[PopulationName, Path(examples=[ledger.DEFAULT_POPULATION])]


@router.get("")
def list_populations(paging: Paging, store: Storage) -> Page[PopulationOut]:
    """List populations by name. Uploads belong to `default`, unless they name another."""
    with store.read() as db:
        names = ledger.names(db)
        return paging.page_of_names(names, lambda name: PopulationOut.show(ledger.view(db, name)))


@router.get("/{name}")
def get_population(name: Named, store: Storage) -> PopulationOut:
    """Get a population's budget, and every measurement that was charged to it."""
    with store.read() as db:
        return PopulationOut.show(ledger.view(db, name))


@router.patch("/{name}")
def set_budget(name: Named, request: BudgetRequest, owner: Owner, store: Storage) -> PopulationOut:
    """Set a population's budget, which cannot go below what is spent. A new name starts one."""
    if request.budget is None and request.per is None:
        raise Problem(422, "Give a budget, per, or both.", "budget")
    with store.write() as db:
        changed = ledger.change_budget(db, name, request.budget, owner.name, request.per)
        return PopulationOut.show(changed)
