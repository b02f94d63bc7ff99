"""The features whose cost follows the output: formats, long streams, and first rows."""

import importlib
import statistics
import time
from collections import deque

from benchmarks.features.calls import Downloads
from benchmarks.features.figures import CSV, MOST_GROWTH, growth
from benchmarks.features.workload import Workload
from benchmarks.harness import measuring
from benchmarks.harness.service import Tggan
from tggan.client import Client, Synthetic

FLAT = 1.1  # the most that memory may grow and still count as flat
FIRST_ROWS_TRIES, MOST_FIRST_ROWS_MS = 11, 250


def formats(workload: Workload) -> None:
    """One seed gives the same edges in every form, so they are counted once."""
    model, request = _warm_model(workload), workload.request(workload.arguments.edges)
    with workload.measured() as cost:
        workload.figures.format_edges = workload.http.count_edges(model, request)
    workload.figures.add_format(CSV, cost)
    tggan = workload.http.tggan
    with Client(tggan.url, tggan.key, progress=False) as client:
        downloads = workload.http.downloads(model, request)
        downloads |= _conversions(client.model(model).generate(**request))
        for format, download in downloads.items():
            if format != CSV:
                with workload.measured() as cost:
                    download()
                workload.figures.add_format(format, cost)


def _conversions(data: Synthetic) -> Downloads:
    """The forms that the client builds from a download."""
    for library in ("networkx", "pandas", "pyarrow.parquet"):
        importlib.import_module(library)  # or the first download that needs one would pay
    return {
        "Polars frame": data.to_polars,
        "pandas frame": data.to_pandas,
        "Arrow batches": lambda: deque(data.batches(), maxlen=0),
        "networkx graphs": lambda: deque(data.graphs(), maxlen=0),
    }


def output(workload: Workload) -> None:
    """A stream of CSV, and one that is ten times as long."""
    model, figures, costs = _warm_model(workload), workload.figures, []
    for wanted in (workload.arguments.edges, 10 * workload.arguments.edges):
        with workload.measured() as cost:
            edges = workload.http.count_edges(model, workload.request(wanted))
        figures.add(f"Streaming {edges:,} edges: time", cost.cpu, "CPU s")
        figures.add(f"Streaming {edges:,} edges: the service's memory", cost.peak.total, "MB")
        costs.append(cost)
    short, long = costs
    figures.add("Ten times the output: time", growth(short, long), "times", MOST_GROWTH)
    api, worker = long.peak.api / short.peak.api, long.peak.busy / short.peak.busy
    figures.add("Ten times the output: the API's memory", api, "times", FLAT)
    figures.add("Ten times the output: a worker's memory", worker, "times", FLAT)


def first_rows(workload: Workload) -> None:
    tggan, path = workload.http.tggan, f"/v1/models/{_warm_model(workload)}/edges"
    with measuring.training_meanwhile(tggan, workload.dataset):
        waits = [first_rows_ms(tggan, path) for _ in range(FIRST_ROWS_TRIES)]
    for name, pick in (("median", statistics.median), ("worst", max)):
        what = f"First rows while a training runs: the {name} of {FIRST_ROWS_TRIES}"
        workload.figures.add(what, pick(waits), "ms", MOST_FIRST_ROWS_MS)


def first_rows_ms(tggan: Tggan, path: str) -> float:
    time.sleep(0.5)  # workers finish the chunks of the stream that was left
    began = time.perf_counter()
    with tggan.owner.stream("GET", path) as response:
        lines = response.raise_for_status().iter_lines()
        next(lines), next(lines)  # the header, and a row
        return 1000 * (time.perf_counter() - began)


def _warm_model(workload: Workload) -> str:
    """Once each worker has loaded it, and imported what writes graphs."""
    workload.http.downloads(workload.model(), workload.request(workload.arguments.edges // 2))[
        "graphs, JSON"
    ]()
    return workload.model()
