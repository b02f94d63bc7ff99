"""The job that trains a model."""

from contextlib import nullcontext

from tggan.model import training
from tggan.model.core.progress import Progress
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema
from tggan.model.core.stored import to_json
from tggan.model.errors import InputError
from tggan.model.marginals.exact import exact_marginals
from tggan.model.marginals.survey.counter import Marginals
from tggan.model.options.training import ENGINE_OPTIONS, EngineOptions, TrainingOptions
from tggan.model.preparation.sharded import prepare_shards
from tggan.model.synthesizer import Synthesizer
from tggan.model.uncertainty.drawing import with_exact_volumes
from tggan.store.backend import documents
from tggan.store.backend.outages import storage_errors
from tggan.store.queue import answers
from tggan.store.records import datasets, models, reports
from tggan.store.tables import Json, ModelRow
from tggan.worker.jobs.attempt import Attempt
from tggan.worker.rounds.leading import Leader


def train(attempt: Attempt) -> None:
    store = attempt.store
    with store.read() as db:
        model = models.get(db, attempt.job.subject_id)
    folder = f"models/{model.id}/{attempt.job.attempt}"
    synthesizer, guarantee = _trained(attempt, model, folder)
    store.files.put(f"{folder}/{models.WEIGHTS}", synthesizer.to_bytes())
    store.files.put(f"{folder}/{models.SCHEMA}", to_json(synthesizer.schema))
    with attempt.finish() as db:
        model = db.find(ModelRow, model.id, lock=True)
        model.folder, model.guarantee = folder, guarantee
        model.training = model.training | {"engine": synthesizer.engine_name}
        model.history = documents.dump(synthesizer.history)
        reports.add(db, model.id, {})


def _trained(attempt: Attempt, model: ModelRow, folder: str) -> tuple[Synthesizer, Json | None]:
    """The model, and the guarantee that comes with it."""
    settings = documents.load(TrainingOptions, model.training)
    options = documents.load(ENGINE_OPTIONS[settings.engine], model.options)
    if model.privacy is not None:
        from tggan.worker.jobs.measuring import measured
        from tggan.worker.jobs.sizing import with_errors

        with storage_errors():
            tables = measured(attempt, model)
        fitted = training.train_privately(tables.marginals, settings, options, attempt)
        sized = with_errors(fitted, tables, attempt)
        attempt.store.files.put(f"{folder}/{models.TABLES}", tables.without_audit_key().to_bytes())
        return sized
    attempt.report(Progress(0.0, "preparing"))
    with storage_errors():
        schema, samples, exact = _prepared(attempt, model, settings, options)
    trained = training.train(schema, samples, settings, options, attempt, exact)
    return with_exact_volumes(trained), None


def _prepared(
    attempt: Attempt, model: ModelRow, settings: TrainingOptions, options: EngineOptions
) -> tuple[Schema, Samples, Marginals | None]:
    """The samples that a network learns from, and the exact tables of all, if they are needed."""
    store, series, leader = attempt.store, attempt.job.id, Leader(attempt)
    shards = datasets.sharded(store, model, leader, store.settings.shard_rows)
    layout = shards.outline.layout
    if (layout.having("person") or layout.has_points) and not model.waives_privacy:
        raise InputError("Real rows of people are learned from only with epsilon null.", "epsilon")
    if not shards.read(0, lambda first: len(first.rows)):
        raise InputError(datasets.NO_ROWS)
    if shared := shards.count > 1:
        with attempt.write() as db:
            answers.close(db, series)
            answers.open_series(db, series, str(model.dataset_id))
    with leader.leading(series) if shared else nullcontext():
        schema, samples, every = prepare_shards(shards)
        del shards
        wanted = training.uses_tables(schema, samples, settings, options)
        return schema, samples, exact_marginals(schema, every) if wanted else None
