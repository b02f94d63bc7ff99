"""Link forecasts beside the dyngraph2vec paper's figures and simple baselines.

    python -m benchmarks.forecasting DATA [--parts default published] [--graphs as hepth]

DATA holds raw/as733_last50.csv.gz, hepth_monthly.csv.gz, CollegeMsg.txt.gz and
bayarea_2014.csv.gz. Each forecaster learns from the snapshots before the test ones, and is not
changed after_commit. The files and the sampled nodes are not exactly the paper's.

Parts: default (the hybrid), published (the paper's variants), rivals (optimal SVD and dynGEM),
lookback (the paper's sweep) and memory (50,000 nodes). A missed target fails the run.
"""

import argparse
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.baselines.forecasters import DynGem, optimal_svd
from tggan.model.forecasting.accuracy import Method, evaluate, simple_baselines
from tggan.model.forecasting.graphs.evolution import Evolution
from tggan.model.forecasting.graphs.snapshots import SnapshotSequence
from tggan.model.forecasting.report import LinkAccuracy
from tggan.model.forecasting.saving import forecaster_files
from tggan.model.forecasting.training import begin, fit, held_back, method
from tggan.model.options.forecasting import ForecastOptions, Variant
from tggan.model.options.reading import ReadOptions
from tggan.model.reading import read
from tggan.model.simulation.blocks import simulate_blocks
from tggan.model.synthesizer import use_one_thread

PLAIN = ForecastOptions(seed=0)
ENDS = ReadOptions(source="0", target="1", time="2", directed=False)
STATIONS = replace(ENDS, source="start_terminal", target="end_terminal", time="start_date")
GRAPHS: dict[str, tuple[str | None, ReadOptions, ForecastOptions]] = {
    "as": ("as733_last50.csv.gz", ENDS, PLAIN),
    "hepth-cumulative": ("hepth_monthly.csv.gz", ENDS, replace(PLAIN, cumulative=True)),
    "blocks": (None, ENDS, replace(PLAIN, test_snapshots=1)),
    "blocks-half": (None, ENDS, PLAIN),
    "hepth": ("hepth_monthly.csv.gz", ENDS, PLAIN),
    "college": ("CollegeMsg.txt.gz", ENDS, replace(PLAIN, window="1w")),
    "bayarea": ("bayarea_2014.csv.gz", STATIONS, replace(PLAIN, window="1d")),
}
PAPER = {"as": 0.380, "hepth-cumulative": 0.739, "blocks": 0.958}  # its best variant's MAP
PUBLISHED: tuple[Variant, ...] = ("ae", "rnn", "aernn")
LOOKBACKS, SWEEP_STEPS = (1, 2, 5, 10), 150
Check = tuple[str, bool]


@cache
def load(data: Path, graph: str) -> SnapshotSequence:
    file, reading, options = GRAPHS[graph]
    if file is None:
        return evolution_of(simulate_blocks().edges, options).snapshots
    return Evolution.of(read(data / "raw" / file, reading)[0], options).snapshots


def evolution_of(edges: pl.DataFrame, options: ForecastOptions) -> Evolution:
    with TemporaryDirectory() as folder:
        edges.write_parquet(file := Path(folder, "edges.parquet"))
        return Evolution.of(read(file, ENDS)[0], options)


def trained(snapshots: SnapshotSequence, options: ForecastOptions) -> tuple[Method, float]:
    began = time.perf_counter()
    forecaster = fit(snapshots.head(held_back(snapshots, options).start), options, begin(options))
    return method(forecaster, snapshots), time.perf_counter() - began


def score(data: Path, graph: str, methods: dict[str, Method]) -> dict[str, LinkAccuracy]:
    snapshots = load(data, graph)
    figures = evaluate(snapshots, methods, held_back(snapshots, GRAPHS[graph][2]))
    for name, each in figures.items():
        shown = (
            each.map,
            each.map_repeated,
            each.map_new,
            *map(each.precision_at.get, ("10", "100")),
        )
        cells = "".join(f"{'-' if value is None else f'{value:.4f}':>10}" for value in shown)
        print(f"{graph:18}{name:20}{cells}", flush=True)
    return figures


