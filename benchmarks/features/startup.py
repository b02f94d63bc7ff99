"""Start-up: of the service, of the command, and of the two Python entry points."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.features.arguments import Arguments
from benchmarks.features.figures import Figures, Row
from benchmarks.features.inputs import SMALL
from benchmarks.features.interfaces.command import Command
from benchmarks.features.interfaces.http import Http
from benchmarks.harness import measuring
from benchmarks.harness.service import Tggan

TRIES = 3
MODULES = {"client": "tggan.client", "function": "tggan.worker.inline"}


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
            figures.add_start_up(("`tggan serve`, until it is ready", http.name), ready)
            figures.add_start_up(("Then a first, tiny job of each kind", http.name), first)
        yield tggan


def programs(arguments: Arguments, figures: Figures, command: Command) -> None:
    """The median of a few tries."""
    starts: dict[Row, Callable[[], object]] = {
        (f"`tggan {word}`", command.name): partial(command.run, word)
        for word in ("--help", "models")
    }
    for interface, module in MODULES.items():
        line = [sys.executable, "-c", f"import {module}"]
        starts[f"`import {module}`", interface] = partial(subprocess.run, line, check=True)
    for row, start in starts.items():
        if row[1] in arguments.interfaces:
            costs = sorted((_cost(start) for _ in range(TRIES)), key=lambda cost: cost.seconds)
            figures.add_start_up(row, costs[TRIES // 2])


def demo(arguments: Arguments, figures: Figures, folder: Path) -> None:
    if Command.name in arguments.interfaces:
        cost = _cost(partial(Command(folder).run, "demo", seed=arguments.seed))
        figures.add_start_up(("`tggan demo`, from start to end", Command.name), cost)


def _cost(work: Callable[[], object]) -> measuring.Usage:
    with measuring.measured() as cost:
        work()
    return cost
