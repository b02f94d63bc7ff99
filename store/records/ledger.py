"""Each population's privacy budget, and the charges that count against it."""

from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import select

from tggan.model.errors import InputError
from tggan.model.privacy.accounting.budget import (
    Account,
    Charge,
    Disclosure,
    Ledger,
    Per,
    State,
    rounded_up,
)
from tggan.model.privacy.accounting.cost import Cost, delta_of_budget
from tggan.model.privacy.accounting.years import Spending, Years
from tggan.store.backend.clock import NOW
from tggan.store.backend.database import Database
from tggan.store.errors import NotFoundError
from tggan.store.queue import answers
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
    counted = counted_charges(db, name)
    held = account(db, name, [row for row, _ in counted])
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
            row.first_year,
            row.last_year,
        )
        for row, state in counted
    )
    return Ledger(
        name,
        held.budget,
        spent=stated(held.total),
        remaining=max(held.budget - stated(held.limited()[1]), 0.0),
        delta=held.total.stated_delta,
        budget_delta=delta_of_budget(held.budget),
        per=held.per,
        years=held.years(),
        charges=charges,
        releases_without_privacy=disclosures(db, name),
    )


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


def change_budget(
    db: Database, name: str, budget: float | None, actor: str, per: Per | None = None
) -> Ledger:
    """What is None stays as it is. A new name starts a population."""
    add_population(db, checked_population(name), actor)
    population = open_population(db, name)
    budget, per = population.budget if budget is None else budget, per or population.per
    held = account(db, name, [row for row, _ in counted_charges(db, name)])
    year, cost = replace(held, per=per).limited()
    if not (stated(cost) <= budget <= MAX_BUDGET and budget > 0):
        raise InputError(
            f"The budget must be from {max(rounded_up(stated(cost)), 0.01):g}, which is spent "
            f"already{f' in {year}' if year else ''}, to {MAX_BUDGET:,.0f}.",
            "budget",
        )
    spans = {"per": per, "per_before": population.per} if "year" in (per, population.per) else {}
    record(
        db, actor, "population.budget_changed", name, before=population.budget, to=budget, **spans
    )
    population.budget, population.per = budget, per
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
    unfinished = answers.open_ones(db)

    def state(row: ChargeRow, stored: str | None, live: bool | None) -> State:
        if answers.of_charge(row.id) in unfinished:
            return "measuring" if live else "paused"
        return "measured" if stored else "spent"

    covered = {row.key for row, stored, live in rows if state(row, stored, live) != "spent"}
    counted: list[tuple[ChargeRow, State]] = []
    for row, stored, live in rows:
        if row.attempt is not None:
            counted.append((row, state(row, stored, live)))
        elif row.key not in covered:
            covered.add(row.key)
            counted.append((row, "reserved"))
    return counted


def account(db: Database, name: str, charges: list[ChargeRow]) -> Account:
    population = db.get(PopulationRow, name)
    budget, per = (population.budget, population.per) if population else (DEFAULT_BUDGET, None)
    return Account(name, budget, per or "lifetime", list(map(spending, charges)))


def spending(row: ChargeRow) -> Spending:
    cost, years = Cost(row.rho, row.selection_delta), Years(row.first_year, row.last_year)
    return Spending.of(cost, years, datetime.fromtimestamp(row.created_at, UTC))


def stated(cost: Cost) -> float:
    """Reservations can pass the budget only where a charge was lost; they are refused in turn."""
    return min(cost.stated_epsilon, MAX_BUDGET)