def default(data: Path, graphs: list[str]) -> Iterator[Check]:
    for graph in graphs:
        hybrid, seconds = trained(load(data, graph), GRAPHS[graph][2])
        figures = score(data, graph, {"hybrid": hybrid, **simple_baselines(load(data, graph))})
        own, counts = figures["hybrid"].map or 0, figures["decayed_counts"].map or 0
        enough = own > counts if graph == "hepth" else own >= counts
        yield f"{graph}: hybrid {own:.4f} against decayed counts {counts:.4f}", enough
        yield f"{graph}: hybrid trains in {seconds:.1f} s of 300", seconds < 300
        if graph in ("as", "hepth"):
            gain = (figures["hybrid"].map_new or 0) / (figures["common_neighbours"].map_new or 1)
            yield f"{graph}: new links at {gain:.2f} times common neighbours, of 1.5", gain >= 1.5


def published(data: Path, graphs: list[str]) -> Iterator[Check]:
    for graph in (graph for graph in graphs if graph in (*PAPER, "blocks-half")):
        for variant in PUBLISHED:
            own, seconds = trained(load(data, graph), replace(GRAPHS[graph][2], variant=variant))
            found = score(data, graph, {variant: own})[variant].map or 0
            if paper := PAPER.get(graph):
                claim = f"{variant} {found:.4f} in {seconds:.0f} s against the paper's {paper:.3f}"
                yield f"{graph}: {claim}", found >= paper


def rivals(data: Path, graphs: list[str]) -> Iterator[Check]:
    for graph in (graph for graph in graphs if graph in PAPER):
        snapshots, size = load(data, graph), PLAIN.dimensions
        svd = partial(optimal_svd, snapshots, dimensions=size)
        score(data, graph, {"optimal_svd": svd, "dyngem": DynGem(snapshots, size, begin(PLAIN))})
    yield from ()


def lookback(data: Path, graphs: list[str]) -> Iterator[Check]:
    for graph in (graph for graph in graphs if graph in ("as", "hepth-cumulative")):
        for variant in PUBLISHED:
            for lags in LOOKBACKS:
                options = replace(GRAPHS[graph][2], variant=variant, lookback=lags)
                own, _ = trained(load(data, graph), replace(options, steps=SWEEP_STEPS))
                score(data, graph, {f"{variant}, lookback {lags}": own})
    yield from ()


def memory(data: Path, graphs: list[str]) -> Iterator[Check]:
    """rnn has the most weights of the paper's variants."""
    for variant in ("hybrid", "rnn"):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            gigabytes, seconds = process.submit(_whole_job, variant).result()
        claim = f"{variant} on 50,000 nodes: {gigabytes:.2f} GB of 4, in {seconds:.0f} s"
        yield claim, gigabytes < 4


def _whole_job(variant: Variant, nodes: int = 50_000) -> tuple[float, float]:
    """Eight snapshots, each of half of 200,000 links with popular targets."""
    use_one_thread()
    rng, count = np.random.default_rng(0), 4 * nodes
    targets = (nodes * rng.random(count) ** 3).astype(int)
    links = pl.DataFrame({"source": np.arange(count) % nodes, "target": targets})
    edges = pl.concat(
        links.filter(rng.random(count) < 0.5).with_columns(snapshot=step) for step in range(8)
    )
    options = replace(PLAIN, variant=variant, steps=None if variant == "hybrid" else 50)
    began = time.perf_counter()
    for _ in forecaster_files(evolution_of(edges, options), options, begin(options)):
        pass
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return peak, time.perf_counter() - began


def main() -> None:
    parts = {part.__name__: part for part in (default, published, rivals, lookback, memory)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=["default", "published"])
    parser.add_argument("--graphs", nargs="+", choices=GRAPHS, default=list(GRAPHS))
    arguments = parser.parse_args()
    use_one_thread()
    print(" " * 38 + "".join(f"{h:>10}" for h in ("MAP", "repeated", "new", "P@10", "P@100")))
    checks = [
        check for part in arguments.parts for check in parts[part](arguments.data, arguments.graphs)
    ]
    for claim, met in checks:
        print("met   " if met else "MISSED", claim)
    raise SystemExit(not all(met for _, met in checks))


if __name__ == "__main__":
    main()
