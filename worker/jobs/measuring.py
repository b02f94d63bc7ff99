"""Measure the real rows for a private training. This is charged once, and then stored."""

import time
from collections.abc import Callable
from dataclasses import asdict

from tggan.model.core.arrays import Mask
from tggan.model.core.dataset import Dataset
from tggan.model.core.progress import Progress, Watcher
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema
from tggan.model.privacy.describing import guarantee_of
from tggan.model.privacy.measurement import held_out_rows, measure
from tggan.model.privacy.standins import draw_stand_ins
from tggan.model.privacy.tables import Tables
from tggan.store.backend.database import Store
from tggan.store.backend.retry import retry
from tggan.store.records import measurements
from tggan.store.tables import Json, ModelRow

WAIT_SECONDS = 0.25


def stand_ins(
    store: Store,
    model: ModelRow,
    job_id: str,
    attempt: int,
    load: Callable[[], Dataset],
    watcher: Watcher,
) -> tuple[Schema, Samples, Json]:
    """What a private model learns from, and the value for its `guarantee`."""
    tables = _tables(store, measurements.MeasurementSpec.of(model), job_id, attempt, load, watcher)
    watcher.report(Progress(0.0, "drawing stand-ins"))
    schema, samples = draw_stand_ins(tables, model.training["seed"])
    return schema, samples, asdict(guarantee_of(tables))


def held_out(store: Store, model: ModelRow, dataset: Dataset) -> Mask | None:
    """The rows that a private model's measurement kept out for an audit, if it kept any."""
    with store.read() as db:
        stored = measurements.stored_tables(db, measurements.MeasurementSpec.of(model))
    return None if stored is None else held_out_rows(dataset, Tables.from_bytes(stored).findings)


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
            stored = measurements.stored_tables(db, spec)
        if stored is not None:
            return Tables.from_bytes(stored)
        # Loaded before the charge, so that a file that cannot be read costs nothing.
        dataset = dataset or load()
        # Charged before the noise is drawn: a crash in between must not buy a second draw.
        with store.write() as db:
            charge_id = measurements.charge(db, spec, job_id, attempt)
        if charge_id is None:
            time.sleep(WAIT_SECONDS)
        else:
            _keep(store, spec, charge_id, measure(dataset, spec.request).to_bytes(), watcher)


def _keep(
    store: Store,
    spec: measurements.MeasurementSpec,
    charge_id: int,
    tables: bytes,
    watcher: Watcher,
) -> None:
    """They are paid for, so an outage of the database is waited out."""

    def keep() -> None:
        with store.write() as db:
            measurements.keep_tables(db, spec, charge_id, tables)

    retry(keep, lambda _: watcher.report(Progress(0.0, "measuring")))
