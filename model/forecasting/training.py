"""Train a forecaster: on the first snapshots for its report, and then on all of them."""

import secrets

import torch

from tggan.model.core.progress import Watcher
from tggan.model.engines.run import Run
from tggan.model.errors import InputError
from tggan.model.forecasting.accuracy import SAMPLED_NODES, Method, evaluate, simple_baselines
from tggan.model.forecasting.dyngraph2vec import Dyngraph2vec
from tggan.model.forecasting.graphs.snapshots import SnapshotSequence
from tggan.model.forecasting.hybrid import Hybrid
from tggan.model.forecasting.limits import FEWEST_SNAPSHOTS
from tggan.model.forecasting.protocol import ForecastModel
from tggan.model.forecasting.report import ForecastReport, verdict
from tggan.model.forecasting.stage import Stage
from tggan.model.options.forecasting import ForecastOptions

MOST_TESTS = 25  # as in the paper


def begin(options: ForecastOptions, watcher: Watcher | None = None) -> Stage:
    seed = secrets.randbits(32) if options.seed is None else options.seed
    return Stage(Run(seed, options.max_seconds, watcher or Watcher()))


def held_back(snapshots: SnapshotSequence, options: ForecastOptions) -> range:
    """The snapshots on which a forecaster is tested."""
    count, most = len(snapshots), len(snapshots) - FEWEST_SNAPSHOTS + 1
    tests = options.test_snapshots or min(count // 2, MOST_TESTS)
    if tests > most:
        raise InputError(
            f"There are {count} snapshots, so test_snapshots can be at most {most}.",
            "test_snapshots",
        )
    return range(count - tests, count)


def fit(snapshots: SnapshotSequence, options: ForecastOptions, stage: Stage) -> ForecastModel:
    run = stage.run
    torch.manual_seed(run.seed)
    forecaster: ForecastModel
    if options.variant == "hybrid":
        forecaster = Hybrid(options, run.device, run.seed)
    else:
        forecaster = Dyngraph2vec(options, snapshots.nodes, run.device, run.seed)
    forecaster.fit(snapshots, stage)
    return forecaster


def method(forecaster: ForecastModel, snapshots: SnapshotSequence) -> Method:
    """The forecaster as `evaluate` takes it, given the past of these snapshots."""
    forecast = forecaster.forecasts(snapshots)
    return lambda snapshot: forecast(snapshot).scores


def train(
    snapshots: SnapshotSequence, options: ForecastOptions, stage: Stage
) -> tuple[ForecastModel, ForecastReport]:
    tests = held_back(snapshots, options)
    forecaster = fit(snapshots.head(tests.start), options, stage.part(0, 0.4))
    methods = {"forecaster": method(forecaster, snapshots), **simple_baselines(snapshots)}
    figures = evaluate(snapshots, methods, stage.part(0.4, 0.6).through(tests))
    forecaster.fit(snapshots, stage.part(0.6, 1))
    return forecaster, ForecastReport(
        variant=options.variant,
        training_snapshots=tests.start,
        test_snapshots=len(tests),
        sampled_nodes=SAMPLED_NODES,
        verdict=verdict(figures),
        methods=figures,
        history=stage.run.history(),
    )
