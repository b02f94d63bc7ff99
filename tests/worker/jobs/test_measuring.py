"""The charged step of a private training."""

from dataclasses import replace

import pytest

from tests.stores import QUICK, add_model, add_trips
from tggan.model.core.progress import Watcher
from tggan.model.options.privacy import PrivacyOptions
from tggan.store.queue import leases
from tggan.store.records import datasets, ledger
from tggan.worker.jobs import measuring

PRIVATE = replace(QUICK, privacy=PrivacyOptions(6.0))


def run(store, trips, load):
    model = add_model(store, trips, PRIVATE)
    with store.write() as db:
        job = leases.claim(db, "train", "tester", model.job_id)
    return measuring.stand_ins(store, model, job.id, job.attempt, load, Watcher())


def states(store):
    with store.read() as db:
        return [charge.state for charge in ledger.view(db, "default").charges]


def unreadable():
    raise OSError("The real rows were read.")


def test_the_charge_is_committed_before_the_draw_and_a_second_model_reads_no_row(
    store, monkeypatch
):
    trips, during, measure = add_trips(store, people=500), [], measuring.measure

    def watched(*arguments):
        during.append(states(store))
        return measure(*arguments)

    monkeypatch.setattr(measuring, "measure", watched)
    schema, samples, guarantee = run(store, trips, lambda: datasets.load(store, trips.folder))
    again = run(store, trips, unreadable)
    assert (during, states(store)) == ([["measuring"]], ["measured"])
    assert (again[0], again[2]) == (schema, guarantee)
    assert (again[1].tick == samples.tick).all()


def test_a_dataset_that_cannot_be_read_is_not_charged(store):
    with pytest.raises(OSError, match="real rows"):
        run(store, add_trips(store, people=300), unreadable)
    assert states(store) == ["reserved"]
