"""The features whose cost follows the output: formats, long streams, and first rows."""

import statistics
import time

from benchmarks import service
from benchmarks.features.tables import CSV, MOST_GROWTH, growth
from benchmarks.features.trial import Trial

FLAT = 1.1  # the most that memory may grow and still count as flat
FIRST_ROWS_TRIES, MOST_FIRST_ROWS_MS = 11, 250


def formats(trial: Trial) -> None:
    """One seed gives the same edges in every form, so they are counted once."""
    model, request = _warm_model(trial), trial.request(trial.choices.edges)
    with trial.measured() as cost:
        trial.figures.format_edges = trial.http.count_edges(model, request)
    trial.figures.add_format(CSV, cost)
    for interface in trial.interfaces:
        for format, download in interface.downloads(model, request).items():
            if (format, interface.name) != CSV:
                with trial.measured() as cost:
                    download()
                trial.figures.add_format((format, interface.name), cost)


def output(trial: Trial) -> None:
    """A stream of CSV, and one that is ten times as long."""
    model, figures, costs = _warm_model(trial), trial.figures, []
    for wanted in (trial.choices.edges, 10 * trial.choices.edges):
        with trial.measured() as cost:
            edges = trial.http.count_edges(model, trial.request(wanted))
        figures.add(f"Streaming {edges:,} edges: time", cost.cpu, "CPU s")
        figures.add(f"Streaming {edges:,} edges: the service's memory", cost.peak.total, "MB")
        costs.append(cost)
    short, long = costs
    figures.add("Ten times the output: time", growth(short, long), "times", MOST_GROWTH)
    api, worker = long.peak.api / short.peak.api, long.peak.busy / short.peak.busy
    figures.add("Ten times the output: the API's memory", api, "times", FLAT)
    figures.add("Ten times the output: a worker's memory", worker, "times", FLAT)


def first_rows(trial: Trial) -> None:
    tggan, path, waits = trial.http.tggan, f"/v1/models/{_warm_model(trial)}/edges", []
    with service.training_meanwhile(tggan, trial.dataset):
        for _ in range(FIRST_ROWS_TRIES):
            time.sleep(0.5)  # workers finish the chunks of the stream that was left
            began = time.perf_counter()
            with tggan.owner.stream("GET", path) as response:
                lines = response.raise_for_status().iter_lines()
                next(lines), next(lines)  # the header, and a row
                waits.append(1000 * (time.perf_counter() - began))
    for name, pick in (("median", statistics.median), ("worst", max)):
        what = f"First rows while a training runs: the {name} of {FIRST_ROWS_TRIES}"
        trial.figures.add(what, pick(waits), "ms", MOST_FIRST_ROWS_MS)


def _warm_model(trial: Trial) -> str:
    """Once each worker has loaded it, and imported what writes graphs."""
    trial.http.downloads(trial.model(), trial.request(trial.choices.edges // 2))["graphs, JSON"]()
    return trial.model()
