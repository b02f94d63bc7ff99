"""Run a service, and measure its CPU time and memory."""

import resource
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import psutil

from benchmarks.harness.service import Tggan, answer, eventually

MEGABYTE = 1e6
LOOK_SECONDS = 0.1  # between two looks at the memory
BUSY_SHARE = 0.1
CLOCK_NOISE = 0.025  # the CPU time of a process is counted in hundredths of a second


@contextmanager
def starting(database_url: str | None = None, **settings: object) -> Iterator[Tggan]:
    """`tggan serve` in a new home with its default workers, as soon as it answers."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Tggan(
            Path(folder, "home"), database_url=database_url, generate_workers=None, **settings
        ) as tggan,
    ):
        yield tggan


@contextmanager
def running(database_url: str | None = None, **settings: object) -> Iterator[Tggan]:
    """The same, once its workers are all up and idle."""
    with starting(database_url, **settings) as tggan:
        wait_for_workers(tggan)
        settle(tggan)
        yield tggan


def wait_for_workers(tggan: Tggan) -> None:
    eventually(lambda: tggan.anonymous.get("/readyz").is_success, "the workers")


def upload(tggan: Tggan, file: Path, query: str = "") -> Any:
    """The dataset. `query` holds the upload's options, as a=b&c=d."""
    with file.open("rb") as content:
        params = dict(parse_qsl(query))
        return answer(tggan.owner.post("/v1/datasets", content=content, params=params))


def finish_jobs(tggan: Tggan) -> None:
    """Wait for all of them, such as the report that follows each training."""

    def all_ended() -> bool:
        return all(job["finished_at"] for job in answer(tggan.owner.get("/v1/jobs"))["items"])

    eventually(all_ended, "the jobs to end")


def settle(tggan: Tggan) -> None:
    """Wait until jobs and imports are over, and the service is idle."""

    def idle() -> bool:
        before = cpu_seconds(tggan)
        threading.Event().wait(1)
        return cpu_seconds(tggan) - before < 0.1

    finish_jobs(tggan)
    eventually(idle, "the service to be idle")


@contextmanager
def training_meanwhile(tggan: Tggan, dataset: Any) -> Iterator[str]:
    """Gives the path of a job that trains throughout the block, and fails if it did not."""
    request = {"dataset_id": dataset["id"], "engine": "adversarial", "epsilon": None}
    request["options"] = {"patience": 10_000}
    job: str = answer(tggan.owner.post("/v1/models", json=request))["links"]["job"]
    eventually(lambda: answer(tggan.owner.get(job))["progress"], "the training to begin")
    yield job
    if answer(tggan.owner.post(f"{job}/cancel"))["status"] != "cancelled":
        raise SystemExit("The training ended before the measurement did. Use a larger file.")


def cpu_seconds(tggan: Tggan) -> float:
    """Of the API and every process under it, those that have ended included."""
    total = 0.0
    for process in tggan.processes():
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def proportional_megabytes(tggan: Tggan) -> float:
    """The PSS of all its processes, as it would be if no other program shared their libraries."""
    anonymous, files = 0, defaultdict[str, int](int)
    for process in tggan.processes():
        rollup = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
        anonymous += 1024 * int(rollup.partition("Pss_Anon:")[2].split()[0])
        for region in process.memory_maps():
            files[region.path] = max(files[region.path], region.rss - region.anonymous)
    plain = sum(process.memory_full_info().pss for process in tggan.processes())
    return max(plain, anonymous + sum(files.values())) / MEGABYTE


@dataclass
class Peak:
    """Resident megabytes."""

    api: float = 0.0
    largest: float = 0.0  # of the service's processes
    total: float = 0.0  # of the service's processes
    caller: float = 0.0  # this process, or the largest command that it runs
    busy: float = 0.0  # the largest of all that spent at least BUSY_SHARE of the CPU time
    watching: float = 0.0  # the CPU seconds that it took to find these


@contextmanager
def peak_memory(tggan: Tggan | None, look_seconds: float = LOOK_SECONDS) -> Iterator[Peak]:
    peak, over, caller = Peak(), threading.Event(), psutil.Process()
    most: defaultdict[psutil.Process, float] = defaultdict(float)
    cpu: defaultdict[psutil.Process, float] = defaultdict(float)

    def sample() -> None:
        sizes: defaultdict[psutil.Process, float] = defaultdict(float)
        for process in (*caller.children(recursive=True), caller):
            with suppress(psutil.NoSuchProcess):
                sizes[process] = process.memory_info().rss / MEGABYTE
                most[process] = max(most[process], sizes[process])
                cpu[process] = sum(process.cpu_times()[:2])
        if tggan:
            served = [sizes.pop(process, 0.0) for process in tggan.processes()]
            peak.api, peak.largest = max(peak.api, served[0]), max(peak.largest, *served)
            peak.total = max(peak.total, sum(served))
        peak.caller = max(peak.caller, *sizes.values())

    def watch() -> None:
        pause = 0.01  # often at first, for commands that end soon
        while not over.wait(pause):
            sample()
            pause = min(1.3 * pause, look_seconds)
        peak.watching = time.thread_time()

    sample()
    before, watcher = cpu.copy(), threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        over.set()
        watcher.join()
    sample()
    before[caller] += peak.watching
    spent = {process: max(cpu[process] - before[process], 0.0) for process in cpu}
    least = min(max(BUSY_SHARE * sum(spent.values()), CLOCK_NOISE), max(spent.values()))
    peak.busy = max(most[process] for process in spent if spent[process] >= least)


@dataclass
class Usage:
    """What a block took. It is filled in when the block ends."""

    service_cpu: float = 0.0
    caller_cpu: float = 0.0  # of this process, and the commands that it ran to their end
    seconds: float = 0.0
    peak: Peak = field(default_factory=Peak)

    @property
    def cpu(self) -> float:
        return self.service_cpu + self.caller_cpu


@contextmanager
def measured(tggan: Tggan | None = None, look_seconds: float = LOOK_SECONDS) -> Iterator[Usage]:
    """The cost of a block to the service, if there is one, and to its caller."""

    def service_cpu() -> float:
        return cpu_seconds(tggan) if tggan else 0.0

    def caller_cpu() -> float:
        commands = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + commands.ru_utime + commands.ru_stime

    cost = Usage()
    with peak_memory(tggan, look_seconds) as cost.peak:
        served, called, began = service_cpu(), caller_cpu(), time.perf_counter()
        yield cost
        cost.seconds = time.perf_counter() - began
        cost.caller_cpu = caller_cpu() - called
        cost.service_cpu = service_cpu() - served
    cost.caller_cpu = max(cost.caller_cpu - cost.peak.watching, 0.0)
