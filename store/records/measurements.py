"""Private measurements: what each costs, its charge to the ledger, and its stored tables.

A request reserves its cost, so that it is refused at once if the budget cannot hold it. The
reservation lapses with its job. It becomes a charge just before the noise is drawn, and is then
lowered only for steps that were never drawn.
"""

import hashlib
import json
import math
from dataclasses import asdict, dataclass

from sqlalchemy import select

from tggan.model.core.layout import Layout
from tggan.model.errors import InputError
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.training import TrainingDates
from tggan.model.privacy.accounting.budget import Quote, refusal
from tggan.model.privacy.accounting.cost import LIFETIME_DELTA, Cost
from tggan.model.privacy.accounting.request import Census, PrivateRequest, check_delta, settle
from tggan.model.privacy.release.gate import Candidate, rule
from tggan.model.time.period import Period
from tggan.store.backend import documents
from tggan.store.backend.database import Database
from tggan.store.errors import ConflictError, LeaseLostError
from tggan.store.records import dataset_files, datasets, ledger, screening
from tggan.store.tables import (
    ChargeRow,
    DatasetRow,
    JobRow,
    MeasurementRow,
    ModelRow,
)

ALL_DATES = TrainingDates()


class BudgetError(ConflictError):
    """The population's budget cannot hold a measurement."""


@dataclass(frozen=True)
class MeasurementSpec:
    """What `ModelRow.privacy` holds. Specs with the same key share one measurement."""

    request: PrivateRequest
    population: str
    dataset_id: str
    key: str
    requested_by: str

    @staticmethod
    def of(model: ModelRow) -> "MeasurementSpec":
        return documents.load(MeasurementSpec, model.privacy or {})


def quote(
    db: Database, dataset: DatasetRow, options: PrivacyOptions, dates: TrainingDates = ALL_DATES
) -> Quote | None:
    """None where it would train on the real rows. The dataset need not be saved."""
    spec = _spec(db, dataset, options, "", dates)
    return None if spec is None else _quote(db, dataset, spec)


def reserve(
    db: Database,
    model: ModelRow,
    dataset: DatasetRow,
    options: PrivacyOptions,
    by: str,
    dates: TrainingDates = ALL_DATES,
) -> Quote | None:
    """Reserve a private model's cost, in the transaction that adds the model and its job."""
    spec = _spec(db, dataset, options, by, dates)
    if spec is None:
        return None
    ledger.open_population(db, spec.population)
    quoted = _quote(db, dataset, spec)
    if quoted.refusal:
        raise BudgetError(quoted.refusal)
    model.privacy = documents.dump(spec)
    if model.job_id and db.get(MeasurementRow, spec.key) is None:
        db.add(_new_charge(spec, model.job_id))
    db.flush()
    return quoted


def stored_tables(db: Database, spec: MeasurementSpec) -> bytes | None:
    return db.scalar(select(MeasurementRow.tables).where(MeasurementRow.key == spec.key))


def charge(db: Database, spec: MeasurementSpec, job_id: str, attempt: int) -> int | None:
    """Charge for one draw of noise, which may start once this is committed.

    Returns the charge's id, or None where the tables are stored or another job is drawing them.
    """
    job = db.find(JobRow, job_id, lock=True)
    population = ledger.open_population(db, spec.population)
    if (job.status, job.attempt) != ("running", attempt):
        raise LeaseLostError
    others = []
    for row, state in ledger.counted_charges(db, spec.population):
        if row.key == spec.key and state in ("measuring", "measured"):
            return None
        if row.key != spec.key or state != "reserved":
            others.append(row)
    reserved = db.scalar(select(ChargeRow).filter_by(job_id=job_id, attempt=None))
    # A reservation has its place before those that came later, but never beyond the budget.
    ahead = [row for row in others if row.attempt is not None or reserved is None]
    if reason := refusal(population.name, population.budget, ledger.total(ahead), spec.request):
        raise BudgetError(reason)
    drawn = reserved or _new_charge(spec, job_id)
    drawn.attempt = attempt
    db.add(drawn)
    db.flush()
    return drawn.id


