"""Read a generation's chunks as the workers make them, with backpressure."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from sqlalchemy import and_, bindparam, case, delete, select, update

from tggan.model.core.schema import Schema
from tggan.model.writing import Format, Joiner
from tggan.store import health
from tggan.store.backend.clock import NOW
from tggan.store.backend.database import Database, Store
from tggan.store.backend.files import PIECE_BYTES
from tggan.store.errors import GenerationError, UnavailableError
from tggan.store.queue import workers
from tggan.store.queue.failures import Failure
from tggan.store.records import generations
from tggan.store.tables import ChunkRow, GenerationRow

FIRST_PAUSE, PAUSE, LONGEST_PAUSE = 0.01, 0.04, 0.25
CHECK_SECONDS = 2.0
GONE = "The stream was closed: its model was deleted or withdrawn, or it was not read for too long."

_NEXT = (
    select(GenerationRow.failure, ChunkRow.file)
    .outerjoin(
        ChunkRow,
        and_(ChunkRow.generation_id == GenerationRow.id, ChunkRow.number == bindparam("number")),
    )
    .where(GenerationRow.id == bindparam("id"))
)


def joined(joiner: Joiner, chunk: BinaryIO, format: Format) -> Iterator[bytes]:
    """A chunk's part of the file. Text passes in pieces, so that no chunk is held whole."""
    while piece := chunk.read(-1 if format == "parquet" else PIECE_BYTES):
        yield joiner.add(piece)


class Stream:
    """The bytes of one file. Call `poll` until `done`, sleeping for `pause` when it gives None.

    Always `close` it: that stops the work and frees the disk.
    """

    def __init__(self, store: Store, generation: GenerationRow, schema: Schema) -> None:
        self.store, self.generation = store, generation
        self._joiner = Joiner(schema, generation.format)
        self._number = 0
        self._pieces: Iterator[bytes] = iter(())  # of the current chunk
        self.done = False
        self._renewed = self._waiting_since = self._worker_seen = time.monotonic()

    @property
    def share(self) -> float:
        return self._number / max(self.generation.chunks, 1)

    @property
    def pause(self) -> float:
        shortest = PAUSE if self._number else FIRST_PAUSE
        return min(max(shortest, (time.monotonic() - self._waiting_since) / 10), LONGEST_PAUSE)

    def poll(self) -> bytes | None:
        """The next bytes, or None if no worker has made them yet."""
        if time.monotonic() - self._renewed > self.store.settings.stream_idle_seconds / 10:
            with self.store.write() as db:
                self._renew(db, more=0)
        while not (piece := next(self._pieces, b"")):
            if self._number == self.generation.chunks:
                self.done = True
                return self._joiner.finish()
            if file := self._next_file():
                self._pieces = self._take(file)
            else:
                self._check_for_outage()
                return None
        self._waiting_since = self._worker_seen = time.monotonic()
        return piece

    def close(self) -> None:
        self._pieces = iter(())
        # If the database is down, the stream expires by itself.
        with suppress(UnavailableError), self.store.write() as db:
            generations.delete(db, self.generation.id)

    def _next_file(self) -> str | None:
        with self.store.read() as db:
            found = db.connection().execute(
                _NEXT, {"id": self.generation.id, "number": self._number}
            )
            failure, file = found.first() or ({"message": GONE}, None)
            if failure:
                raise Failure(**failure).error()
        return file

    def _check_for_outage(self) -> None:
        """Raise if the store is down or no worker is alive."""
        unseen = time.monotonic() - self._worker_seen
        if unseen < CHECK_SECONDS:
            return
        health.ping_store(self.store)
        with self.store.read() as db:
            if workers.alive(db, "generate"):
                self._worker_seen = time.monotonic()
            elif unseen > 2 * CHECK_SECONDS:  # time enough for a dead one to be replaced
                workers.require(db, "generate")

    def _take(self, file: str) -> Iterator[bytes]:
        """Read a chunk, and let the workers make one more in its place."""
        try:
            chunk = self.store.files.open(file)
        except FileNotFoundError:
            raise GenerationError(GONE) from None
        with chunk:
            if self._number + 1 < self.generation.chunks:  # closing the stream removes the last
                self._make_room(file)
            self._number += 1
            yield from joined(self._joiner, chunk, self.generation.format)

    def _make_room(self, file: str) -> None:
        with self.store.write() as db:
            self._renew(db, more=1)
            db.connection().execute(delete(ChunkRow).where(ChunkRow.file == file))
            db.after_commit.append(lambda: self.store.files.delete(file))
            db.wake("generate")

    def _renew(self, db: Database, more: int) -> None:
        wanted = GenerationRow.wanted
        renewal = update(GenerationRow).where(GenerationRow.id == self.generation.id)
        renewal = renewal.values(
            wanted=wanted + case((wanted < GenerationRow.chunks, more), else_=0),
            expires_at=NOW + self.store.settings.stream_idle_seconds,
        )
        if not db.connection().execute(renewal).rowcount:
            raise GenerationError(GONE)
        self._renewed = time.monotonic()
