"""Measure the real rows for a private training. This is charged once, and then stored."""

import math
import time
from collections.abc import Callable
from itertools import accumulate

from tggan.model.core.arrays import Mask
from tggan.model.core.dataset import Dataset
from tggan.model.core.shards import Shards
from tggan.model.core.totals import Sums
from tggan.model.errors import InputError
from tggan.model.options.adversarial import AdversarialOptions
from tggan.model.privacy.accounting.request import PrivateRequest, check_numbers, fewest_units
from tggan.model.privacy.accounting.shortfall import (
    NothingKeptError,
    nameable_nodes,
    users_of_nodes,
)
from tggan.model.privacy.measurement import held_out_rows, measure
from tggan.model.privacy.measurement.units import unit_of_rows
from tggan.model.privacy.tables import Tables
from tggan.store.backend import documents
from tggan.store.backend.database import Database, Store
from tggan.store.backend.retry import retry
from tggan.store.queue import answers
from tggan.store.records import datasets, measurements
from tggan.store.tables import ModelRow
from tggan.worker.jobs.attempt import Attempt
from tggan.worker.rounds.leading import Leader
from tggan.worker.rounds.waiting import MEASURING, DivergedError

WAIT_SECONDS = 0.25


def measured(attempt: Attempt, model: ModelRow) -> Tables:
    """What a private model learns from."""
    store, job, spec = attempt.store, attempt.job, measurements.MeasurementSpec.of(model)
    leader, shards = Leader(attempt), None
    while True:
        attempt.report(MEASURING)
        if kept := stored(store, model):
            return kept
        if shards is None:
            shards = datasets.sharded(store, model, leader, store.settings.shard_rows)
            _check(shards, spec.request, model)  # first, so that rows of no use cost nothing
        # Charged before the noise is drawn: a crash in between must not buy a second draw.
        with store.write() as db:
            charge_id = measurements.charge(db, spec, job.id, job.attempt)
        if charge_id is None:
            time.sleep(WAIT_SECONDS)
        else:
            with leader.leading(answers.of_charge(charge_id)):
                _measure(attempt, spec, charge_id, shards)
            shards = None


def stored(store: Store, model: ModelRow) -> Tables | None:
    with store.read() as db:
        found = measurements.stored_tables(db, measurements.MeasurementSpec.of(model))
    return None if found is None else Tables.from_bytes(found)


def held_out(store: Store, model: ModelRow, dataset: Dataset) -> Mask | None:
    """The rows that a private model's measurement kept out for an audit, if it kept any."""
    tables = stored(store, model)
    return None if tables is None else held_out_rows(dataset, tables.findings)


def _check(shards: Shards[Dataset], request: PrivateRequest, model: ModelRow) -> None:
    """Refuse where it is plain already that a measurement would be of no use.

    It reads shards only until that is ruled out.
    """

    def units(dataset: Dataset) -> int:
        return int(unit_of_rows(dataset, request.unit).max(initial=-1)) + 1

    def users(dataset: Dataset) -> Sums:
        return users_of_nodes(dataset, unit_of_rows(dataset, request.unit))

    if not any(shards.each(lambda dataset: len(dataset.rows))):
        raise InputError(datasets.NO_ROWS)
    if any((model.dates or {}).values()):  # the request could only bound the number between them
        for count in accumulate(shards.each(units)):
            if count >= fewest_units(request.epsilon, request.delta):
                break
        check_numbers(request, count)
    sized = model.engine == "adversarial"
    nodes = nameable_nodes(shards.outline, request, shards.each(users), math.inf if sized else 1)
    if sized:
        from tggan.model.engines.adversarial.settings import check_size  # it loads torch

        check_size(documents.load(AdversarialOptions, model.options), nodes)


def _measure(
    attempt: Attempt, spec: measurements.MeasurementSpec, charge_id: int, shards: Shards[Dataset]
) -> None:
    def write(change: Callable[[Database], None]) -> None:
        """The noise is paid for, so an outage of the database is waited out."""

        def once() -> None:
            with attempt.store.write() as db:
                change(db)

        retry(once, lambda _: attempt.report(MEASURING))

    try:
        tables = measure(shards, spec.request).to_bytes()
    except NothingKeptError as stopped:
        spent = stopped.spent
        write(lambda db: measurements.charge_only(db, spec, charge_id, spent))
        raise
    except DivergedError:  # what was drawn stays spent, and a new measurement takes a new charge
        write(lambda db: answers.close(db, answers.of_charge(charge_id)))
    else:
        write(lambda db: measurements.keep_tables(db, spec, charge_id, tables))
