"""The job that makes a model's counts, when they are first asked for."""

from contextlib import suppress

from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema
from tggan.model.errors import InputError
from tggan.model.preparation import encode, prepare
from tggan.model.privacy.tables import Tables
from tggan.model.uncertainty.drawing import STAGE
from tggan.model.uncertainty.exact import size_exactly
from tggan.model.uncertainty.private import size_privately
from tggan.store.backend.database import Store
from tggan.store.records import datasets, models, tallies
from tggan.store.tables import ModelRow
from tggan.worker.jobs import measuring, model_cache
from tggan.worker.jobs.attempt import Attempt


def count(attempt: Attempt) -> None:
    store = attempt.store
    attempt.report(STAGE)
    with store.read() as db:
        model = models.get(db, attempt.job.subject_id)
    folder = models.trained_folder(model)
    synthesizer = model_cache.load(store, folder)
    if model.privacy is None:
        real, share = _real(store, model, synthesizer.schema)
        tally = size_exactly(synthesizer, real, attempt, share)
    else:
        tally = size_privately(synthesizer, _tables(store, model, folder), attempt)
    store.files.put(tallies.file(folder), tally.to_bytes())
    with attempt.finish():
        pass


def _tables(store: Store, model: ModelRow, folder: str) -> Tables:
    """Release 0.1.0 kept them only with the dataset."""
    with suppress(FileNotFoundError):
        return Tables.from_bytes(store.files.get(f"{folder}/{models.TABLES}"))
    if tables := measuring.stored(store, model):
        return tables
    raise InputError("This model's noisy tables went with its dataset, so its errors are unknown.")


def _real(
    store: Store, model: ModelRow, schema: Schema
) -> tuple[tuple[Schema, Samples] | None, float]:
    """Rows that the model learned, if they are still there with its codes, and their share."""

    def codes(of: Schema) -> object:
        return of.nodes.names, of.spells_clock, [(each.key, each.values) for each in of.attributes]

    if model.dataset_id is not None:
        with suppress(FileNotFoundError, InputError):
            dataset, share = datasets.sample(store, model)
            real = prepare(dataset) if share == 1 else (schema, encode(dataset, schema))
            return real if codes(real[0]) == codes(schema) else None, share
    return None, 1.0
