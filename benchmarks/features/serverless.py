"""Time `synthesize`, which goes from a file to a synthetic file with no service.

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


def synthesize(input: Input, arguments: Arguments, figures: Figures) -> None:
    """Only the small input runs every kind."""
    for kind in WORK if input.name == "small" else ["private"]:
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
        ):
            request = arguments.training(kind)
            cost = process.submit(_call, input, request, kind == "private", Path(folder)).result()
        figures.add_work(WORK[kind], input.name, cost)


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
