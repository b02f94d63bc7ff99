from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sqlalchemy import select, update

from tests.stores import QUICK, add_model, add_trips, drain, files_in, fresh, opened
from tggan.model.core.progress import Progress
from tggan.model.core.shards import Rounds
from tggan.model.core.stored import from_json
from tggan.model.engines import run
from tggan.model.evaluation.report import Report
from tggan.model.options.likelihood import LikelihoodOptions
from tggan.model.options.marginals import MarginalsOptions
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.simulation.city import simulate_city
from tggan.store.errors import ConflictError, LeaseLostError
from tggan.store.queue import jobs, leases
from tggan.store.records import datasets, models, reports
from tggan.store.tables import AnswerRow, ChargeRow, ModelRow, ReportRow, new_id
from tggan.worker.jobs import sizing
from tggan.worker.jobs.attempt import Attempt
from tggan.worker.runtime.worker import Worker

LONGER = replace(QUICK, options=LikelihoodOptions(width=8, max_steps=100))


def claim(store):
    with store.write() as db:
        return leases.claim(db, "train", "tester")


def interrupt_halfway(store):
    """Run the waiting job until its worker is stopped."""
    worker = Worker(store, "tester")
    worker.run_job(claim(store), lambda progress: progress.share > 0.74 and worker.stop())


def test_a_model_is_usable_first_and_its_report_follows(store):
    model = add_model(store, add_trips(store))
    assert Worker(store, "tester").work_once("train")
    model = fresh(store, model)
    assert (model.status, model.job.progress, model.job.error) == ("succeeded", 1, None)
    assert models.schema(store, model).nodes.names
    with pytest.raises(ConflictError, match="being made"), store.read() as db:
        reports.read(db, model)
    drain(store, "train")
    with store.read() as db:
        assert from_json(Report, reports.read(db, model)).verdict.summary


def test_a_stopped_training_resumes_from_its_checkpoint(store, monkeypatch):
    monkeypatch.setattr(run, "CHECKPOINT_SECONDS", 0)
    model = add_model(store, add_trips(store), LONGER)
    interrupt_halfway(store)
    job = fresh(store, model.job)
    assert (job.status, job.deaths) == ("queued", 0)
    shares = []
    Worker(store, "tester").run_job(claim(store), lambda progress: shares.append(progress.share))
    assert fresh(store, model).status == "succeeded"
    # The people and the attributes come again, and take the shares up to 0.45.
    assert not [share for share in shares if 0.48 < share < 0.6]
    assert files_in(store, "jobs") == []


def test_a_private_training_that_is_tried_again_is_charged_once(store, monkeypatch):
    monkeypatch.setattr(run, "CHECKPOINT_SECONDS", 0)
    spec = replace(LONGER, privacy=PrivacyOptions())
    model = add_model(store, add_trips(store, people=1500), spec)
    interrupt_halfway(store)
    Worker(store, "tester").work_once("train")
    model = fresh(store, model)
    assert (model.status, model.job.attempt) == ("succeeded", 2)
    assert model.learns_from == "private_stand_ins"
    with store.read() as db:
        assert db.scalars(select(ChargeRow.attempt)).all() == [1]


def test_real_rows_of_people_are_never_used_without_an_explicit_waiver(store):
    model = add_model(store, add_trips(store))
    with store.write() as db:
        db.execute(update(ModelRow).values(waives_privacy=False))
    drain(store, "train")
    assert fresh(store, model).status == "failed"
    assert "epsilon null" in fresh(store, model.job).error


def test_a_failed_job_says_why_and_the_next_one_runs(store):
    damaged, sound = add_trips(store), add_trips(store)
    for name in files_in(store, damaged.folder):
        store.files.delete(name)
    failing, following = add_model(store, damaged), add_model(store, sound)
    worker = Worker(store, "tester")
    assert worker.work_once("train")
    assert worker.work_once("train")
    assert "missing from the storage" in fresh(store, failing.job).error
    assert fresh(store, following).status == "succeeded"


def test_a_model_deleted_while_it_trains_leaves_no_file(store):
    model = add_model(store, add_trips(store))

    def delete_it(progress):
        if progress.share > 0 and fresh(store, model):
            with store.write() as db:
                models.delete(db, model.id, "owner")

    Worker(store, "tester").run_job(claim(store), delete_it)
    assert fresh(store, model.job).status == "cancelled"
    assert files_in(store, "models") == files_in(store, "jobs") == []


def test_progress_shows_time_left_never_falls_and_stops_at_a_cancel(store):
    with store.write() as db:
        job = jobs.add(db, "train", "subject")
    attempt = Attempt(store, claim(store))
    for share in (0.1, 0.6, 0.4):
        attempt.report(Progress(share, "training", {"loss": share}))
        attempt.publish()
    job = fresh(store, job)
    assert (job.progress, job.stage, job.losses) == (0.6, "training", {"loss": 0.4})
    assert job.seconds_left > 0
    with store.write() as db:
        jobs.cancel(db, job.id)
    attempt.publish()
    with pytest.raises(LeaseLostError):
        attempt.report(Progress(0.7, "training"))


def test_a_fault_in_sizing_errors_does_not_lose_a_charged_training(store, monkeypatch):
    monkeypatch.setattr(sizing, "assessed", lambda *_: 1 / 0)
    spec = replace(
        QUICK,
        training=TrainingOptions("marginals"),
        options=MarginalsOptions(max_steps=1),
        privacy=PrivacyOptions(3),
    )
    model = add_model(store, add_trips(store, people=1500), spec)
    assert Worker(store, "tester").work_once("train")
    model = fresh(store, model)
    assert (model.status, model.guarantee["epsilon"]) == ("succeeded", 3)
    assert models.schema(store, model).spreads is None


def test_a_network_learns_from_one_shard_and_its_model_stands_for_all(tmp_path):
    with opened(tmp_path, shard_rows=300) as store:
        trips = add_trips(store, people=100)
        model = add_model(store, trips)
        drain(store, "train")
        model, edges = fresh(store, model), trips.summary["edges"]
        volumes = models.schema(store, model).volumes
        with store.read() as db:
            report = from_json(Report, store.files.get(db.find(ReportRow, model.id).file))
            assert not db.scalars(select(AnswerRow)).all()
        assert np.dot(volumes.length, volumes.samples) == edges == report.real_edges
        assert report.compared.real.edges <= 300 < edges


@pytest.mark.parametrize("unit", ["person", "sample"])
def test_without_privacy_no_person_is_split_among_shards(tmp_path, unit):
    day = pl.format("{} {}", "card_id", pl.col("started_at").str.head(10))
    simulate_city(people=60, days=5, stops=8).with_columns(tour=day).write_csv(tmp_path / "t.csv")
    with opened(tmp_path / "home") as store:
        options = ReadOptions(person="card_id", sample="tour", unit=unit)
        saved = datasets.save_file(store, tmp_path / "t.csv", "t", options, new_id("dataset"))
        with store.write() as db:
            trips = datasets.add(db, saved, "t", "owner")
        shards = datasets.sharded(store, add_model(store, trips), Rounds(), 100)
        people = shards.each(lambda shard: shard.rows["person"].n_unique())
        assert sum(people) == trips.summary["people"]
