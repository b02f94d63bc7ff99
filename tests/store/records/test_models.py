from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.stores import (
    QUICK,
    add_model,
    add_stored,
    add_trips,
    drain,
    files_in,
    fresh,
    open_stream,
    read_stream,
    trained,
)
from tggan.model.errors import TooLargeError
from tggan.model.options import adversarial
from tggan.model.options.training import TrainingOptions
from tggan.store.errors import ConflictError, GenerationError
from tggan.store.queue import jobs
from tggan.store.records import datasets, models, reports
from tggan.worker.runtime.worker import Worker


def test_versions_asked_for_together_are_numbered_one_after_another(store):
    uploads = [add_trips(store), add_trips(store)] * 4
    with ThreadPoolExecutor(8) as threads:
        added = list(threads.map(lambda dataset: add_model(store, dataset), uploads))
    assert sorted(model.version for model in added) == list(range(1, 9))


def test_a_deleted_version_is_never_given_again(store):
    dataset = add_trips(store)
    first = add_model(store, dataset)
    with store.write() as db:
        models.delete(db, first.id, "owner")
    assert fresh(store, first.job).status == "cancelled"
    assert add_model(store, dataset).version == 2
    assert add_model(store, dataset, replace(QUICK, name="other")).version == 1


def test_a_model_that_is_not_trained_names_its_job(store):
    model = add_model(store, add_trips(store))
    with pytest.raises(ConflictError, match="still training") as refusal:
        models.schema(store, model)
    assert refusal.value.job_id == model.job_id


def test_a_dataset_cannot_be_deleted_from_under_its_training(store):
    dataset = add_trips(store)
    model = add_model(store, dataset)
    with pytest.raises(ConflictError, match="is training") as refusal, store.write() as db:
        datasets.delete(db, dataset.id, "owner")
    assert refusal.value.job_id == model.job_id
    assert files_in(store, "datasets")
    with store.write() as db:
        jobs.cancel(db, model.job_id)
        datasets.delete(db, dataset.id, "owner")
    assert files_in(store, "datasets") == []


def test_replaced_files_of_a_dataset_stay_only_if_a_model_uses_them(store):
    dataset = add_trips(store)
    model = add_model(store, dataset)
    for _ in range(3):
        saved = datasets.save_nodes(store, dataset, None)
        with store.write() as db:
            datasets.replace_nodes(db, dataset.id, saved)
    assert set(store.files.folders(f"datasets/{dataset.id}")) == {
        model.dataset_folder,
        saved["folder"],
        dataset.files[0].folder,
    }


def test_too_many_nodes_for_the_adversarial_engine_are_refused_with_the_request(store, monkeypatch):
    monkeypatch.setattr(adversarial, "MOST_NODES", 5)
    spec = replace(QUICK, training=TrainingOptions(engine="adversarial"), options=None)
    dataset = add_trips(store)
    with pytest.raises(TooLargeError, match="at most 5 nodes"):
        add_model(store, dataset, spec)
    assert add_model(store, dataset).version == 1


def test_a_model_generates_the_same_after_its_dataset_is_deleted(store):
    model, worker = trained(store), Worker(store, "tester")
    before = read_stream(open_stream(store, model), worker)
    with store.write() as db:
        datasets.delete(db, model.dataset_id, "owner")
    assert read_stream(open_stream(store, fresh(store, model)), worker) == before


def test_deleting_a_model_takes_its_files_results_and_streams(store):
    model = trained(store)
    add_stored(store, model)
    stream = open_stream(store, model)
    drain(store, "generate")
    waiting = add_stored(store, model)
    with store.write() as db:
        models.delete(db, model.id, "owner")
    assert files_in(store, "models") == files_in(store, "generations") == []
    assert fresh(store, waiting.job).status == "cancelled"
    with pytest.raises(GenerationError, match="deleted"):
        stream.poll()


def test_a_dataset_cannot_be_deleted_from_under_a_first_report(store):
    model = trained(store)
    with store.write() as db:
        job_id = reports.remake(db, model, {}).job_id
    with pytest.raises(ConflictError, match="for its report") as refusal, store.write() as db:
        datasets.delete(db, model.dataset_id, "owner")
    assert refusal.value.job_id == job_id
