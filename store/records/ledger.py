"""Each population's privacy budget, and the charges that count against it."""

from datetime import UTC, datetime

from sqlalchemy import select

from tggan.model.errors import InputError
from tggan.model.privacy.accounting.budget import Charge, Disclosure, Ledger, State, rounded_up
from tggan.model.privacy.accounting.cost import LIFETIME_DELTA, Cost
from tggan.store.backend.clock import NOW
from tggan.store.backend.database import Database
from tggan.store.errors import NotFoundError
from tggan.store.records.events import record
from tggan.store.records.names import checked_population
from tggan.store.tables import (
    UNFINISHED,
    ChargeRow,
    DatasetRow,
    DisclosureRow,
    JobRow,
    MeasurementRow,
    ModelRow,
    PopulationRow,
)

DEFAULT_POPULATION = "default"
DEFAULT_BUDGET = 10.0
MAX_BUDGET = 10_000.0


def add_population(db: Database, name: str, actor: str) -> None:
    """Add it if it is new. That gives it a budget of its own, so it is always logged."""
    if name not in names(db):
        open_population(db, name)
        record(db, actor, "population.created", name)


def open_population(db: Database, name: str) -> PopulationRow:
    """The population, made if it is new. Its lock comes after those of datasets and jobs."""
    db.lock(f"population {name}")
    population = db.get(PopulationRow, name, populate_existing=True)
    if population is None:
        population = PopulationRow(name=name, budget=DEFAULT_BUDGET)
        db.add(population)
        db.flush()
    return population


def names(db: Database) -> list[str]:
    opened, named = select(PopulationRow.name), select(DatasetRow.population)
    return sorted({DEFAULT_POPULATION, *db.scalars(opened.union(named))})


def view(db: Database, name: str) -> Ledger:
    if name not in names(db):
        raise NotFoundError("population", name)
    counted, budget = counted_charges(db, name), budget_of(db, name)
    # Reservations can pass the budget only where a charge was lost; they are refused in turn.
    spent = min(total([row for row, _ in counted]).epsilon(LIFETIME_DELTA), MAX_BUDGET)
    charges = tuple(
        Charge(
            row.dataset_id,
            row.job_id,
            state,
            row.epsilon,
            row.delta,
            row.rho,
            row.selection_delta,
            row.requested_by,
            datetime.fromtimestamp(row.created_at, UTC),
        )
        for row, state in counted
    )
    remaining = max(budget - spent, 0.0)
    return Ledger(name, budget, spent, remaining, LIFETIME_DELTA, charges, disclosures(db, name))


def disclose(db: Database, model: ModelRow, by: str) -> None:
    """Enter a release without privacy, once for each model. The caller holds the model's lock."""
    if db.get(DisclosureRow, model.id) is None:
        population = open_population(db, model.population or DEFAULT_POPULATION).name
        name = f"{model.name}@{model.version}"
        db.add(DisclosureRow(model_id=model.id, population=population, model=name, released_by=by))


def disclosures(db: Database, name: str) -> tuple[Disclosure, ...]:
    rows = select(DisclosureRow).filter_by(population=name).order_by(DisclosureRow.created_at)
    return tuple(
        Disclosure(
            row.model_id, row.model, row.released_by, datetime.fromtimestamp(row.created_at, UTC)
        )
        for row in db.scalars(rows)
    )


def change_budget(db: Database, name: str, budget: float, actor: str) -> Ledger:
    """A new name starts a population."""
    add_population(db, checked_population(name), actor)
    population = open_population(db, name)
    spent = view(db, name).spent
    if not spent <= budget <= MAX_BUDGET:
        raise InputError(
            f"The budget must be from {rounded_up(spent):g}, which is spent already, to "
            f"{MAX_BUDGET:,.0f}.",
            "budget",
        )
    record(db, actor, "population.budget_changed", name, before=population.budget, to=budget)
    population.budget = budget
    db.flush()
    return view(db, name)


def counted_charges(db: Database, name: str) -> list[tuple[ChargeRow, State]]:
    """Every draw of noise, and one live reservation for each measurement still to come."""
    drawing = (
        (JobRow.status == "running")
        & (JobRow.attempt == ChargeRow.attempt)
        & (JobRow.lease_until > NOW)
    )
    rows = db.execute(
        select(ChargeRow, MeasurementRow.key, drawing)
        .outerjoin(JobRow, JobRow.id == ChargeRow.job_id)
        .outerjoin(MeasurementRow, MeasurementRow.charge_id == ChargeRow.id)
        .where(ChargeRow.population == name)
        .where(ChargeRow.attempt.is_not(None) | JobRow.status.in_(UNFINISHED))
        .order_by(ChargeRow.id)
    ).all()
    covered = {row.key for row, stored, live in rows if stored or live}
    counted: list[tuple[ChargeRow, State]] = []
    for row, stored, live in rows:
        if row.attempt is not None:
            counted.append((row, "measured" if stored else "measuring" if live else "spent"))
        elif row.key not in covered:
            covered.add(row.key)
            counted.append((row, "reserved"))
    return counted


def budget_of(db: Database, name: str) -> float:
    population = db.get(PopulationRow, name)
    return population.budget if population else DEFAULT_BUDGET


def total(rows: list[ChargeRow]) -> Cost:
    return Cost.total(Cost(row.rho, row.selection_delta) for row in rows)
