"""Named models, each version with the job that trains it."""

import secrets
from dataclasses import dataclass, field, replace
from functools import lru_cache

from sqlalchemy import select

from tggan.model.core.schema import Schema
from tggan.model.core.stored import from_json
from tggan.model.errors import InputError
from tggan.model.options.adversarial import check_nodes
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.training import (
    MAX_SEED,
    EngineChoice,
    EngineOptions,
    TrainingDates,
    TrainingOptions,
)
from tggan.model.privacy.accounting.budget import Quote
from tggan.store.backend import documents
from tggan.store.backend.database import Database, Store
from tggan.store.errors import ConflictError
from tggan.store.queue import jobs
from tggan.store.records import forecasters, measurements, screening
from tggan.store.records.events import record
from tggan.store.tables import (
    UNFINISHED,
    DatasetRow,
    GenerationRow,
    ModelNameRow,
    ModelRow,
    new_id,
)

WEIGHTS, SCHEMA = "weights.safetensors", "schema.json"
TABLES = "tables.safetensors"  # a private model's noisy ones, which outlast its dataset


@dataclass(frozen=True)
class TrainingSpec:
    """The settings of one training. The name is by default the dataset's."""

    name: str | None = None
    training: TrainingOptions = field(default_factory=TrainingOptions)
    options: EngineOptions | None = None
    privacy: PrivacyOptions = field(default_factory=PrivacyOptions)
    dates: TrainingDates = field(default_factory=TrainingDates)


def add_version(
    db: Database, dataset_id: str, spec: TrainingSpec, actor: str, key_id: str | None = None
) -> ModelRow:
    """Queue and log the training of the next version. A private one reserves its budget here."""
    dataset = db.find(DatasetRow, dataset_id, lock=True)
    model_id, name = new_id("model"), spec.name or dataset.name
    job = jobs.add(db, "train", model_id, key_id)
    # A later attempt must draw the same stand-ins, or its checkpoint would not fit them.
    training = spec.training
    if training.seed is None:
        training = replace(training, seed=secrets.randbelow(MAX_SEED))
    model = ModelRow(
        id=model_id,
        name=name,
        version=_next_version(db, name),
        dataset_id=dataset.id,
        dataset_folder=dataset.folder,
        last_file=dataset.last_file,
        dates=documents.dump(spec.dates),
        personal=dataset.personal,
        population=dataset.population,
        screening=documents.dump(screening.of_dataset(dataset)),
        job=job,
        training=documents.dump(training),
        options=documents.dump(spec.options) if spec.options else {},
        waives_privacy=spec.privacy.epsilon is None,
    )
    db.add(model)
    db.flush()
    quote = measurements.reserve(db, model, dataset, spec.privacy, actor, spec.dates)
    _check_engine(training.engine, dataset, private=quote is not None)
    record(
        db,
        actor,
        "model.training_requested",
        model.id,
        name=name,
        version=model.version,
        dataset_id=dataset.id,
        learns_from=model.learns_from,
        **{name: date for name, date in vars(spec.dates).items() if date},
        epsilon=quote.epsilon if quote else None,
    )
    return model


def quote_training(db: Database, dataset: DatasetRow, spec: TrainingSpec) -> Quote | None:
    """What a training would cost, or the refusal that it would get."""
    quote = measurements.quote(db, dataset, spec.privacy, spec.dates)
    _check_engine(spec.training.engine, dataset, private=quote is not None)
    return quote


def _check_engine(engine: EngineChoice, dataset: DatasetRow, private: bool) -> None:
    if engine == "ties" and private:
        raise InputError(
            "The engine ties learns from real pairs of nodes, and a private model has only noisy "
            "tables. Leave engine out.",
            "engine",
        )
    if engine == "adversarial" and not private:  # privacy can drop nodes
        check_nodes(dataset.summary["nodes"])


def _next_version(db: Database, name: str) -> int:
    db.lock(f"model {name}")
    last = db.get(ModelNameRow, name) or ModelNameRow(name=name, last_version=0)
    last.last_version += 1
    db.add(last)
    return last.last_version


def get(db: Database, model_id: str) -> ModelRow:
    return db.find(ModelRow, model_id)


def trained_folder(model: ModelRow) -> str:
    """Where its files are, or a ConflictError that names the job that was to make them."""
    if model.folder:
        return model.folder
    if model.status in UNFINISHED:
        raise ConflictError("The model is still training. Wait for its job.", model.job_id)
    ending = "was cancelled" if model.status == "cancelled" else "failed"
    raise ConflictError(f"The model's training {ending}. Train it again.", model.job_id)


def schema(store: Store, model: ModelRow) -> Schema:
    return _schema(store, trained_folder(model))


@lru_cache(maxsize=16)
def _schema(store: Store, folder: str) -> Schema:
    return from_json(Schema, store.files.get(f"{folder}/{SCHEMA}"))


def delete(db: Database, model_id: str, actor: str) -> None:
    """With it go its release, report, forecasters and stored results. Open streams break."""
    model = get(db, model_id)
    # Once before the lock, for the order of locks, and once for what was added meanwhile.
    _stop_work(db, model, actor)
    db.find(ModelRow, model_id, lock=True)
    _stop_work(db, model, actor)
    db.delete(model)
    db.discard(f"models/{model.id}")
    record(db, actor, "model.deleted", model.id, name=model.name, version=model.version)


def _stop_work(db: Database, model: ModelRow, actor: str) -> None:
    made = db.scalars(select(GenerationRow.id).where(GenerationRow.model_id == model.id)).all()
    jobs.cancel_all(db, [model.id, *made], "The model was deleted.")
    forecasters.delete_made_from(db, model, actor)
    for generation_id in made:
        db.discard(f"generations/{generation_id}")
