"""What each step costs on a large simulated city, and from that, for 5 million trips a day.

python -m benchmarks.sizing [--people 1240000]

It prints the table of docs/benchmarks.md.
"""

import math
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import click
import psutil

from benchmarks.harness.installation import installed
from tggan.model.simulation.city import simulate_city

DAYS, TRIPS_A_DAY = 7, 5_000_000


@dataclass
class StepUsage:
    cpu_seconds: float = 0.0
    gigabytes: float = 0.0  # of the process that grew most, at its peak
    growth: float = 0.0


@contextmanager
def measured(service: psutil.Process) -> Iterator[StepUsage]:
    """Of all the service's processes, short-lived ones included."""
    cost, done, spent = StepUsage(), threading.Event(), dict[int, float]()
    at_first: dict[int, float] = {}

    def sample() -> float:
        for process in (service, *service.children(recursive=True)):
            with suppress(psutil.Error):
                spent[process.pid] = sum(process.cpu_times()[:2])
                held = process.memory_info().rss / 1e9
                growth = held - at_first.setdefault(process.pid, held)
                cost.growth, cost.gigabytes = max((cost.growth, cost.gigabytes), (growth, held))
        return sum(spent.values())

    def watch() -> None:
        while not done.wait(0.1):
            sample()

    before, watcher = sample(), threading.Thread(target=watch, daemon=True)
    watcher.start()
    yield cost
    done.set()
    watcher.join()
    cost.cpu_seconds = sample() - before


@click.command()
@click.option("--people", default=1_240_000, show_default=True, help="They ride for a week.")
def main(people: int) -> None:
    with tempfile.TemporaryFile() as file, installed(False, generators=1) as installation:
        simulate_city(people=people, days=DAYS, stops=400).write_csv(file)
        uploaded = file.tell()
        file.seek(0)
        owner, costs = installation.owner, {}
        service = psutil.Process(installation.programs["api"].process.pid)
        with measured(service) as costs["Upload"]:
            dataset = owner.http.post("/v1/datasets", content=file, timeout=None).json()
        kept = _bytes_under(installation.store.settings.home / "files")
        with measured(service) as costs["Private training"]:
            model = owner.call("POST", "/v1/models", json={"dataset_id": dataset["id"]})
            owner.finish(model["job_id"])
        with measured(service) as costs["Report"]:
            owner.finish(owner.call("GET", "/v1/jobs?kind=report")["items"][0]["id"])
        stream = owner.http.stream("GET", model["links"]["edges"])
        with measured(service) as costs["Stream as much again"], stream as answer:
            streamed = sum(map(len, answer.raise_for_status().iter_raw()))
    times = DAYS * TRIPS_A_DAY / dataset["edges"]
    click.echo(f"| Step | {dataset['edges']:,} trips, measured | A week, times {times:.1f} |")
    click.echo("|---|---|---|")
    for step, cost in costs.items():
        peak = cost.gigabytes + cost.growth * (times - 1)
        memory = "the same memory" if "Stream" in step else f"{peak:.0f} GB"
        click.echo(
            f"| {step} | {cost.cpu_seconds:.0f} CPU s, {cost.gigabytes:.1f} GB "
            f"| at most {math.ceil(cost.cpu_seconds * times / 60)} CPU min, {memory} |"
        )
    for what, size in (("CSV in", uploaded), ("Stored", kept), ("CSV out", streamed)):
        click.echo(f"| {what} | {size / 1e9:.2f} GB | {size * times / 1e9:.1f} GB |")


def _bytes_under(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


if __name__ == "__main__":
    main()
