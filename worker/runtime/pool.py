"""Supervise worker processes: replace one that dies, and requeue its work."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from tggan.store import sweep
from tggan.store.backend import forking
from tggan.store.backend.database import Store
from tggan.store.backend.migrate import migrate
from tggan.store.backend.retry import retry_at_startup
from tggan.store.errors import UnavailableError
from tggan.store.logs import get_logger
from tggan.store.queue import leases, workers
from tggan.store.tables import Queue, new_id
from tggan.worker.runtime import gpus, process

# What workers share with the fork server: all that the default engines need, and never torch.
SHARED_MODULES = (
    "tggan.worker.runtime.process",
    "tggan.worker.jobs.training",
    "tggan.worker.jobs.measuring",
    "tggan.worker.jobs.helping",
    "tggan.worker.jobs.sizing",
    "tggan.model.engines.ties",
)
START_SECONDS = 15.0  # a new process counts as alive for this long before its first heartbeat
STOP_SECONDS = 8.0
CRASH_PAUSE_SECONDS = 10.0  # so that a worker that cannot start shows as down
SWEEPS_BETWEEN_LISTINGS = 20
ONE_THREAD = dict.fromkeys(
    ("MKL_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1"
)

log = get_logger(__name__)


class SupervisedProcess:
    """One worker process, which is replaced when it ends."""

    def __init__(self, store: Store, queue: Queue, gpu: str, wake_by_pipe: bool) -> None:
        self.store, self.queue, self.worker_id = store, queue, new_id("worker")
        self.process: BaseProcess | None = None  # until the supervising thread starts it
        self._start_at = 0.0
        self._wake_ups = None
        if wake_by_pipe:
            self._wake_ups = Connection(os.dup(store.broker.pipe(queue)), writable=False)
        self._environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("CELERY_")},
            **ONE_THREAD,
            **store.settings.as_environment(),
            "CUDA_VISIBLE_DEVICES": gpu,
        }
        self._register()

    def keep_running(self) -> None:
        """If the process has ended, requeue its work, and start another."""
        if self.process and (code := self.process.exitcode) is not None:
            ended, self.worker_id, self.process = self.worker_id, new_id("worker"), None
            if code:
                log.warning("worker ended", worker_id=ended, exit_code=code)
            if code > 0 and code != forking.SERVER_LOST:
                self._start_at = time.monotonic() + CRASH_PAUSE_SECONDS
            else:
                self._register()  # first, so that the queue is never seen without a worker
            self.release(ended, _cause_of_death(code))
        if not self.process and time.monotonic() >= self._start_at:
            arguments = self.queue, self.worker_id, self._environment, self._wake_ups
            self.process = forking.fork(process.main, *arguments)

    def release(self, worker_id: str, death: str | None) -> None:
        """Free what an ended process held. Failing that, its leases run out."""
        with suppress(UnavailableError), self.store.write() as db:
            leases.requeue_all(db, worker_id, death)
            workers.unregister(db, worker_id)

    def _register(self) -> None:
        with suppress(UnavailableError), self.store.write() as db:
            workers.register(db, self.worker_id, self.queue, START_SECONDS)


@contextmanager
def running(
    store: Store, sizes: dict[Queue, int | None], wake_by_pipe: bool = False
) -> Iterator[list[SupervisedProcess]]:
    """Keep so many processes on each queue. None is a few, and at least one for each GPU.

    Set `wake_by_pipe` if their work is added through this same `store`, which then wakes them.
    """
    forking.preload(*SHARED_MODULES)
    retry_at_startup(migrate, store)
    found = gpus.usable() if sizes else []
    # The default engines use no GPU, so a machine that has one runs no fewer processes.
    usual: dict[Queue, int] = {"train": 1, "generate": min(_cores(), 4)}
    children = [
        SupervisedProcess(store, queue, found[number % len(found)] if found else "", wake_by_pipe)
        for queue, size in sizes.items()
        for number in range(max(len(found), usual[queue]) if size is None else size)
    ]
    stopped = threading.Event()
    supervisor = threading.Thread(target=_supervise, args=(children, stopped), daemon=True)
    supervisor.start()
    threading.Thread(target=_sweep, args=(store, stopped), daemon=True).start()
    try:
        yield children
    finally:
        stopped.set()
        supervisor.join()
        _stop(children)


@contextmanager
def embedded(store: Store) -> Iterator[list[SupervisedProcess]]:
    """The workers of `tggan serve`. With a broker it has none."""
    settings = store.settings
    sizes: dict[Queue, int | None] = {
        "generate": settings.generate_workers,
        "train": settings.train_workers,
    }
    with running(store, {} if settings.broker_url else sizes, wake_by_pipe=True) as children:
        yield children


def run(store: Store, queues: Sequence[Queue], processes: int | None = None) -> None:
    """`tggan worker`: work until SIGTERM or Ctrl-C."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), running(store, dict.fromkeys(queues, processes)):
        threading.Event().wait()


def _supervise(children: list[SupervisedProcess], stopped: threading.Event) -> None:
    while not stopped.is_set():
        for child in children:
            try:
                child.keep_running()
            except Exception:  # such as no memory for a process; the next round tries again
                log.exception("a worker could not be started")
                stopped.wait(1)
        stopped.wait(0.1)


def _cause_of_death(code: int) -> str | None:
    if code in (0, -signal.SIGTERM, forking.SERVER_LOST):
        return None
    if code == -signal.SIGKILL:
        return (
            "Its worker was killed, most likely for running out of memory. Give the workers more, "
            "or use less data or a smaller network."
        )
    how = f"the signal {signal.strsignal(-code)}" if code < 0 else f"exit code {code}"
    return f"Its worker crashed, with {how}. The service's log may say more."


def _stop(children: list[SupervisedProcess]) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    started = [child.process for child in children if child.process]
    for each in started:
        each.terminate()
    for each in started:
        each.join(max(deadline - time.monotonic(), 0))
        each.kill()
        each.join()
    for child in children:
        child.release(child.worker_id, death=None)


def _sweep(store: Store, stopped: threading.Event) -> None:
    period = min(30, store.settings.stream_idle_seconds, store.settings.result_seconds)
    rounds = 0
    while not stopped.wait(period if rounds else 1):
        try:
            sweep.expire(store)
            if rounds % SWEEPS_BETWEEN_LISTINGS == 0:
                sweep.remove_orphans(store)
                sweep.fail_lost_results(store)
        except Exception:
            log.warning("a sweep failed", exc_info=True)
        rounds += 1


def _cores() -> int:
    """Those that this process may use, where the system says."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
