"""Start-up: of the service, of the command, and of the two Python entry points."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import service
from benchmarks.features.choices import Choices
from benchmarks.features.figures import Figures, Row
from benchmarks.features.inputs import SMALL
from benchmarks.features.interfaces.command import Command
from benchmarks.features.interfaces.http import Http
from tests.serving import Tggan

TRIES = 3
MODULES = {"client": "tggan.client", "function": "tggan.worker.inline"}


@contextmanager
def warm_service(choices: Choices, figures: Figures, folder: Path) -> Iterator[Tggan]:
    """Workers import what a job needs when they first meet one. No later figure holds that."""
    input, brief = SMALL.save("first", folder, choices.seed), replace(choices, max_steps=1)
    with ExitStack() as stack:
        with service.measured() as ready:
            tggan = stack.enter_context(service.starting(choices.database_url))
            service.wait_for_workers(tggan)
        ready.service_cpu, http = service.cpu_seconds(tggan), Http(tggan)
        with service.measured(tggan) as first:
            dataset = http.upload(input)
            for kind in ("private", "adversarial"):
                http.count_edges(http.train(dataset, brief.training(kind)), {})
            http.embeddings(http.forecast(dataset, brief.forecasting()))
        service.settle(tggan)
        if "start-up" in choices.features:
            figures.add_start_up(("`tggan serve`, until it is ready", http.name), ready)
            figures.add_start_up(("Then a first, tiny job of each kind", http.name), first)
        yield tggan


def programs(choices: Choices, figures: Figures, command: Command) -> None:
    """The median of a few tries."""
    starts: dict[Row, Callable[[], object]] = {
        (f"`tggan {word}`", command.name): partial(command.run, word)
        for word in ("--help", "models")
    }
    for interface, module in MODULES.items():
        line = [sys.executable, "-c", f"import {module}"]
        starts[f"`import {module}`", interface] = partial(subprocess.run, line, check=True)
    for row, start in starts.items():
        if row[1] in choices.interfaces:
            costs = sorted((_cost(start) for _ in range(TRIES)), key=lambda cost: cost.seconds)
            figures.add_start_up(row, costs[TRIES // 2])


def demo(choices: Choices, figures: Figures, folder: Path) -> None:
    if Command.name in choices.interfaces:
        cost = _cost(partial(Command(folder).run, "demo", seed=choices.seed))
        figures.add_start_up(("`tggan demo`, from start to end", Command.name), cost)


def _cost(work: Callable[[], object]) -> service.Cost:
    with service.measured() as cost:
        work()
    return cost
