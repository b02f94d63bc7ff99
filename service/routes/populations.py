"""The ledger of privacy budgets."""

from typing import Annotated

from fastapi import Path

from tggan.service.dependencies import Owner, Storage
from tggan.service.paging import Page, Paging
from tggan.service.populations import open_population
from tggan.service.routing import make_router
from tggan.service.schemas.populations import BudgetRequest, PopulationName, PopulationOut
from tggan.store import ledger
from tggan.store.events import record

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
    with store.write() as db:
        open_population(db, owner, name)
        before = ledger.view(db, name).budget
        record(db, owner.name, "population.budget_changed", name, before=before, to=request.budget)
        return PopulationOut.show(ledger.set_budget(db, name, request.budget))
