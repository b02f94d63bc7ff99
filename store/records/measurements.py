"""Private measurements: what each costs, its charge to the ledger, and its stored tables.

A request reserves its cost, so that it is refused at once if the budget cannot hold it. The
reservation lapses with its job. It becomes a charge just before the noise is drawn, and is then
lowered only for steps that were never drawn. Its answers are kept until its tables are, so any job
for the same tables can go on with it.
"""

import hashlib
import json
import math
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime

from sqlalchemy import select

from tggan.model.core.layout import Layout
from tggan.model.errors import InputError
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.training import TrainingDates
from tggan.model.privacy.accounting.budget import Per, Quote
from tggan.model.privacy.accounting.cost import Cost
from tggan.model.privacy.accounting.request import Census, PrivateRequest, check_delta, settle
from tggan.model.privacy.accounting.years import Spending, Years
from tggan.model.privacy.release.gate import Candidate, rule
from tggan.model.time.period import Period
from tggan.model.time.window_options import day_start
from tggan.store.backend import documents
from tggan.store.backend.database import Database
from tggan.store.errors import ConflictError, LeaseLostError
from tggan.store.queue import answers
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
    years: Years = field(default_factory=Years)
    has_dates: bool = False  # whether the times are calendar times or months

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
    """Charge for one draw of noise, or take up a paused one. It may start once this is committed.

    Returns the charge's id, or None where the tables are stored or another job is drawing them.
    """
    job = db.find(JobRow, job_id, lock=True)
    ledger.open_population(db, spec.population)
    if (job.status, job.attempt) != ("running", attempt):
        raise LeaseLostError
    others = []
    for row, state in ledger.counted_charges(db, spec.population):
        if row.key == spec.key and state in ("measuring", "measured"):
            return None
        if row.key == spec.key and state == "paused":
            row.job_id, row.attempt = job_id, attempt
            return row.id
        if row.key != spec.key or state != "reserved":
            others.append(row)
    reserved = db.scalar(select(ChargeRow).filter_by(job_id=job_id, attempt=None))
    # A reservation has its place before those that came later, but never beyond the budget.
    ahead = [row for row in others if row.attempt is not None or reserved is None]
    new = _spending(db, spec) if reserved is None else ledger.spending(reserved)
    account = ledger.account(db, spec.population, ahead)
    if reason := account.refusal(spec.request, new, spec.has_dates):
        raise BudgetError(reason)
    drawn = reserved or _new_charge(spec, job_id)
    drawn.attempt = attempt
    db.add(drawn)
    db.flush()
    answers.open_series(db, answers.of_charge(drawn.id), spec.dataset_id)
    return drawn.id


def charge_only(db: Database, spec: MeasurementSpec, charge_id: int, spent: Cost) -> None:
    """Lower a charge to what a measurement drew before it stopped. The rest was never drawn."""
    ledger.open_population(db, spec.population)
    row = db.get_one(ChargeRow, charge_id)
    row.rho, row.selection_delta = spent.rho, spent.selection_delta
    answers.close(db, answers.of_charge(charge_id))


def keep_tables(db: Database, spec: MeasurementSpec, charge_id: int, tables: bytes) -> None:
    """They are paid for, so they are kept even if their job was cancelled. The first ones stay."""
    db.find(DatasetRow, spec.dataset_id, lock=True)
    ledger.open_population(db, spec.population)
    answers.close(db, answers.of_charge(charge_id))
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
    reading = screened.reading
    at_upload = datasets.period_of(dataset, TrainingDates(reading.start, reading.end))
    periods = [each or Period.always() for each in (period, at_upload)]
    years = Years.of(periods, layout.axis, day_start(reading) if layout.axis == "calendar" else 0)
    population = dataset.population or ledger.DEFAULT_POPULATION
    return MeasurementSpec(request, population, dataset.id, key, by, years, layout.axis != "plain")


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
    before = ledger.account(db, spec.population, [row for row, _ in counted])
    free = any(row.key == spec.key and state != "spent" for row, state in counted)
    if not free:
        check_delta(request)
        _check_dates(spec, before.per)
    layout = documents.load(Layout, dataset.layout)
    ruling = rule(
        Candidate(layout, request.unit, dataset.nodes_public, screening.of_dataset(dataset))
    )
    new = _spending(db, spec)
    year, after = (before if free else before.having(new)).limited(new)
    within = replace(new, first=year, last=year or new.last)
    refusal = None if free else before.refusal(request, new, spec.has_dates)
    by_the_year = spec.has_dates and before.per == "lifetime"
    return Quote(
        unit=ruling.unit or request.unit,
        epsilon=request.epsilon,
        delta=request.delta,
        reuses_tables=free,
        population=spec.population,
        budget=before.budget,
        spent_before=ledger.stated(before.limited(within)[1]),
        spent_after=after.stated_epsilon,
        year=year,
        needed_budget=math.ceil(after.least_budget) if refusal else None,
        yearly_budget=before.monthly_routine(new) if refusal and by_the_year else None,
        refusal=refusal,
        release=ruling,
    )


def _check_dates(spec: MeasurementSpec, per: Per) -> None:
    if per == "year" and not spec.years.declared:
        fix = (
            "Add start and end, such as the first and last date of a month."
            if spec.has_dates
            else "This dataset's times are plain numbers. Upload it with dates, or a time_unit."
        )
        raise InputError(
            f'The population "{spec.population}" has a budget for each year of trips, so a new '
            f"measurement needs its dates. Nothing was spent. {fix}",
            "start" if spec.years.first is None else "end",
        )


def _spending(db: Database, spec: MeasurementSpec) -> Spending:
    return Spending.of(spec.request.cost, spec.years, datetime.fromtimestamp(db.now(), UTC))


def _new_charge(spec: MeasurementSpec, job_id: str) -> ChargeRow:
    return ChargeRow(
        population=spec.population,
        dataset_id=spec.dataset_id,
        job_id=job_id,
        key=spec.key,
        epsilon=spec.request.epsilon,
        delta=spec.request.delta,
        requested_by=spec.requested_by,
        first_year=spec.years.first,
        last_year=spec.years.last,
        **asdict(spec.request.cost),
    )
