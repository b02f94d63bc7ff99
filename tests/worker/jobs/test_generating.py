import io
import shutil

import polars as pl
import pytest
from sqlalchemy import select, true

from tests.stores import (
    add_stored,
    drain,
    files_in,
    fresh,
    open_stream,
    opened,
    read_stream,
    trained,
)
from tggan.model.errors import InputError, TooLargeError
from tggan.model.generation import plan
from tggan.store.errors import (
    ConflictError,
    DiskFullError,
    GenerationError,
    LeaseLostError,
    UnavailableError,
)
from tggan.store.queue import chunks, jobs, leases, streams, totals, workers
from tggan.store.queue.failures import Failure
from tggan.store.records import generations
from tggan.store.tables import ChunkRow
from tggan.worker.jobs import generating
from tggan.worker.runtime.worker import Worker


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    for name in ("FIRST_CHUNK_EDGES", "CHUNK_EDGES", "LARGEST_CHUNK_EDGES"):
        monkeypatch.setattr(plan, name, 100)


@pytest.fixture
def model(store):
    return trained(store)


@pytest.fixture
def worker(store):
    return Worker(store, "tester")


def claim(store, worker_id="other"):
    with store.write() as db:
        return chunks.claim(db, worker_id, true())


def result(store, generation, start=0):
    generation = fresh(store, generation)
    return b"".join(generations.read(store, generation, start, generations.result(generation)[1]))


def test_a_stored_result_has_the_bytes_of_the_stream_in_every_format(store, model, worker):
    for format in ("csv", "json", "ndjson", "parquet", "graphs"):
        streamed = read_stream(open_stream(store, model, format), worker)
        stored = add_stored(store, model, format)
        assert stored.chunks > 3
        drain(store, "generate")
        assert result(store, stored) == streamed
        assert result(store, stored, start=1000) == streamed[1000:]
        assert files_in(store, f"generations/{stored.id}") == [fresh(store, stored).file]


def test_the_bytes_do_not_depend_on_the_size_of_the_pieces(store, model, worker, monkeypatch):
    formats = ("csv", "json", "ndjson", "parquet", "graphs", "graphs_json")
    whole = [read_stream(open_stream(store, model, format), worker) for format in formats]
    monkeypatch.setattr(streams, "PIECE_BYTES", 37)
    assert [read_stream(open_stream(store, model, format), worker) for format in formats] == whole


def test_chunks_made_out_of_order_by_several_workers_give_the_same_bytes(store, model, worker):
    alone = read_stream(open_stream(store, model), worker)
    stored = add_stored(store, model)
    for taken in reversed([claim(store, f"worker {n}") for n in range(stored.chunks)]):
        with pytest.raises(ConflictError, match="still being made"):
            result(store, stored)
        edges = generating.make(store, taken)
        with store.write() as db:
            chunks.finish(db, taken, edges)
    drain(store, "generate")
    assert result(store, stored) == alone
    rows = len(pl.read_csv(io.BytesIO(alone)))
    with store.read() as db:
        assert (fresh(store, stored).edges, totals.edges_generated(db)) == (rows, 2 * rows)


def test_with_several_workers_joining_starts_before_the_last_chunks(store, model, worker):
    alone = read_stream(open_stream(store, model, samples=1000), worker)
    with store.write() as db:
        for name in ("one", "two"):
            workers.register(db, name, "generate", 300)
    stored = add_stored(store, model, samples=1000)
    while fresh(store, stored.job).blocked:
        worker.work_once("generate")
    assert fresh(store, stored).made < stored.chunks
    worker.work_once("generate")
    assert result(store, stored) == alone


def test_a_stream_that_nobody_reads_holds_a_few_chunks_and_no_worker(store, model, worker):
    stream = open_stream(store, model, samples=10**8)
    drain(store, "generate")
    assert len(files_in(store, "generations")) == 3
    assert stream.poll()
    drain(store, "generate")
    assert len(files_in(store, "generations")) == 3
    stream.close()
    assert files_in(store, "generations") == []
    assert not worker.work_once("generate")


def test_a_chunk_that_is_finished_after_its_stream_closed_is_removed(store, model, worker):
    stream = open_stream(store, model)
    stream.poll()
    worker.take_turn()
    late = claim(store)
    stream.close()
    worker.finish_chunk(late)
    assert files_in(store, "generations") == []


def test_the_chunk_of_a_dead_worker_is_made_again(store, model, worker):
    whole = read_stream(open_stream(store, model), worker)
    stream = open_stream(store, model)
    lost = claim(store)
    with store.write() as db:
        leases.requeue_all(db, "other", "It died.")
    with pytest.raises(LeaseLostError), store.write() as db:
        chunks.finish(db, lost, 5)
    assert read_stream(stream, worker) == whole


def test_a_chunk_that_kills_every_worker_fails_its_generation(store, model):
    stored = add_stored(store, model)
    for _ in range(store.settings.max_attempts):
        assert claim(store).chunk.number == 0
        with store.write() as db:
            leases.requeue_all(db, "other", "It died.")
    drain(store, "generate")
    assert fresh(store, stored).status == "failed"
    assert "3 workers were lost" in fresh(store, stored.job).error


def test_a_damaged_model_breaks_the_stream_with_no_detail(store, model, worker):
    store.files.put(f"{model.folder}/weights.safetensors", b"damaged")
    with pytest.raises(GenerationError, match="log has the details"):
        read_stream(open_stream(store, model), worker)


def test_a_request_that_only_a_worker_can_refuse_is_still_the_callers_fault(store, model):
    stream, taken = open_stream(store, model), claim(store)
    with store.write() as db:
        chunks.fail(db, taken, Failure.of(InputError("Ask for less.", "samples"), for_owner=False))
    with pytest.raises(InputError, match="Ask for less") as refusal:
        read_stream(stream)
    assert refusal.value.field == "samples"


def test_cancelling_a_stored_generation_stops_it_and_frees_the_disk(store, model, worker):
    stored = add_stored(store, model, samples=10**6)
    worker.work_once("generate")
    worker.work_once("generate")
    assert 0 < fresh(store, stored.job).progress < 0.1
    with store.write() as db:
        jobs.cancel(db, stored.job_id)
        assert db.scalars(select(ChunkRow)).all() == []
    assert not worker.work_once("generate")
    assert files_in(store, "generations") == []


def test_with_no_worker_a_stream_is_refused_or_else_given_up(store, model, monkeypatch):
    with pytest.raises(UnavailableError, match="tggan worker --queue generate"):
        open_stream(store, model, worker_count=None)
    monkeypatch.setattr(streams, "CHECK_SECONDS", 0.01)
    with pytest.raises(UnavailableError, match="No worker"):
        read_stream(open_stream(store, model))


def test_a_stored_result_past_the_limit_is_refused(tmp_path):
    with opened(tmp_path, max_stored_edges=1000) as store:
        model = trained(store)
        with pytest.raises(TooLargeError, match="at most 1,000"):
            add_stored(store, model, samples=5000)


def test_a_full_disk_fails_the_work_clearly_and_damages_nothing(store, model, worker, monkeypatch):
    whole = read_stream(open_stream(store, model), worker)
    stream, stored = open_stream(store, model), add_stored(store, model)
    with monkeypatch.context() as patch:
        full = shutil.disk_usage("/")._replace(free=0)
        patch.setattr(shutil, "disk_usage", lambda _: full)
        drain(store, "generate")
        with pytest.raises(DiskFullError):
            read_stream(stream)
    assert "disk is full" in fresh(store, stored.job).error
    assert files_in(store, "generations") == []
    assert read_stream(open_stream(store, model), worker) == whole
