"""What each step costs on a large simulated city: with one week's file, and then with ten.

python -m benchmarks.sizing [--people 1240000] [--weeks 10] [--counts] [--without-privacy]

It prints the table of docs/benchmarks.md, and exits with 1 if it misses a target.
"""

import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import httpx
import psutil

from benchmarks.harness import measuring
from benchmarks.harness.service import Tggan, answer
from benchmarks.harness.weeks import weekly_files

MOST_GIGABYTES, MOST_CPU_FOR_EACH_WEEK = 2.5, 1.2
LOOK_SECONDS, UPLOAD_LOOK_SECONDS = 0.5, 0.1  # a reader's process ends with its upload
DRAWN_TRIPS, VOLUME_ERROR = 100_000, 0.05
UPLOAD, PRIVATE = "Upload", "Private training"


@dataclass
class Step:
    cpu: float = 0.0  # seconds, of all the service's processes
    gigabytes: float = 0.0  # of the largest


class Steps:
    def __init__(self, tggan: Tggan, counts: bool) -> None:
        self.tggan, self.owner, self.counts = tggan, tggan.owner, counts
        self.owner.timeout = httpx.Timeout(None)
        self.costs: defaultdict[str, Step] = defaultdict(Step)
        self.scratch_bytes = 0

    def upload(self, file: Path, path: str) -> Any:
        with self._measured(UPLOAD, UPLOAD_LOOK_SECONDS), file.open("rb") as content:
            return answer(self.owner.post(path, content=content))

    def train(self, dataset: Any, name: str, **request: object) -> None:
        """And wait for its report, and check that the model stands for all the trips."""
        with self._measured(name):
            request |= {"dataset_id": dataset["id"]}
            model = answer(self.owner.post("/v1/models", json=request))
            self._finish(model["job_id"])
        with self._measured(f"{name}: report"):
            self._finish(answer(self.owner.get("/v1/jobs?kind=report"))["items"][0]["id"])
        path, scale = model["links"]["self"], DRAWN_TRIPS / dataset["edges"]
        if self.counts:
            with self._measured(f"{name}: counts"):
                while self.owner.get(f"{path}/counts?by=hour").status_code != 200:
                    self._finish(answer(self.owner.get("/v1/jobs?kind=count"))["items"][0]["id"])
        drawn = self.owner.get(f"{path}/edges", params={"scale": scale}).raise_for_status()
        share = drawn.text.count("\n") / DRAWN_TRIPS
        click.echo(f"{name}: the model has {share:.1%} of {dataset['edges']:,} trips.", err=True)
        if abs(share - 1) > VOLUME_ERROR:
            raise SystemExit("A shard was lost, or counted twice.")

    def column(self) -> dict[str, str]:
        files = (self.tggan.home / "files" / "datasets").rglob("*")
        return {
            **{name: f"{c.cpu:.0f} CPU s, {c.gigabytes:.1f} GB" for name, c in self.costs.items()},
            "Stored rows": f"{sum(each.stat().st_size for each in files) / 1e9:.2f} GB",
            "A worker's local disk": f"{self.scratch_bytes / 1e9:.2f} GB",
        }

    @contextmanager
    def _measured(self, name: str, look_seconds: float = LOOK_SECONDS) -> Iterator[None]:
        with measuring.measured(self.tggan, look_seconds) as usage:
            yield
        step = self.costs[name]
        step.cpu += usage.service_cpu
        step.gigabytes = max(step.gigabytes, usage.peak.largest / 1000)
        click.echo(f"{name}: {step}, after {usage.seconds:.0f} s", err=True)

    def _finish(self, job_id: str) -> None:
        while not (job := answer(self.owner.get(f"/v1/jobs/{job_id}")))["finished_at"]:
            held = sum(map(_bytes_in_unnamed_files, self.tggan.processes()))
            self.scratch_bytes = max(self.scratch_bytes, held)
            time.sleep(LOOK_SECONDS)
        if job["status"] != "succeeded":
            raise SystemExit(f"A {job['kind']} job ended as {job['status']}: {job['error']}")


def _peak_gigabytes(process: psutil.Process) -> float:
    """By the kernel's count, which misses no moment between two looks."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0]) / 1e9


def _bytes_in_unnamed_files(process: psutil.Process) -> int:
    sizes = {}
    with suppress(OSError):
        for file in map(os.stat, Path(f"/proc/{process.pid}/fd").iterdir()):
            sizes[file.st_ino] = 0 if file.st_nlink else file.st_size
    return sum(sizes.values())


@click.command()
@click.option("--people", default=1_240_000, show_default=True)
@click.option("--weeks", default=10, show_default=True, type=click.IntRange(2))
@click.option("--shard-rows", type=int, help="By default that of the service.")
@click.option("--counts", is_flag=True, help="Also make each model's counts.")
@click.option("--without-privacy", is_flag=True, help="Also train with epsilon null.")
def main(
    people: int, weeks: int, shard_rows: int | None, counts: bool, without_privacy: bool
) -> None:
    columns, totals, largest, path = {}, [], 0.0, "/v1/datasets"
    with tempfile.TemporaryDirectory() as folder, measuring.running(shard_rows=shard_rows) as tggan:
        steps = Steps(tggan, counts)
        for week, file in enumerate(weekly_files(Path(folder, "trips.parquet"), people, weeks), 1):
            dataset = steps.upload(file, path)
            path = dataset["links"]["files"]
            if week in (1, weeks):
                steps.train(dataset, PRIVATE)
                if without_privacy:
                    steps.train(dataset, "Training without privacy", epsilon=None)
                columns[f"{dataset['edges']:,} trips"] = steps.column()
                totals.append(steps.costs[UPLOAD].cpu + steps.costs[PRIVATE].cpu)
                largest = max(largest, *(each.gigabytes for each in steps.costs.values()))
                largest = max(largest, *map(_peak_gigabytes, tggan.processes()))
                steps.costs = defaultdict(Step, {UPLOAD: steps.costs[UPLOAD]})
    first, last = columns.values()
    click.echo(f"| Step | {' | '.join(columns)} |\n|---|---|---|")
    for name in first:
        click.echo(f"| {name} | {first[name]} | {last[name]} |")
    times = totals[1] / totals[0]
    click.echo(f"Upload and private training take {times:.1f} times the CPU time.")
    click.echo(f"The largest process has {largest:.2f} GB.")
    sys.exit(largest > MOST_GIGABYTES or times > MOST_CPU_FOR_EACH_WEEK * weeks)


if __name__ == "__main__":
    main()
