"""Each population's privacy budget, and the measurements that were charged to it.

A request reserves its cost, so that it is refused at once if the budget cannot hold it. The
reservation lapses with its job. It becomes a charge, for good, just before the noise is drawn.
"""

import hashlib
import json
import math
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

from sqlalchemy import select

from tggan.model.errors import InputError
from tggan.model.layout import Column, Layout
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.privacy.accounting import LIFETIME_DELTA, Cost
from tggan.model.privacy.budget import Charge, Ledger, Quote, State, refusal, rounded_up
from tggan.model.privacy.guarantee import Guarantee
from tggan.model.privacy.request import Census, PrivateRequest, settle
from tggan.model.privacy.statement import (
    Basis,
    PopulationTotal,
    Statement,
    not_personal_statement,
    private_statement,
)
from tggan.store import documents
from tggan.store.clock import NOW
from tggan.store.database import Database
from tggan.store.errors import ConflictError, LeaseLostError, NotFoundError
from tggan.store.tables import (
    UNFINISHED,
    ChargeRow,
    DatasetRow,
    JobRow,
    MeasurementRow,
    ModelRow,
    PopulationRow,
)

__all__ = ["Charge", "Ledger", "Quote"]

DEFAULT_POPULATION = "default"
DEFAULT_BUDGET = 10.0
MAX_BUDGET = 10_000.0


class BudgetError(ConflictError):
    """The population's budget cannot hold a measurement."""


@dataclass(frozen=True)
class Order:
    """What `ModelRow.privacy` holds. Orders with the same key share one measurement."""

    request: PrivateRequest
    population: str
    dataset_id: str
    key: str
    requested_by: str

    @staticmethod
    def of(model: ModelRow) -> "Order":
        return documents.load(Order, model.privacy or {})


def quote(db: Database, dataset: DatasetRow, options: PrivacyOptions) -> Quote | None:
    """None where it would train on the real rows. The dataset need not be saved."""
    order = _order(dataset, options, by="")
    return None if order is None else _quote(db, order)


def reserve(
    db: Database, model: ModelRow, dataset: DatasetRow, options: PrivacyOptions, by: str
) -> Quote | None:
    """Settle how a new model learns, in the transaction that adds it and its job."""
    order = _order(dataset, options, by)
    if order is None:
        return None
    open_population(db, order.population)
    quoted = _quote(db, order)
    if quoted.refusal:
        raise BudgetError(quoted.refusal)
    model.privacy = documents.dump(order)
    if model.job_id and db.get(MeasurementRow, order.key) is None:
        db.add(_new_charge(order, model.job_id))
    db.flush()
    return quoted


def stored_tables(db: Database, order: Order) -> bytes | None:
    return db.scalar(select(MeasurementRow.tables).where(MeasurementRow.key == order.key))


def charge(db: Database, order: Order, job_id: str, attempt: int) -> int | None:
    """Pay for one draw of noise, which may start once this is committed.

    Returns the charge's id, or None where the tables are stored or another job is drawing them.
    """
    job = db.find(JobRow, job_id, lock=True)
    population = open_population(db, order.population)
    if (job.status, job.attempt) != ("running", attempt):
        raise LeaseLostError
    others = []
    for row, state in _standing(db, order.population):
        if row.key == order.key and state in ("measuring", "measured"):
            return None
        if row.key != order.key or state != "reserved":
            others.append(row)
    reserved = db.scalar(select(ChargeRow).filter_by(job_id=job_id, attempt=None))
    # A reservation has its place before those that came later, but never beyond the budget.
    ahead = [row for row in others if row.attempt is not None or reserved is None]
    if reason := refusal(population.name, population.budget, _total(ahead), order.request):
        raise BudgetError(reason)
    drawn = reserved or _new_charge(order, job_id)
    drawn.attempt = attempt
    db.add(drawn)
    db.flush()
    return drawn.id


