"""The charged step of a private training, and the workers that share its shards."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sqlalchemy import func, select, text, update

from tests.model.privacy.riders import Seeded
from tests.stores import QUICK, add_model, add_trips, fresh, opened, until
from tggan.model.core.shards import Shards
from tggan.model.errors import InputError
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.privacy import measurement
from tggan.model.privacy.accounting.cost import Cost
from tggan.model.simulation.city import simulate_city
from tggan.store.errors import LeaseLostError
from tggan.store.queue import answers, jobs, leases, workers
from tggan.store.records import datasets, ledger
from tggan.store.records.measurements import MeasurementSpec
from tggan.store.tables import AnswerRow, HelperRow, JobRow, new_id
from tggan.worker.jobs import measuring
from tggan.worker.jobs.attempt import Attempt
from tggan.worker.rounds import crew
from tggan.worker.rounds.following import Follower, NotNeededError
from tggan.worker.rounds.leading import Leader
from tggan.worker.rounds.waiting import DivergedError
from tggan.worker.runtime.worker import Worker

PRIVATE = replace(QUICK, privacy=PrivacyOptions(6.0))


class Draws(Counter):
    """How often each step's noise was drawn. `before` has something to do at some steps."""

    def __init__(self):
        super().__init__()
        self.before = {}


@pytest.fixture
def draws(monkeypatch):
    drawn = Draws()

    class Counted(Seeded):
        def _noise(self, name, count):
            drawn.before.pop(name, lambda: None)()
            drawn[name] += 1
            return super()._noise(name, count)

    monkeypatch.setattr(measurement, "Curator", Counted)
    return drawn


@pytest.fixture
def sqlite(tmp_path):
    with opened(tmp_path) as store:
        yield store


def run(store, model):
    """As a new attempt, if a worker had the job."""
    with store.write() as db:
        db.find(JobRow, model.job_id).lease_until = None
        db.flush()
        job = leases.claim(db, "train", "leader", model.job_id)
    return measuring.measured(Attempt(store, job), model)


def charges(store):
    with store.read() as db:
        return ledger.view(db, "default").charges


def states(store):
    return [charge.state for charge in charges(store)]


def rows_in(store, *tables):
    with store.read() as db:
        return sum(db.scalar(select(func.count()).select_from(table)) for table in tables)


def crash():
    raise MemoryError


def test_one_charge_before_any_draw_lasts_through_a_crash_and_a_cancel(sqlite, draws):
    store, during = sqlite, []
    trips = add_trips(store, people=300)
    first = add_model(store, trips, PRIVATE)

    def cancel():
        with store.write() as db:
            jobs.cancel(db, first.job_id)

    draws.before = {
        "head count": lambda: during.extend(states(store)),
        "nodes": crash,
        "balance": cancel,
    }
    for ending in (MemoryError, LeaseLostError):
        with pytest.raises(ending):
            run(store, first)
    assert (during, states(store)) == (["measuring"], ["paused"])
    tables = run(store, add_model(store, trips, PRIVATE))

    # The one draw that is made again was never kept, and so never used.
    assert draws == dict.fromkeys(tables.findings.costs, 1) | {"balance": 2}
    assert (states(store), rows_in(store, AnswerRow)) == (["measured"], 0)
    store.files.delete_folder("datasets")
    assert run(store, add_model(store, trips, PRIVATE)).to_bytes() == tables.to_bytes()


def test_kept_answers_to_other_questions_are_never_used_and_stay_spent(sqlite, draws):
    model = add_model(sqlite, add_trips(sqlite, people=300), PRIVATE)
    draws.before = {"layout": crash}
    with pytest.raises(MemoryError):
        run(sqlite, model)
    with sqlite.write() as db:
        db.execute(update(AnswerRow).filter_by(number=2).values(step="of another release"))
    draws.before = {"layout": crash}
    with pytest.raises(MemoryError):
        run(sqlite, model)
    assert (states(sqlite), draws["head count"]) == (["spent", "measuring"], 2)


