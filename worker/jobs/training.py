"""The job that trains a model."""

from functools import partial

from tggan.model import training
from tggan.model.core.progress import Progress
from tggan.model.core.stored import to_json
from tggan.model.errors import InputError
from tggan.model.options.training import ENGINE_OPTIONS, TrainingOptions
from tggan.model.preparation import prepare
from tggan.model.synthesizer import Synthesizer
from tggan.model.uncertainty.drawing import with_exact_volumes
from tggan.store.backend import documents
from tggan.store.records import datasets, models, reports
from tggan.store.tables import Json, ModelRow
from tggan.worker.jobs.attempt import Attempt


def train(attempt: Attempt) -> None:
    store = attempt.store
    with store.read() as db:
        model = models.get(db, attempt.job.subject_id)
    synthesizer, guarantee = _trained(attempt, model)
    folder = f"models/{model.id}/{attempt.job.attempt}"
    store.files.put(f"{folder}/{models.WEIGHTS}", synthesizer.to_bytes())
    store.files.put(f"{folder}/{models.SCHEMA}", to_json(synthesizer.schema))
    with attempt.finish() as db:
        model = db.find(ModelRow, model.id, lock=True)
        model.folder, model.guarantee = folder, guarantee
        model.training = model.training | {"engine": synthesizer.engine_name}
        model.history = documents.dump(synthesizer.history)
        reports.add(db, model.id, {})


def _trained(attempt: Attempt, model: ModelRow) -> tuple[Synthesizer, Json | None]:
    """The model, and the guarantee that comes with it."""
    store, job = attempt.store, attempt.job
    settings = documents.load(TrainingOptions, model.training)
    options = documents.load(ENGINE_OPTIONS[settings.engine], model.options)
    load = partial(datasets.load, store, model)
    if model.privacy is not None:
        from tggan.worker.jobs.measuring import measured
        from tggan.worker.jobs.sizing import with_errors

        tables = measured(store, model, job.id, job.attempt, load, attempt)
        fitted = training.train_privately(tables.marginals, settings, options, attempt)
        return with_errors(fitted, tables, attempt)
    attempt.report(Progress(0.0, "preparing"))
    dataset = load()
    personal = dataset.layout.having("person") or dataset.layout.has_points
    if personal and not model.waives_privacy:
        raise InputError("Real rows of people are learned from only with epsilon null.", "epsilon")
    schema, samples = prepare(dataset)
    del dataset
    return with_exact_volumes(training.train(schema, samples, settings, options, attempt)), None
