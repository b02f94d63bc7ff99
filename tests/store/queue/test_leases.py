from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from tests.stores import add_model, add_trips, fresh, opened
from tggan.store import health
from tggan.store.errors import ConflictError, LeaseLostError, NotFoundError
from tggan.store.queue import jobs, leases, totals
from tggan.store.queue.leases import Lease
from tggan.store.records import models
from tggan.store.tables import JobRow


def add(store, kind="train"):
    with store.write() as db:
        return jobs.add(db, kind, "subject")


def claim(store, worker_id="one"):
    with store.write() as db:
        return leases.claim(db, "train", worker_id)


def let_leases_run_out(store):
    with store.write() as db:
        db.execute(update(JobRow).where(JobRow.lease_until.is_not(None)).values(lease_until=0))
        leases.reclaim_expired(db)


def test_each_job_goes_to_exactly_one_of_many_workers(store):
    added = [add(store).id for _ in range(40)]

    def take_all(worker_id):
        return [job.id for job in iter(lambda: claim(store, worker_id), None)]

    with ThreadPoolExecutor(6) as threads:
        taken = [job for mine in threads.map(take_all, "abcdef") for job in mine]
    assert sorted(taken) == sorted(added)


def test_a_report_never_goes_ahead_of_a_training(store):
    report, training = add(store, "report"), add(store)
    assert [claim(store).id, claim(store).id] == [training.id, report.id]


def test_a_live_lease_is_left_alone(store):
    add(store)
    job = claim(store)
    with store.write() as db:
        leases.reclaim_expired(db)
        Lease.of(job).fence(db, progress=0.5)
    assert claim(store, "two") is None
    assert fresh(store, job).progress == 0.5


def test_a_worker_that_lost_its_lease_can_write_nothing(store):
    add(store)
    first = claim(store)
    let_leases_run_out(store)
    with pytest.raises(LeaseLostError), store.write() as db:
        Lease.of(first).fence(db)
    second = claim(store, "two")
    with pytest.raises(LeaseLostError), store.write() as db:
        Lease.of(first).fence(db, progress=0.9)
    with store.write() as db:
        leases.requeue(db, Lease.of(first), "It died.")
    job = fresh(store, second)
    assert (job.status, job.attempt, job.worker_id, job.progress) == ("running", 2, "two", 0)


def test_a_job_that_loses_its_worker_every_time_fails_and_the_next_one_runs(store):
    poison, other = add(store), add(store, "report")
    for _ in range(store.settings.max_attempts):
        assert claim(store).id == poison.id
        let_leases_run_out(store)
    assert fresh(store, poison).status == "failed"
    assert "tried 3 times" in fresh(store, poison).error
    assert claim(store).id == other.id


def test_handing_a_job_back_never_counts_against_it(store):
    job = add(store)
    for _ in range(2 * store.settings.max_attempts):
        claim(store)
        with store.write() as db:
            leases.requeue_all(db, "one", death=None)
    assert (fresh(store, job).status, fresh(store, job).deaths) == ("queued", 0)


def test_a_cancelled_job_ends_once_and_is_never_taken_again(store):
    add(store)
    job = claim(store)
    for _ in range(2):
        with store.write() as db:
            assert jobs.cancel(db, job.id).status == "cancelled"
    with pytest.raises(LeaseLostError), store.write() as db:
        Lease.of(job).fence(db)
    let_leases_run_out(store)
    assert claim(store) is None
    with store.read() as db:
        assert {ending: count for ending, (count, _) in totals.job_times(db).items()} == {
            ("train", "cancelled"): 1
        }


def test_only_a_finished_job_can_be_deleted(store):
    job = add(store)
    with pytest.raises(ConflictError, match="Cancel it"), store.write() as db:
        jobs.delete(db, job.id)
    with store.write() as db:
        jobs.cancel(db, job.id)
        jobs.delete(db, job.id)
    assert fresh(store, job) is None


def test_an_id_with_a_nul_in_it_is_simply_not_found(store):
    with pytest.raises(NotFoundError), store.read() as db:
        jobs.get(db, "job\0")


def test_queue_depths_count_what_waits_and_what_runs(store):
    for _ in range(3):
        add(store)
    claim(store)
    with store.read() as db:
        depths = health.queue_depths(db)
    assert (depths["train", "queued"], depths["train", "running"]) == (2, 1)
    assert depths["generate", "queued"] == 0


@pytest.fixture
def on_postgres(tmp_path, postgres):
    """Only there can a worker commit in the middle of another's transaction."""
    with opened(tmp_path, database_url=postgres.new_database()) as store:
        yield store


def test_a_job_claimed_while_its_model_is_deleted_loses_its_lease(on_postgres):
    store = on_postgres
    queued = add_model(store, add_trips(store))
    with store.write() as db:
        model = models.get(db, queued.id)  # with its job, which nobody holds yet
        job = claim(store)
        models.delete(db, model.id, "owner")
    assert (fresh(store, job).status, fresh(store, job).lease_until) == ("cancelled", None)
    with pytest.raises(LeaseLostError), store.write() as db:
        Lease.of(job).fence(db)
    let_leases_run_out(store)
    assert claim(store) is None


def test_a_job_read_before_another_attempt_at_it_is_claimed_as_a_new_attempt(on_postgres):
    store = on_postgres
    added = add(store)
    with store.write() as db:
        seen = jobs.get(db, added.id)
        first = claim(store)
        let_leases_run_out(store)
        second = leases.claim(db, "train", "two", seen.id)
    assert (first.attempt, second.attempt) == (1, 2)
    with pytest.raises(LeaseLostError), store.write() as db:
        Lease.of(first).fence(db)
