"""Private measurements: what each costs, its charge to the ledger, and its stored tables.

A request reserves its cost, so that it is refused at once if the budget cannot hold it. The
reservation lapses with its job. It becomes a charge, for good, just before the noise is drawn.
"""

import hashlib
import json
import math
from dataclasses import asdict, dataclass

from sqlalchemy import select

from tggan.model.core.layout import Layout
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.privacy.accounting.budget import Quote, refusal
from tggan.model.privacy.accounting.cost import LIFETIME_DELTA, Cost
from tggan.model.privacy.accounting.request import Census, PrivateRequest, settle
from tggan.store.backend import documents
from tggan.store.backend.database import Database
from tggan.store.errors import ConflictError, LeaseLostError
from tggan.store.records import ledger
from tggan.store.tables import (
    ChargeRow,
    DatasetRow,
    JobRow,
    MeasurementRow,
    ModelRow,
)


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
    ledger.open_population(db, order.population)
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
    population = ledger.open_population(db, order.population)
    if (job.status, job.attempt) != ("running", attempt):
        raise LeaseLostError
    others = []
    for row, state in ledger.standing(db, order.population):
        if row.key == order.key and state in ("measuring", "measured"):
            return None
        if row.key != order.key or state != "reserved":
            others.append(row)
    reserved = db.scalar(select(ChargeRow).filter_by(job_id=job_id, attempt=None))
    # A reservation has its place before those that came later, but never beyond the budget.
    ahead = [row for row in others if row.attempt is not None or reserved is None]
    if reason := refusal(population.name, population.budget, ledger.total(ahead), order.request):
        raise BudgetError(reason)
    drawn = reserved or _new_charge(order, job_id)
    drawn.attempt = attempt
    db.add(drawn)
    db.flush()
    return drawn.id


def keep_tables(db: Database, order: Order, charge_id: int, tables: bytes) -> None:
    """They are paid for, so they are kept even if their job was cancelled. The first ones stay."""
    db.find(DatasetRow, order.dataset_id, lock=True)
    ledger.open_population(db, order.population)
    if db.get(MeasurementRow, order.key) is None:
        db.add(
            MeasurementRow(
                key=order.key, dataset_id=order.dataset_id, charge_id=charge_id, tables=tables
            )
        )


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
    return Order(request, dataset.population or ledger.DEFAULT_POPULATION, dataset.id, key, by)


def _quote(db: Database, order: Order) -> Quote:
    request, standing = order.request, ledger.standing(db, order.population)
    budget = ledger.budget_of(db, order.population)
    free = any(row.key == order.key and state != "spent" for row, state in standing)
    before = ledger.total([row for row, _ in standing])
    after = (before if free else Cost.total([before, request.cost])).epsilon(LIFETIME_DELTA)
    return Quote(
        unit=request.unit,
        epsilon=request.epsilon,
        delta=request.delta,
        reuses_tables=free,
        population=order.population,
        budget=budget,
        spent_before=min(before.epsilon(LIFETIME_DELTA), ledger.MAX_BUDGET),
        spent_after=after if math.isfinite(after) else None,
        refusal=None if free else refusal(order.population, budget, before, request),
    )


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
