"""The order of claims. Each test says what a turn took, so none depends on a clock."""

from collections import Counter

import pytest
from sqlalchemy import delete, update

from tests.stores import add_stored, fresh, open_stream, opened, trained
from tggan.model.generation import plan
from tggan.store.queue import chunks, jobs, leases, turns
from tggan.store.tables import GenerationRow, JobRow, ShareRow
from tggan.worker.jobs import joining
from tggan.worker.runtime.worker import Worker

MANY = {"samples": 10**5}


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def shared(request, tmp_path_factory):
    url = request.param == "postgres" and request.getfixturevalue("postgres").new_database()
    with opened(tmp_path_factory.mktemp("turns"), database_url=url or None) as store:
        yield store, trained(store)


@pytest.fixture
def store(shared, monkeypatch):
    for name in ("FIRST_CHUNK_EDGES", "CHUNK_EDGES", "LARGEST_CHUNK_EDGES"):
        monkeypatch.setattr(plan, name, 100)
    with shared[0].write() as db:
        for table in (GenerationRow, JobRow, ShareRow):
            db.execute(delete(table))
    return shared[0]


@pytest.fixture
def model(shared):
    return shared[1]


class Claimer:
    """A worker that does no work, and is charged as `seconds` says."""

    def __init__(self, store, seconds=lambda turn: 0.125):
        self.store, self.seconds, self.last = store, seconds, None

    def take(self, count):
        taken = []
        for _ in range(count):
            with self.store.write() as db:
                turn, work = turns.claim(db, "tester", self.last)
                if isinstance(work, chunks.Claim):
                    work.chunk.file, work.chunk.lease_until = work.file, None
            self.last = turn, self.seconds(turn)
            taken.append(turn)
        return taken

    def keys(self, count):
        return "".join(turn.key for turn in self.take(count))


def test_a_key_with_many_requests_gets_as_many_turns_as_a_key_with_one(store, model):
    for _ in range(6):
        open_stream(store, model, key="a")
        add_stored(store, model, key="a", **MANY)
    add_stored(store, model, key="b", **MANY)
    open_stream(store, model, key="c", worker_count=10, **MANY)
    assert Claimer(store).keys(15) == "abc" * 5


def test_keys_share_seconds_and_not_chunks(store, model):
    for key in "ab":
        add_stored(store, model, key=key, **MANY)
    slow_a = Claimer(store, lambda turn: 1.0 if turn.key == "a" else 0.25)
    assert slow_a.keys(15) == "abbbb" * 3


def test_a_keys_long_chunks_leave_a_worker_to_its_short_ones(store, model):
    add_stored(store, model, key="a", **MANY)
    for _ in range(4):
        open_stream(store, model, key="a", samples=1)
    with store.write() as db:
        chunks.claim(db, "busy", GenerationRow.stored)
    assert [turn.lane for turn in Claimer(store).take(5)] == ["first rows"] * 4 + ["stored"]


def test_a_newcomer_goes_first_but_cannot_claim_the_time_that_it_was_away(store, model):
    claimer = Claimer(store)
    add_stored(store, model, key="a", **MANY)
    claimer.take(20)
    add_stored(store, model, key="b", **MANY)
    assert claimer.keys(11) == "b" * 5 + "ab" * 3


def test_a_turn_that_waited_out_an_outage_does_not_bar_its_key(store, model):
    for key in "ab":
        add_stored(store, model, key=key, **MANY)
    assert Claimer(store, lambda turn: 3600 if turn.key == "a" else 5).keys(4) == "abba"


def test_a_keys_first_rows_go_first_and_starve_none_of_its_other_work(store, model):
    one, two = (add_stored(store, model, key="a", **MANY) for _ in range(2))
    open_stream(store, model, key="a", worker_count=20, **MANY)
    for _ in range(8):
        open_stream(store, model, key="a", samples=1)
    lanes = [turn.lane for turn in Claimer(store).take(12)]
    assert lanes[0] == "first rows"
    assert Counter(lanes) == dict.fromkeys(turns.LANES, 4)
    assert [fresh(store, each).issued for each in (one, two)] == [2, 2]


def test_neither_jobs_nor_abandoned_chunks_jump_the_queue(store, model):
    for _ in range(3):
        add_stored(store, model, key="a", samples=1)
    with store.write() as db:
        while chunks.claim(db, "dead", GenerationRow.key_id == "a"):
            pass
        leases.requeue_all(db, "dead", "It died.")
        db.execute(update(JobRow).values(blocked=False))
    add_stored(store, model, key="b", **MANY)
    assert Claimer(store).keys(14) == "ab" * 6 + "bb"


@pytest.mark.parametrize(("samples", "within"), [(1, True), (150, False)])
def test_a_long_join_lets_another_key_in_but_never_waits_for_a_longer_one(
    store, model, monkeypatch, samples, within
):
    monkeypatch.setattr(joining, "TURN_SECONDS", 0)
    worker, first = Worker(store, "tester"), add_stored(store, model, key="a", samples=100)
    while worker.make_chunk(first.id):
        pass
    with store.write() as db:
        job = leases.claim(db, "generate", "tester")
        db.add(ShareRow(name="a", seconds=1000))
    other = add_stored(store, model, key="b", samples=samples)
    assert worker.run_job(job) is None
    assert (fresh(store, first).status, fresh(store, other).made) == ("succeeded", other.chunks)
    with store.read() as db:
        assert (jobs.get(db, other.job_id).status == "succeeded") == within
