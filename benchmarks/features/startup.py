"""Start-up: of the service, of the command, and of the two Python entry points."""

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
from benchmarks.features.inputs import SMALL
from benchmarks.harness import measuring
from benchmarks.harness.installation import TGGAN, clean_environment
from benchmarks.harness.service import Tggan

TRIES = 3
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
