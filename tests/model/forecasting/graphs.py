"""Small evolving graphs."""

import numpy as np
import polars as pl
from hypothesis import strategies as st

from tggan.model.forecasting.accuracy import evaluate, simple_baselines
from tggan.model.forecasting.graphs.evolution import Evolution
from tggan.model.forecasting.graphs.snapshots import SnapshotSequence
from tggan.model.forecasting.results import Results
from tggan.model.forecasting.saving import forecaster_files
from tggan.model.forecasting.training import begin, fit, held_back, method
from tggan.model.options.forecasting import ForecastOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.reading import read


def snapshots_of(edges, nodes=None, directed=False, period=1):
    """edges: (source, target, snapshot) rows."""
    source, target, snapshot = np.asarray(edges, dtype=np.int64).T
    nodes = nodes or int(max(source.max(), target.max())) + 1
    phase = np.arange(snapshot.max() + 2) % period
    return SnapshotSequence.of(source, target, snapshot, nodes, phase, directed)


@st.composite
def small_edges(draw, nodes=7, snapshots=4):
    """Each snapshot has a link."""
    node = st.integers(0, nodes - 1)
    pairs = st.lists(st.tuples(node, node).filter(lambda p: p[0] != p[1]), min_size=1, max_size=12)
    return [(*pair, snapshot) for snapshot in range(snapshots) for pair in draw(pairs)]


def habits(nodes=120, links=400, snapshots=12, seed=0):
    """Each of a fixed set of links has its own chance of being in a snapshot."""
    rng = np.random.default_rng(seed)
    pairs, chance = rng.integers(nodes, size=(links, 2)), rng.beta(0.6, 1, links)
    snapshot, link = np.nonzero(rng.random((snapshots, links)) < chance)
    return np.column_stack([pairs[link], snapshot])


def figures(snapshots, **options):
    options = ForecastOptions(seed=0, **options)
    tests = held_back(snapshots, options)
    forecaster = fit(snapshots.head(tests.start), options, begin(options))
    methods = {"forecaster": method(forecaster, snapshots), **simple_baselines(snapshots)}
    return evaluate(snapshots, methods, tests)


def dataset_of(folder, table, **options):
    if not isinstance(table, pl.DataFrame):
        table = pl.DataFrame(np.asarray(table), ["source", "target", "time"], orient="row")
    table.write_csv(folder / "edges.csv")
    return read(folder / "edges.csv", ReadOptions(**options))[0]


def files_of(dataset, watcher=None, **options):
    options = ForecastOptions(**{"seed": 0, "dimensions": 16, **options})
    return dict(forecaster_files(Evolution.of(dataset, options), options, begin(options, watcher)))


def results_of(dataset, **options):
    return Results(files_of(dataset, **options).__getitem__)
