"""Train each set privately, and keep what does not depend on how errors are sized."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.harness.cities import CITIES, Set
from tggan.model.core.dataset import Dataset
from tggan.model.core.stored import from_json, to_json
from tggan.model.evaluation.evaluate import evaluate_model
from tggan.model.evaluation.report import Report
from tggan.model.evaluation.verdict import Origin
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.privacy.accounting.request import PrivateRequest, default_unit
from tggan.model.privacy.describing import guarantee_of
from tggan.model.privacy.measurement import measure
from tggan.model.privacy.tables import Tables
from tggan.model.reading import read, read_nodes
from tggan.model.synthesizer import Synthesizer
from tggan.model.training import train_privately

# Graphs of people train privately only if that is forced.
SETS = {
    **CITIES,
    "singapore": Set("raw/singapore_dockless.csv.gz"),
    **{name: Set(f"splits/{name}/train.csv.gz") for name in ("mibici", "bayarea", "auth")},
}


@dataclass(frozen=True)
class Training:
    tables: Tables
    model: Synthesizer
    report: Report


def dataset_of(data: Path, name: str, with_stops: bool) -> Dataset:
    trips, stops = SETS[name].trips, SETS[name].stops
    dataset = read(data / trips, ReadOptions())[0]
    return read_nodes(data / stops, dataset, True) if stops and with_stops else dataset


def trained(dataset: Dataset, epsilon: float, seed: int, kept: Path) -> Training:
    """On a new measurement, unless the folder `kept` has one already."""
    kept.mkdir(parents=True, exist_ok=True)

    def once(name: str, make: Callable[[], bytes]) -> bytes:
        if not (kept / name).exists():
            (kept / name).write_bytes(make())
        return (kept / name).read_bytes()

    request = PrivateRequest(default_unit(dataset.layout), epsilon, PrivacyOptions().delta)
    tables = Tables.from_bytes(once("tables", lambda: measure(dataset, request).to_bytes()))
    fit = partial(train_privately, tables.marginals, TrainingOptions(seed=seed))
    model = Synthesizer.from_bytes(once("model", lambda: fit().to_bytes()))
    origin = Origin(other_node=guarantee_of(tables).accuracy.other_node)
    report = partial(evaluate_model, dataset, model, private=True, origin=origin)
    return Training(tables, model, from_json(Report, once("report", lambda: to_json(report()))))
