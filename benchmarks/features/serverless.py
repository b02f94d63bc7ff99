"""From a file to a synthetic file with no service: the Python function, and the command.

Each call has a new home and a new process, so its figure holds the imports that the call makes.
"""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from pydantic import TypeAdapter

from benchmarks.features.arguments import Arguments, Json
from benchmarks.features.figures import Figures
from benchmarks.features.inputs import Input
from benchmarks.features.interfaces.command import Command
from benchmarks.harness import measuring
from benchmarks.harness.measuring import Usage
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import ENGINE_OPTIONS, TrainingOptions
from tggan.store.settings import Settings
from tggan.worker import inline

WORK = {
    "private": "File to file, by default, with the report",
    "likelihood": "File to file, likelihood",
    "adversarial": "File to file, adversarial",
}
RENAMED = {"start": "data_start", "end": "data_end"}  # by the command, which also generates


def synthesize(input: Input, arguments: Arguments, figures: Figures) -> None:
    """As with a service's jobs, only the small input has every combination."""
    calls = {"function": _function, "command": _command}
    rows = [(kind, name) for kind in WORK for name in calls if name in arguments.interfaces]
    for kind, name in rows if arguments.thorough or input.name == "small" else rows[:1]:
        with tempfile.TemporaryDirectory() as folder:
            cost = calls[name](input, arguments.training(kind), kind == "private", Path(folder))
        figures.add_work((WORK[kind], name), input.name, cost)


def _command(input: Input, request: Json, report: bool, folder: Path) -> Usage:
    flags = {RENAMED.get(name, name): text for name, text in input.reading.items()} | request
    if report:
        flags["report"] = "report.html"
    with measuring.measured() as cost:
        Command(folder, home=folder / "home").run("synthesize", input.file, out="out.csv", **flags)
    return cost


def _function(input: Input, request: Json, report: bool, folder: Path) -> Usage:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
        return apart.submit(_call, input, request, report, folder).result()


def _call(input: Input, request: Json, report: bool, folder: Path) -> Usage:
    training = TrainingOptions(engine=request.get("engine", "likelihood"), seed=request["seed"])
    home = Settings(home=folder / "home", database_url=None, broker_url=None, storage_url=None)
    with measuring.measured() as cost:
        inline.synthesize(
            input.file,
            folder / "out.csv",
            reading=TypeAdapter(ReadOptions).validate_python(input.reading),
            training=training,
            options=ENGINE_OPTIONS[training.engine](**request["options"]),
            privacy=PrivacyOptions(epsilon=request.get("epsilon", "auto")),
            report=report,
            settings=home,
        )
    return cost
