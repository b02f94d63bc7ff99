"""What the benchmarks of the HTTP interface share: a service, and its processes' costs."""

import argparse
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import psutil

from tests.serving import Tggan, answer, eventually

MEGABYTE = 1e6


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", type=Path, help="an edge list")
    parser.add_argument("--query", default="", help="the upload's options, as a=b&c=d")
    parser.add_argument("--database-url", help="an empty database; SQLite by default")
    parser.add_argument("--max-steps", type=int, help="cuts trainings short, for a quick try")
    return parser


@contextmanager
def running(args: argparse.Namespace) -> Iterator[Tggan]:
    """`tggan serve` with its default workers, once they are all up."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Tggan(Path(folder, "home"), database_url=args.database_url, generate_workers=None) as tggan,
    ):
        eventually(lambda: tggan.anonymous.get("/readyz").is_success, "the workers")
        settle(tggan)
        yield tggan


def upload(tggan: Tggan, args: argparse.Namespace) -> Any:
    with args.file.open("rb") as file:
        query = dict(parse_qsl(args.query))
        return answer(tggan.owner.post("/v1/datasets", content=file, params=query))


def settle(tggan: Tggan) -> None:
    """Wait until imports and reports are over, and the service is idle."""

    def idle() -> bool:
        before = cpu_seconds(tggan)
        threading.Event().wait(1)
        return cpu_seconds(tggan) - before < 0.1

    eventually(idle, "the service to be idle")


@contextmanager
def training_meanwhile(tggan: Tggan, dataset: Any) -> Iterator[str]:
    """Gives the path of a job that trains throughout the block, and fails if it did not."""
    request = {"dataset_id": dataset["id"], "engine": "adversarial", "epsilon": None}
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


@dataclass
class Peak:
    """Resident megabytes."""

    api: float = 0.0
    largest: float = 0.0
    total: float = 0.0


@contextmanager
def peak_memory(tggan: Tggan) -> Iterator[Peak]:
    peak, over = Peak(), threading.Event()

    def watch() -> None:
        while not over.wait(0.1):
            with suppress(psutil.NoSuchProcess):
                sizes = [process.memory_info().rss / MEGABYTE for process in tggan.processes()]
                peak.api, peak.largest = max(peak.api, sizes[0]), max(peak.largest, *sizes)
                peak.total = max(peak.total, sum(sizes))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        over.set()
        watcher.join()