def charge_only(db: Database, spec: MeasurementSpec, charge_id: int, spent: Cost) -> None:
    """Lower a charge to what a measurement drew before it stopped. The rest was never drawn."""
    ledger.open_population(db, spec.population)
    row = db.get_one(ChargeRow, charge_id)
    row.rho, row.selection_delta = spent.rho, spent.selection_delta


def keep_tables(db: Database, spec: MeasurementSpec, charge_id: int, tables: bytes) -> None:
    """They are paid for, so they are kept even if their job was cancelled. The first ones stay."""
    db.find(DatasetRow, spec.dataset_id, lock=True)
    ledger.open_population(db, spec.population)
    if db.get(MeasurementRow, spec.key) is None:
        db.add(
            MeasurementRow(
                key=spec.key, dataset_id=spec.dataset_id, charge_id=charge_id, tables=tables
            )
        )


def _spec(
    db: Database, dataset: DatasetRow, options: PrivacyOptions, by: str, dates: TrainingDates
) -> MeasurementSpec | None:
    layout, screened = documents.load(Layout, dataset.layout), screening.of_dataset(dataset)
    period = datasets.period_of(dataset, dates)
    edges, census = _rows_in(db, dataset, period)
    request = settle(options, layout, screened.reading, census, screened.doubts)
    if request is None:
        return None
    # The folder changes with the node table, which is read only if it is public.
    named: list[object] = [
        dataset.id,
        dataset.folder if dataset.nodes_public else None,
        asdict(request),
    ]
    if edges or period:  # release 0.1.0 had neither, and its keys still hold
        named += [edges, period and asdict(period)]
    key = hashlib.sha256(json.dumps(named).encode()).hexdigest()
    return MeasurementSpec(
        request, dataset.population or ledger.DEFAULT_POPULATION, dataset.id, key, by
    )


def _rows_in(
    db: Database, dataset: DatasetRow, period: Period | None
) -> tuple[dict[str, int], Census]:
    """The edges that each file has in the period, and at most how many units those are.

    A change that touches the period changes the first, and no other change does.
    """
    summary = dataset.summary
    parts = dataset_files.parts(db, dataset.id, dataset.last_file or 0)
    counts = {name: part.edges_in(period or Period.always()) for name, part in parts.items()}
    edges = {name: count for name, count in counts.items() if count}
    if not period or not parts:
        return edges, Census(summary["edges"], summary["samples"], summary["people"])
    if not edges:
        raise InputError(
            f"No row lies between start and end. The times run from {summary['first_time']} to "
            f"{summary['last_time']}.",
            "start" if math.isfinite(period.start) else "end",
        )
    total = sum(edges.values())
    people = sum(min(parts[name].people or 0, count) for name, count in edges.items())
    return edges, Census(total, min(summary["samples"], total), min(summary["people"] or 0, people))


def _quote(db: Database, dataset: DatasetRow, spec: MeasurementSpec) -> Quote:
    request, counted = spec.request, ledger.counted_charges(db, spec.population)
    budget = ledger.budget_of(db, spec.population)
    free = any(row.key == spec.key and state != "spent" for row, state in counted)
    if not free:
        check_delta(request)
    layout = documents.load(Layout, dataset.layout)
    ruling = rule(
        Candidate(layout, request.unit, dataset.nodes_public, screening.of_dataset(dataset))
    )
    before = ledger.total([row for row, _ in counted])
    after = (before if free else Cost.total([before, request.cost])).epsilon(LIFETIME_DELTA)
    return Quote(
        unit=ruling.unit or request.unit,
        epsilon=request.epsilon,
        delta=request.delta,
        reuses_tables=free,
        population=spec.population,
        budget=budget,
        spent_before=min(before.epsilon(LIFETIME_DELTA), ledger.MAX_BUDGET),
        spent_after=after if math.isfinite(after) else None,
        refusal=None if free else refusal(spec.population, budget, before, request),
        release=ruling,
    )


def _new_charge(spec: MeasurementSpec, job_id: str) -> ChargeRow:
    return ChargeRow(
        population=spec.population,
        dataset_id=spec.dataset_id,
        job_id=job_id,
        key=spec.key,
        epsilon=spec.request.epsilon,
        delta=spec.request.delta,
        requested_by=spec.requested_by,
        **asdict(spec.request.cost),
    )
