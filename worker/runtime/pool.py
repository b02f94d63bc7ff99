"""Supervise worker processes: replace one that dies, and requeue its work."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from tggan.store import sweep
from tggan.store.backend.database import Store
from tggan.store.backend.migrate import migrate
from tggan.store.backend.retry import retry_at_startup
from tggan.store.errors import UnavailableError
from tggan.store.logs import get_logger
from tggan.store.queue import leases, workers
from tggan.store.tables import Queue, new_id

START_SECONDS = 15.0  # a new process counts as alive for this long before its first heartbeat
STOP_SECONDS = 8.0
CRASH_PAUSE_SECONDS = 10.0  # so that a worker that cannot start shows as down
SWEEPS_BETWEEN_LISTINGS = 20
# On a machine that they share, the API answers first, and downloads go before training.
NICENESS: dict[Queue, int] = {"generate": 4, "train": 8}
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")

log = get_logger(__name__)


class SupervisedProcess:
    """One worker process, which is restarted when it ends."""

    def __init__(self, store: Store, queue: Queue, gpu: str | None, wake_by_pipe: bool) -> None:
        self.store, self.queue, self._wake_by_pipe = store, queue, wake_by_pipe
        self._environment = {
            **os.environ,
            **ONE_THREAD,
            **store.settings.as_environment(),
            **({"CUDA_VISIBLE_DEVICES": gpu} if gpu else {}),
        }
        self.start()

    def start(self) -> None:
        self.worker_id = new_id("worker")
        with suppress(UnavailableError), self.store.write() as db:
            workers.register(db, self.worker_id, self.queue, START_SECONDS)
        arguments = [self.queue, self.worker_id, str(os.getpid())]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tggan.worker.runtime.process", *arguments],
            env=self._environment,
            stdin=self.store.broker.pipe(self.queue) if self._wake_by_pipe else subprocess.DEVNULL,
        )
        with suppress(OSError):  # restart_if_ended() deals with a process that has ended already
            os.setpriority(os.PRIO_PROCESS, self.process.pid, os.nice(0) + NICENESS[self.queue])
        self._restart_at: float | None = None

    def restart_if_ended(self) -> None:
        """If the process has ended, requeue its work, and start another."""
        code = self.process.poll()
        if code is not None and self._restart_at is None:
            log.warning("worker ended", worker_id=self.worker_id, exit_code=code)
            self.requeue_work(_cause_of_death(code))
            self._restart_at = time.monotonic() + (CRASH_PAUSE_SECONDS if code > 0 else 0)
        if self._restart_at is not None and time.monotonic() >= self._restart_at:
            self.start()

    def requeue_work(self, death: str | None) -> None:
        """Free what the ended process held. Failing that, its leases run out."""
        with suppress(UnavailableError), self.store.write() as db:
            leases.requeue_all(db, self.worker_id, death)
            workers.unregister(db, self.worker_id)


@contextmanager
def running(
    store: Store, sizes: dict[Queue, int | None], wake_by_pipe: bool = False
) -> Iterator[list[SupervisedProcess]]:
    """Keep so many processes on each queue. None is one for each GPU, or else a few on the CPU.

    Set `wake_by_pipe` if their work is added through this same `store`, which then wakes them.
    """
    retry_at_startup(migrate, store)
    gpus = _gpus()
    on_cpu: dict[Queue, int] = {"train": 1, "generate": min(_cores(), 4)}
    children = [
        SupervisedProcess(store, queue, gpus[number % len(gpus)] if gpus else None, wake_by_pipe)
        for queue, size in sizes.items()
        for number in range((len(gpus) or on_cpu[queue]) if size is None else size)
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
    while not stopped.wait(0.25):
        for child in children:
            try:
                child.restart_if_ended()
            except Exception:  # such as no memory for a process; the next round tries again
                log.exception("a worker could not be replaced")
                stopped.wait(1)


def _cause_of_death(code: int) -> str | None:
    if code in (0, -signal.SIGTERM):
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
    for child in children:
        child.process.terminate()
    for child in children:
        try:
            child.process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            child.process.kill()
            child.process.wait()
        child.requeue_work(death=None)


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


def _gpus() -> list[str]:
    """Asked of the driver, since the supervising process never loads torch."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None and shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        found = subprocess.run(query, capture_output=True, text=True)
        return found.stdout.split() if found.returncode == 0 else []
    return [gpu for gpu in (visible or "").split(",") if gpu not in ("", "-1")]