def test_a_helper_takes_shards_until_it_is_lost_and_changes_no_table(tmp_path, postgres, draws):
    with opened(tmp_path, database_url=postgres.new_database(), shard_rows=500) as store:
        trips, helper, seen = add_trips(store, people=250), Worker(store, "helper"), []
        model = add_model(store, trips, PRIVATE)
        with store.write() as db:
            workers.register(db, helper.id, "train", seconds=600)

        def lose_helper():
            with store.write() as db:
                row = db.scalars(select(HelperRow)).one()
                seen.append((row.shards, row.step))
                logged = "SELECT relpersistence FROM pg_class WHERE oid = 'helpers'::regclass"
                assert db.scalar(text(logged)) == "u"
                leases.requeue_all(db, helper.id, "Killed.")
                workers.unregister(db, helper.id)

        def help_once():
            until(lambda: rows_in(store, HelperRow) and helper.work_once("train"))

        draws.before = {"balance": lose_helper}
        with ThreadPoolExecutor(1) as thread:
            helping = thread.submit(help_once)
            shared = run(store, model)
            helping.result()

        ((shards, step),) = seen
        assert len(shards) >= 2
        assert "balance" in step
        assert set(draws.values()) == {1}
        assert rows_in(store, HelperRow, AnswerRow) == 0
        alone = measurement.measure(datasets.load(store, trips), MeasurementSpec.of(model).request)
        assert shared.to_bytes() == alone.to_bytes()
        assert fresh(store, model.job).attempt == 1


@pytest.mark.parametrize(("cut", "takes"), [(4, {2, 3}), (5, set()), (3, set())])
def test_a_helper_that_cuts_the_shards_in_another_way_counts_no_row(
    sqlite, monkeypatch, cut, takes
):
    monkeypatch.setattr(crew, "JOINING_SECONDS", 600)
    trips, by_leader = add_trips(sqlite, people=20), set()
    model = add_model(sqlite, trips)
    with sqlite.write() as db:
        leader = Leader(Attempt(sqlite, leases.claim(db, "train", "leader", model.job_id)))
        workers.register(db, "helper", "train", seconds=600)
        answers.open_series(db, "series", trips.id)

    def counted(rounds, count, made):
        rows = np.array_split(np.arange(60), count)
        shards = Shards(count, lambda at: made(at) or rows[at], lambda: rows[0][:0], rounds)
        return shards.total("rows", lambda own: np.bincount(own, minlength=60))

    def claim():
        with sqlite.write() as db:
            return rows_in(sqlite, HelperRow) and leases.claim(db, "train", "helper")

    def help_once():
        attempt = Attempt(sqlite, until(claim))
        with suppress(NotNeededError, DivergedError):
            counted(Follower(attempt, "series"), cut, lambda _: None)
        with attempt.finish():
            pass

    with ThreadPoolExecutor(1) as thread, leader.leading("series"):
        helping = thread.submit(help_once)
        assert counted(leader, 4, by_leader.add).tolist() == [1] * 60
    helping.result()
    assert by_leader == {0, 1, 2, 3} - takes


def test_a_dataset_that_cannot_be_read_is_not_charged(sqlite):
    model = add_model(sqlite, add_trips(sqlite, people=300), PRIVATE)
    sqlite.files.delete_folder("datasets")
    with pytest.raises(FileNotFoundError):
        run(sqlite, model)
    assert states(sqlite) == ["reserved"]


def test_a_measurement_that_keeps_no_node_is_charged_only_for_what_it_drew(sqlite, tmp_path):
    # Enough people at each node that only the noisy threshold can tell.
    group = pl.format("Stop {}", pl.col("card_id").rank("dense") // 5)
    rows = simulate_city(people=300, days=5).with_columns(origin=group, destination=group + "b")
    rows.write_csv(path := tmp_path / "sparse.csv")
    saved = datasets.save_file(sqlite, path, "sparse", ReadOptions(), new_id("dataset"))
    with sqlite.write() as db:
        trips = datasets.add(db, saved, "sparse", "owner")
    with pytest.raises(InputError, match="Only the steps that found this out were charged"):
        run(sqlite, add_model(sqlite, trips, PRIVATE))
    (charge,) = charges(sqlite)
    assert 0 < charge.rho < 0.7 * Cost.allowed_by(6, 1e-6).rho
    assert charge.state == "spent"