def keep_tables(db: Database, order: Order, charge_id: int, tables: bytes) -> None:
    """They are paid for, so they are kept even if their job was cancelled. The first ones stay."""
    db.find(DatasetRow, order.dataset_id, lock=True)
    open_population(db, order.population)
    if db.get(MeasurementRow, order.key) is None:
        db.add(
            MeasurementRow(
                key=order.key, dataset_id=order.dataset_id, charge_id=charge_id, tables=tables
            )
        )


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
    standing, budget = _standing(db, name), _budget(db, name)
    # Reservations can pass the budget only where a charge was lost; they are refused in turn.
    spent = min(_total([row for row, _ in standing]).epsilon(LIFETIME_DELTA), MAX_BUDGET)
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
        for row, state in standing
    )
    return Ledger(name, budget, spent, max(budget - spent, 0.0), LIFETIME_DELTA, charges)


def set_budget(db: Database, name: str, budget: float) -> Ledger:
    population = open_population(db, name)
    spent = view(db, name).spent
    if not spent <= budget <= MAX_BUDGET:
        raise InputError(
            f"The budget must be from {rounded_up(spent):g}, which is spent already, to "
            f"{MAX_BUDGET:,.0f}.",
            "budget",
        )
    population.budget = budget
    db.flush()
    return view(db, name)


def statement(
    db: Database, model: ModelRow, people: Column | None, basis: Basis | None
) -> Statement:
    """For a trained model, and its column of people. InputError if that basis does not hold."""
    if model.guarantee is None:
        return not_personal_statement(people, basis)
    if basis == "not_personal" and people:
        raise InputError(
            "This model's dataset has a person column. The model is private, so leave basis out.",
            "basis",
        )
    name = Order.of(model).population
    drawn = _total([row for row, state in _standing(db, name) if state != "reserved"])
    total = PopulationTotal(name, rounded_up(drawn.epsilon(LIFETIME_DELTA)))
    return private_statement(documents.load(Guarantee, model.guarantee), total)


def _order(dataset: DatasetRow, options: PrivacyOptions, by: str) -> Order | None:
    layout = documents.load(Layout, dataset.layout)
    reading = documents.load(ReadOptions, dataset.options)
    summary = dataset.summary
    census = Census(summary["edges"], summary["samples"], summary["people"])
    request = settle(options, layout, reading, census)
    if request is None:
        return None
    # The folder changes with the node table, which is read only if it is public.
    nodes = dataset.folder if dataset.nodes_public else None
    key = hashlib.sha256(json.dumps([dataset.id, nodes, asdict(request)]).encode()).hexdigest()
    return Order(request, dataset.population or DEFAULT_POPULATION, dataset.id, key, by)


def _quote(db: Database, order: Order) -> Quote:
    request, standing = order.request, _standing(db, order.population)
    budget = _budget(db, order.population)
    free = any(row.key == order.key and state != "spent" for row, state in standing)
    before = _total([row for row, _ in standing])
    after = (before if free else Cost.total([before, request.cost])).epsilon(LIFETIME_DELTA)
    return Quote(
        unit=request.unit,
        epsilon=request.epsilon,
        delta=request.delta,
        reuses_tables=free,
        population=order.population,
        budget=budget,
        spent_before=min(before.epsilon(LIFETIME_DELTA), MAX_BUDGET),
        spent_after=after if math.isfinite(after) else None,
        refusal=None if free else refusal(order.population, budget, before, request),
    )


def _standing(db: Database, name: str) -> list[tuple[ChargeRow, State]]:
    """What counts: every draw, and one live reservation for each measurement still to come."""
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
    standing: list[tuple[ChargeRow, State]] = []
    for row, stored, live in rows:
        if row.attempt is not None:
            standing.append((row, "measured" if stored else "measuring" if live else "spent"))
        elif row.key not in covered:
            covered.add(row.key)
            standing.append((row, "reserved"))
    return standing


def _new_charge(order: Order, job_id: str) -> ChargeRow:
    return ChargeRow(
        population=order.population,
        dataset_id=order.dataset_id,
        job_id=job_id,
        key=order.key,
        epsilon=order.request.epsilon,
        delta=order.request.delta,
        requested_by=order.requested_by,
        **asdict(order.request.cost),
    )


def _budget(db: Database, name: str) -> float:
    population = db.get(PopulationRow, name)
    return population.budget if population else DEFAULT_BUDGET


def _total(rows: list[ChargeRow]) -> Cost:
    return Cost.total(Cost(row.rho, row.selection_delta) for row in rows)
