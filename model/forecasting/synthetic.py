"""Forecast from a model's output, and test on real data (train on synthetic, test on real)."""

import polars as pl

from tggan.model.core.dataset import Dataset
from tggan.model.core.progress import Watcher
from tggan.model.errors import InputError
from tggan.model.forecasting.accuracy import evaluate, simple_baselines
from tggan.model.forecasting.graphs.evolution import Evolution, node_names
from tggan.model.forecasting.graphs.snapshots import SnapshotSequence
from tggan.model.forecasting.report import Transfer
from tggan.model.forecasting.stage import Stage
from tggan.model.forecasting.training import begin, fit, held_back, method
from tggan.model.generation.plan import Plan
from tggan.model.options.forecasting import ForecastOptions
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.synthesizer import Synthesizer
from tggan.model.time.strays import strays

OPTIONS = ForecastOptions(dimensions=2, seed=0)  # no embedding is kept


def synthetic_dataset(synthesizer: Synthesizer, stage: Stage) -> Dataset:
    """The edges of a default-sized download with the run's seed."""
    schema = synthesizer.schema
    plan = Plan(schema, GenerationOptions(seed=stage.run.seed))
    rows = pl.concat(
        synthesizer.rows(plan, chunk).select("source", "target", "time", "sample")
        for chunk in stage.each(plan.chunks)
    )
    if rows.is_empty():
        raise InputError("The model gave no edges to learn from. Train it on more data.")
    hours, minutes = divmod(schema.timeline.day_starts // 60, 60)
    return Dataset(rows, schema.layout, ReadOptions(day_starts=f"{hours:02}:{minutes:02}"))


def forecast_transfer(
    dataset: Dataset, synthesizer: Synthesizer, watcher: Watcher | None = None
) -> Transfer:
    """Both sides are cut into the real data's windows."""
    stage, windows = begin(OPTIONS, watcher), Evolution.of(dataset, OPTIONS).windows
    real = dataset.rows.filter(~strays(dataset))
    synthetic = synthetic_dataset(synthesizer, stage.part(0, 0.3)).rows
    names = node_names(real, synthetic)
    sides = windows.snapshots(real, names), windows.snapshots(synthetic, names)
    return compare(*sides, stage.part(0.3, 1))


def compare(real: SnapshotSequence, synthetic: SnapshotSequence, stage: Stage) -> Transfer:
    """The two have the same nodes and the same windows."""
    tests = held_back(real, OPTIONS)
    if not len(synthetic.head(tests.start).pairs):
        raise InputError("The model gave no links before the test snapshots to learn from.")
    from_real = fit(real.head(tests.start), OPTIONS, stage.part(0, 0.3))
    from_synthetic = fit(synthetic.head(tests.start), OPTIONS, stage.part(0.3, 0.6))
    methods = {
        "trained_on_synthetic": method(from_synthetic, real),
        "trained_on_real": method(from_real, real),
        "synthetic_alone": method(from_synthetic, synthetic),
        "decayed_counts": simple_baselines(real)["decayed_counts"],
    }
    figures = evaluate(real, methods, stage.part(0.6, 1).through(tests))
    maps = {name: accuracy.map for name, accuracy in figures.items() if accuracy.map is not None}
    ratio = maps["trained_on_synthetic"] / maps["trained_on_real"]
    return Transfer(ratio=ratio, test_snapshots=len(tests), **maps)
