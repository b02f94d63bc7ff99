"""The job that trains a forecaster and stores what its routes serve."""

from tggan.model.core.dataset import Dataset
from tggan.model.core.timeline import Timeline
from tggan.model.forecasting.saving import trained
from tggan.model.forecasting.stage import Stage
from tggan.model.forecasting.synthetic import synthetic_dataset
from tggan.model.forecasting.training import begin
from tggan.model.options.forecasting import ForecastOptions
from tggan.store.backend import documents
from tggan.store.backend.database import Store
from tggan.store.records import datasets, forecasters, models
from tggan.store.tables import ForecasterRow
from tggan.worker.jobs import model_cache
from tggan.worker.jobs.attempt import Attempt


def forecast(attempt: Attempt) -> None:
    store, job = attempt.store, attempt.job
    with store.read() as db:
        forecaster = forecasters.get(db, job.subject_id)
    options = documents.load(ForecastOptions, forecaster.options)
    stage = begin(options, attempt)
    dataset, timeline = _source(store, forecaster, stage.part(0, 0.05))
    summary, files = trained(dataset, options, stage.part(0.05, 1), timeline)
    del dataset
    folder = f"forecasters/{forecaster.id}/{job.attempt}"
    for name, content in files:
        store.files.put(f"{folder}/{name}", content)
    with attempt.finish() as db:
        forecaster = forecasters.get(db, forecaster.id)
        forecaster.folder = folder
        forecaster.summary = documents.dump(summary)


def _source(
    store: Store, forecaster: ForecasterRow, stage: Stage
) -> tuple[Dataset, Timeline | None]:
    if forecaster.model_id is None:
        assert forecaster.dataset_id is not None
        with store.read() as db:
            stored = datasets.stored(db, datasets.get(db, forecaster.dataset_id))
        return stored.load(), None
    with store.read() as db:
        folder = models.trained_folder(models.get(db, forecaster.model_id))
    synthesizer = model_cache.load(store, folder)
    return synthetic_dataset(synthesizer, stage), synthesizer.schema.timeline
