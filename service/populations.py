"""Naming a new population, which has a budget of its own and so is always logged."""

from tggan.store import ledger
from tggan.store.database import Database
from tggan.store.events import record
from tggan.store.tables import KeyRow


def open_population(db: Database, owner: KeyRow, name: str) -> None:
    if name not in ledger.names(db):
        ledger.open_population(db, name)
        record(db, owner.name, "population.created", name)
