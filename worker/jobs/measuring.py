"""Measure the real rows for a private training. This is charged once, and then stored."""

import time
from collections.abc import Callable
from functools import partial

from tggan.model.core.arrays import Mask
from tggan.model.core.dataset import Dataset
from tggan.model.core.progress import Progress, Watcher
from tggan.model.options.adversarial import AdversarialOptions
from tggan.model.privacy.accounting.request import PrivateRequest, check_numbers
from tggan.model.privacy.accounting.shortfall import NothingKeptError, nameable_nodes
from tggan.model.privacy.measurement import held_out_rows, measure
from tggan.model.privacy.measurement.units import unit_of_rows
from tggan.model.privacy.tables import Tables
from tggan.store.backend import documents
from tggan.store.backend.database import Database, Store
from tggan.store.backend.retry import retry
from tggan.store.records import measurements
from tggan.store.tables import ModelRow

WAIT_SECONDS = 0.25


def measured(
    store: Store,
    model: ModelRow,
    job_id: str,
    attempt: int,
    load: Callable[[], Dataset],
    watcher: Watcher,
) -> Tables:
    """What a private model learns from."""
    spec = measurements.MeasurementSpec.of(model)
    checked = partial(_checked, load, spec.request, model)
    return _tables(store, spec, job_id, attempt, checked, watcher)


def stored(store: Store, model: ModelRow) -> Tables | None:
    with store.read() as db:
        found = measurements.stored_tables(db, measurements.MeasurementSpec.of(model))
    return None if found is None else Tables.from_bytes(found)


def held_out(store: Store, model: ModelRow, dataset: Dataset) -> Mask | None:
    """The rows that a private model's measurement kept out for an audit, if it kept any."""
    tables = stored(store, model)
    return None if tables is None else held_out_rows(dataset, tables.findings)


def _checked(load: Callable[[], Dataset], request: PrivateRequest, model: ModelRow) -> Dataset:
    """The dataset, unless it is plain already that its measurement would be of no use."""
    dataset = load()
    unit = unit_of_rows(dataset, request.unit)
    if any((model.dates or {}).values()):  # the request could only bound the number between them
        check_numbers(request, int(unit.max()) + 1)
    nodes = nameable_nodes(dataset, request, unit)
    if model.engine == "adversarial":
        from tggan.model.engines.adversarial.settings import check_size  # it loads torch

        check_size(documents.load(AdversarialOptions, model.options), nodes)
    return dataset


def _tables(
    store: Store,
    spec: measurements.MeasurementSpec,
    job_id: str,
    attempt: int,
    load: Callable[[], Dataset],
    watcher: Watcher,
) -> Tables:
    dataset = None
    while True:
        watcher.report(Progress(0.0, "measuring"))
        with store.read() as db:
            kept = measurements.stored_tables(db, spec)
        if kept is not None:
            return Tables.from_bytes(kept)
        # Loaded before the charge, so that a file that cannot be read or used costs nothing.
        dataset = dataset or load()
        # Charged before the noise is drawn: a crash in between must not buy a second draw.
        with store.write() as db:
            charge_id = measurements.charge(db, spec, job_id, attempt)
        if charge_id is None:
            time.sleep(WAIT_SECONDS)
        else:
            _measure(store, spec, charge_id, dataset, watcher)


def _measure(
    store: Store,
    spec: measurements.MeasurementSpec,
    charge_id: int,
    dataset: Dataset,
    watcher: Watcher,
) -> None:
    def write(change: Callable[[Database], None]) -> None:
        """The noise is paid for, so an outage of the database is waited out."""

        def attempt() -> None:
            with store.write() as db:
                change(db)

        retry(attempt, lambda _: watcher.report(Progress(0.0, "measuring")))

    try:
        tables = measure(dataset, spec.request).to_bytes()
    except NothingKeptError as stopped:
        spent = stopped.spent
        write(lambda db: measurements.charge_only(db, spec, charge_id, spent))
        raise
    write(lambda db: measurements.keep_tables(db, spec, charge_id, tables))
