"""The last step of a stored generation: its chunks become one file."""

import time
from collections.abc import Callable, Iterator

from tggan.model.progress import Progress
from tggan.model.writing import Joiner
from tggan.store import chunks, models
from tggan.store.errors import GenerationError
from tggan.store.tables import GenerationRow
from tggan.worker.attempt import Attempt

TURN_SECONDS = 0.1


def join(attempt: Attempt, serve_a_stream: Callable[[], object]) -> None:
    store = attempt.store
    with store.read() as db:
        generation = db.find(GenerationRow, attempt.job.subject_id)
        model = models.get(db, generation.model_id)
        files = chunks.files(db, generation.id)
    if len(files) != generation.chunks:
        raise GenerationError("Part of the result is missing. Ask for it again.")
    joiner = Joiner(models.schema(store, model), generation.format)

    def pieces() -> Iterator[bytes]:
        turn_began = time.monotonic()
        for done, file in enumerate(files):
            share = chunks.MAKING_SHARE + (1 - chunks.MAKING_SHARE) * done / len(files)
            attempt.report(Progress(share, "joining"))
            yield joiner.add(store.files.get(file))
            # A large result takes minutes, and streams must not wait for it.
            if time.monotonic() - turn_began > TURN_SECONDS:
                serve_a_stream()
                turn_began = time.monotonic()
        yield joiner.finish()

    name = f"generations/{generation.id}/result-{attempt.job.attempt}"
    size = store.files.put_pieces(name, pieces())
    with attempt.finish() as db:
        generation = db.find(GenerationRow, generation.id, lock=True)
        generation.file, generation.size = name, size
