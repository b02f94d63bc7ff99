"""Start-up of the service, the command and the Python entry points, and the service at rest."""

import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.features.arguments import Arguments
from benchmarks.features.calls import Http
from benchmarks.features.figures import Figures
from benchmarks.features.inputs import SMALL, Input
from benchmarks.features.streams import FIRST_ROWS_TRIES, MOST_FIRST_ROWS_MS, first_rows_ms
from benchmarks.harness import measuring
from benchmarks.harness.installation import TGGAN, clean_environment
from benchmarks.harness.service import Tggan, eventually, workers_under

TRIES = 3
MOST_AT_REST_MB, IDLE_SECONDS = 450, 15
MODULES = ("tggan.client", "tggan.worker.inline")


@contextmanager
def warm_service(arguments: Arguments, figures: Figures, folder: Path) -> Iterator[Tggan]:
    """Workers import what a job needs when they first meet one. No later figure holds that."""
    input, brief = SMALL.save("first", folder, arguments.seed), replace(arguments, max_steps=1)
    with ExitStack() as stack:
        with measuring.measured() as ready:
            tggan = stack.enter_context(measuring.starting(arguments.database_url))
            measuring.wait_for_workers(tggan)
        ready.service_cpu, http = measuring.cpu_seconds(tggan), Http(tggan)
        with measuring.measured(tggan) as first:
            dataset = http.upload(input)
            for kind in ("private", "adversarial"):
                http.count_edges(http.train(dataset, brief.training(kind)), {})
            http.embeddings(http.forecast(dataset, brief.forecasting()))
        measuring.settle(tggan)
        if "start-up" in arguments.features:
            figures.add_start_up("`tggan serve`, until it is ready", ready)
            figures.add_start_up("Then a first, tiny job of each kind", first)
        yield tggan


def at_rest(input: Input, arguments: Arguments, figures: Figures) -> None:
    """The default model, in a service of its own whose workers give memory back sooner."""

    def memory(when: str, limit: float | None = MOST_AT_REST_MB) -> None:
        total = measuring.proportional_megabytes(tggan)
        figures.add(f"`tggan serve`, all processes (PSS): {when}", total, "MB", limit)

    with measuring.running(arguments.database_url, worker_idle_seconds=IDLE_SECONDS) as tggan:
        memory("fresh")
        http, fresh = Http(tggan), set(workers_under(tggan.process.pid))
        model = http.train(http.upload(input), arguments.training("private"))
        measuring.finish_jobs(tggan)
        http.count_edges(model, {"scale": 5})
        path = f"/v1/models/{model}/edges"
        waits = [first_rows_ms(tggan, path) for _ in range(FIRST_ROWS_TRIES)]
        for name, pick in (("median", statistics.median), ("worst", max)):
            what = f"First rows of a warm model: the {name} of {FIRST_ROWS_TRIES}"
            figures.add(what, pick(waits), "ms", MOST_FIRST_ROWS_MS)
        memory("just after a training, its report and downloads", limit=None)
        eventually(lambda: fresh.isdisjoint(workers_under(tggan.process.pid)), "fresh workers")
        measuring.settle(tggan)
        memory("at rest after them")
        figures.add("First rows after that rest", first_rows_ms(tggan, path), "ms")


def programs(figures: Figures, tggan: Tggan) -> None:
    """The median of a few tries."""
    environment = clean_environment() | {"TGGAN_URL": tggan.url, "TGGAN_KEY": tggan.key}
    lines = {f"`tggan {word}`": [*TGGAN, word] for word in ("--help", "models")}
    lines |= {f"`import {name}`": [sys.executable, "-c", f"import {name}"] for name in MODULES}
    for name, line in lines.items():
        costs = [_cost(line, env=environment) for _ in range(TRIES)]
        figures.add_start_up(name, sorted(costs, key=lambda cost: cost.seconds)[TRIES // 2])


def demo(arguments: Arguments, figures: Figures, folder: Path) -> None:
    cost = _cost([*TGGAN, "demo", f"--seed={arguments.seed}"], cwd=folder)
    figures.add_start_up("`tggan demo`, from start to end", cost)


def _cost(command: list[str], **options: Any) -> measuring.Usage:
    with measuring.measured() as cost:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)
    return cost
