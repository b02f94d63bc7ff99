"""The charged step of a private training."""

from dataclasses import replace

import polars as pl
import pytest

from tests.stores import QUICK, add_model, add_trips
from tggan.model.core.progress import Watcher
from tggan.model.errors import InputError
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.privacy.accounting.cost import Cost
from tggan.store.queue import leases
from tggan.store.records import datasets, ledger
from tggan.worker.jobs import measuring

PRIVATE = replace(QUICK, privacy=PrivacyOptions(6.0))


def run(store, trips, load):
    model = add_model(store, trips, PRIVATE)
    with store.write() as db:
        job = leases.claim(db, "train", "tester", model.job_id)
    return measuring.measured(store, model, job.id, job.attempt, load, Watcher())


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
    first = run(store, trips, lambda: datasets.load(store, trips))
    again = run(store, trips, unreadable)
    assert (during, states(store)) == ([["measuring"]], ["measured"])
    assert again.findings == first.findings
    assert again.marginals.binning.schema == first.marginals.binning.schema
    assert (again.marginals.tables["date"].values == first.marginals.tables["date"].values).all()


def test_a_dataset_that_cannot_be_read_is_not_charged(store):
    with pytest.raises(OSError, match="real rows"):
        run(store, add_trips(store, people=300), unreadable)
    assert states(store) == ["reserved"]


def test_a_measurement_that_keeps_no_node_is_charged_only_for_what_it_drew(store):
    trips = add_trips(store, people=300)
    dataset = datasets.load(store, trips)
    # Enough people at each node that only the noisy threshold can tell.
    nodes = (pl.col("person") // 5).cast(pl.String).cast(pl.Categorical)
    sparse = replace(dataset, rows=dataset.rows.with_columns(source=nodes, target=nodes))
    with pytest.raises(InputError, match="Only the steps that found this out were charged"):
        run(store, trips, lambda: sparse)
    with store.read() as db:
        (charge,) = ledger.view(db, "default").charges
    assert 0 < charge.rho < 0.7 * Cost.allowed_by(6, 1e-6).rho
