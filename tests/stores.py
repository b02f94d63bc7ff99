"""Stores with a small city in them, for the tests of the store and of the workers."""

import time
from contextlib import closing, contextmanager

import pytest

from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.likelihood import LikelihoodOptions
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.simulation.city import simulate_city
from tggan.model.writing.sizes import estimate
from tggan.store.backend.database import Store
from tggan.store.backend.migrate import migrate
from tggan.store.queue import jobs
from tggan.store.queue.streams import Stream
from tggan.store.records import datasets, generations, models
from tggan.store.settings import Settings
from tggan.store.tables import UNFINISHED, KeyRow, new_id
from tggan.worker.runtime.in_process import LocalRunner
from tggan.worker.runtime.worker import Worker

QUICK = models.TrainingSpec(
    training=TrainingOptions(seed=1),
    options=LikelihoodOptions(width=8, max_steps=3),
    privacy=PrivacyOptions(epsilon=None),
)


def settings_at(home, **settings):
    """Never those of an installation that this shell happens to point at."""
    local = dict.fromkeys(("database_url", "broker_url", "storage_url"))
    return Settings(home=home, **local | settings)


@contextmanager
def opened(home, **settings):
    with closing(Store(settings_at(home, **settings))) as store:
        migrate(store)
        yield store


@pytest.fixture
def store(tmp_path, database_url):
    """An empty store, on each database."""
    with opened(tmp_path / "home", database_url=database_url) as store:
        yield store


def expire(service, key_id):
    """Move a key's expiry into the past, so that no test races the clock."""
    settings = settings_at(service.home, database_url=service.settings.get("database_url"))
    with closing(Store(settings)) as store, store.write() as db:
        key = db.find(KeyRow, key_id)
        assert key.expires_at > db.now()
        key.expires_at = db.now() - 1


def write_trips(path, people=60):
    simulate_city(people=people, days=5, stops=8).write_csv(path)
    return path


def add_trips(store, people=60):
    path = write_trips(store.settings.home / "trips.csv", people)
    saved = datasets.save_file(store, path, "trips", ReadOptions(), new_id("dataset"))
    with store.write() as db:
        return datasets.add(db, saved, "trips", "owner")


def add_model(store, dataset, spec=QUICK):
    """One that is only queued."""
    with store.write() as db:
        return models.add_version(db, dataset.id, spec, "owner")


def trained(store, spec=QUICK):
    """A model, with no report to come."""
    with closing(LocalRunner(store)) as runner:
        model = runner.train(add_trips(store).id, spec)
    with store.write() as db:
        jobs.cancel_all(db, [model.id], "Not needed.")
    return model


def plan_of(store, model, **options):
    return Plan(models.schema(store, model), GenerationOptions(**{"seed": 1, **options}))


def open_stream(store, model, format="csv", worker_count=1, key=None, **options):
    plan = plan_of(store, model, **options)
    with store.write() as db:
        generation = generations.add_stream(db, model, plan, format, key, worker_count)
    return Stream(store, generation, plan.schema)


def add_stored(store, model, format="csv", key=None, **options):
    plan = plan_of(store, model, **options)
    with store.write() as db:
        return generations.add_stored(db, model, plan, format, estimate(plan, format), key)


def read_stream(stream, worker=None):
    """All its bytes, made by `worker` in this thread or else by other processes."""
    content = bytearray()
    with closing(stream):
        while not stream.done:
            if (piece := stream.poll()) is not None:
                content += piece
            elif not (worker and worker.work_once("generate")):
                time.sleep(stream.pause)
    return bytes(content)


def drain(store, queue):
    worker = Worker(store, "tester")
    while worker.work_once(queue):
        pass


def fresh(store, row):
    with store.read() as db:
        return db.get(type(row), row.id)


def until(condition, seconds=120):
    """The condition's value, once it is true."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def ended(store, job):
    until(lambda: fresh(store, job).status not in UNFINISHED)
    return fresh(store, job)


def files_in(store, folder):
    return store.files.names(folder)
