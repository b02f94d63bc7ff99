"""Run jobs in the caller's thread, for `synthesize`."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from tggan.model.core.progress import Progress
from tggan.model.errors import InputError
from tggan.model.generation.plan import Plan
from tggan.model.writing import Format
from tggan.store.backend.database import Store
from tggan.store.errors import StoreError
from tggan.store.queue import jobs, leases
from tggan.store.queue.streams import Stream
from tggan.store.records import events, generations, models
from tggan.store.tables import UNFINISHED, GenerationRow, JobRow, ModelRow, new_id
from tggan.worker.runtime.worker import Worker


class LocalRunner:
    """A service on the same store may take some of the work. This then waits for it."""

    def __init__(self, store: Store, on_progress: Callable[[Progress], None] | None = None) -> None:
        self.store, self.actor = store, events.local_actor()
        self.report = on_progress or (lambda _: None)
        self._worker = Worker(store, new_id("worker"))
        self._worker.heartbeat.start()

    def close(self) -> None:
        self._worker.heartbeat.stop()

    def train(self, dataset_id: str, spec: models.TrainingSpec) -> ModelRow:
        with self.store.write() as db:
            model = models.add_version(db, dataset_id, spec, self.actor)
            claimed = leases.claim(db, "train", self._worker.id, model.job_id)
        self.run_to_end(str(model.job_id), claimed)
        with self.store.read() as db:
            return models.get(db, model.id)

    def run_to_end(self, job_id: str, claimed: JobRow | None = None) -> None:
        """Return once the job has succeeded. If it has not, raise with its reason."""
        error = None
        with self._cancelling(job_id):
            while True:
                if claimed:
                    error = self._worker.run_job(claimed, self.report)
                with self.store.write() as db:
                    job = jobs.get(db, job_id)
                    claimed = leases.claim(db, job.queue, self._worker.id, job_id)
                if job.status not in UNFINISHED:
                    break
                if not claimed:
                    self.report(Progress(job.progress, job.stage or job.status, job.losses))
                    time.sleep(0.2)
        if isinstance(error, InputError):
            raise error
        if job.status != "succeeded":
            raise StoreError(job.error or "The job was cancelled.") from error

    def generate(
        self, model: ModelRow, plan: Plan, format: Format, write: Callable[[bytes], object]
    ) -> int:
        """Pass the bytes of a stream to `write`, and give the number of its edges."""
        with self.store.write() as db:
            generation = generations.add_stream(db, model, plan, format, worker_count=1)
            details = generations.event_details(plan, format)
            events.record(db, self.actor, "model.downloaded", model.id, **details)
        schema = models.schema(self.store, model)
        with closing(Stream(self.store, generation, schema)) as stream:
            while not stream.done:
                if (piece := stream.poll()) is not None:
                    write(piece)
                    self.report(Progress(stream.share, "generating"))
                elif not self._worker.make_chunk(generation.id):
                    time.sleep(stream.pause)
            with self.store.read() as db:
                return db.find(GenerationRow, generation.id).edges

    @contextmanager
    def _cancelling(self, job_id: str) -> Iterator[None]:
        """After Ctrl-C, no later service should take the job up."""
        try:
            yield
        except BaseException:
            with suppress(StoreError), self.store.write() as db:
                jobs.cancel(db, job_id)
            raise
