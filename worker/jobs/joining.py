"""The job that joins a stored generation's chunks into one file."""

import time
from collections.abc import Iterator
from itertools import chain, islice
from typing import Protocol

from tggan.model.core.progress import Progress
from tggan.model.writing import Joiner
from tggan.store.errors import LeaseLostError
from tggan.store.queue import chunks
from tggan.store.queue.streams import joined
from tggan.store.queue.turns import Joining
from tggan.store.records import models
from tggan.store.tables import GenerationRow
from tggan.worker.jobs.attempt import Attempt

TURN_SECONDS = 0.05
WAIT_SECONDS = 0.02
SIZE_MARGIN = 3  # chunks after the first are planned to be of one size, but may come out larger


class GenerationWorker(Protocol):
    def make_chunk(self, generation_id: str) -> bool: ...

    def take_turn(self, joining: Joining) -> bool: ...


def join(attempt: Attempt, worker: GenerationWorker) -> None:
    store = attempt.store
    with store.read() as db:
        generation = db.find(GenerationRow, attempt.job.subject_id)
        model = models.get(db, generation.model_id)
    joiner = Joiner(models.schema(store, model), generation.format)

    files = _files_in_order(attempt, generation, worker)
    first = list(islice(files, 3))
    most = SIZE_MARGIN * generation.chunks * max(map(store.files.size, first), default=0)

    def pieces() -> Iterator[bytes]:
        for file in chain(first, files):
            with store.files.open(file) as chunk:
                yield from joined(joiner, chunk, generation.format)
        yield joiner.finish()

    name = f"generations/{generation.id}/result-{attempt.job.attempt}"
    size = store.files.put_pieces(name, pieces(), most)
    with attempt.finish() as db:
        done = db.find(GenerationRow, generation.id, lock=True)
        done.file, done.size = name, size


def _files_in_order(
    attempt: Attempt, generation: GenerationRow, worker: GenerationWorker
) -> Iterator[str]:
    number, turn_began = 0, time.monotonic()
    while number < generation.chunks:
        with attempt.store.read() as db:
            if not attempt.lease.is_held(db):
                raise LeaseLostError
            made = db.find(GenerationRow, generation.id).made
            file = chunks.file(db, generation.id, number)
        attempt.report(Progress(chunks.share(generation, made, number), "generating"))
        if file:
            yield file
            number += 1
        elif not worker.make_chunk(generation.id):
            time.sleep(WAIT_SECONDS)
        # A large result takes minutes, and others must not wait for it.
        if number < generation.chunks and time.monotonic() - turn_began >= TURN_SECONDS:
            while worker.take_turn(Joining(attempt.job, generation.chunks - number)):
                attempt.report(attempt.progress)  # raises if the job is to stop
            turn_began = time.monotonic()
