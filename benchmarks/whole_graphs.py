"""Whole synthetic graphs beside the real ones, through a running service.

    python -m benchmarks.whole_graphs DATA [--referee REFEREE] [--graphs college wiki] [--seeds 3]

DATA holds the files below. Each is uploaded as source,target,time and trained with default options,
unless --engine names one. The error is the mean of the report's whole-graph errors. With REFEREE,
whose whole_graph.py shares no code with tggan, its mean error and its share of copies follow.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from benchmarks.harness.service import Tggan
from tggan.model.evaluation.fidelity.whole_graph import whole_graph
from tggan.model.evaluation.reading import read_like
from tggan.model.evaluation.report import WholeMeasure
from tggan.model.options.reading import ReadOptions
from tggan.model.reading import read
from tggan.model.time.windows import choose_timeline

COLUMNS = ["source", "target", "time"]
LOCAL = ["degree", "clustering", "reciprocity", "new_pairs", "recurrence"]


class Graph(NamedTuple):
    file: str
    separator: str = ","
    columns: list[str] | None = None  # where the file has no header
    contacts: bool = False  # undirected, and with motifs of ten minutes


GRAPHS = {
    "college": Graph("raw/CollegeMsg.txt.gz", " ", COLUMNS),
    "enron": Graph("links/enron.csv.gz"),
    "wiki": Graph("links/wiki.csv.gz"),
    "hospital": Graph("raw/hospital_contacts.dat.gz", "\t", ["time", "source", "target"], True),
}


def measures(real: Path, made: Path, graph: Graph) -> list[WholeMeasure]:
    dataset = read(real, ReadOptions(directed=not graph.contacts))[0]
    return whole_graph(dataset, read_like(dataset, made), choose_timeline(dataset))


def scores(real: Path, made: Path, graph: Graph, referee: Path | None) -> list[float]:
    errors = [min(each.error, 1) for each in measures(real, made, graph) if each.error is not None]
    if referee is None:
        return [statistics.mean(errors)]
    command = [sys.executable, referee / "whole_graph.py", real, made, "--json"]
    command += ["--undirected", "--delta", "600"] if graph.contacts else []
    figures = json.loads(subprocess.check_output(command))
    return [statistics.mean(errors), *(figures[name]["error"] for name in ("mean_error", "copied"))]


def download(service: Tggan, model: Any, file: Path, **query: int) -> Path:
    response = service.owner.get(model["links"]["edges"], params=query)
    file.write_bytes(response.raise_for_status().content)
    return file


def run(service: Tggan, name: str, args: argparse.Namespace, folder: Path) -> None:
    graph, real, made = GRAPHS[name], folder / "real.csv", folder / "made.csv"
    form = {"separator": graph.separator, "new_columns": graph.columns}
    table = pl.read_csv(args.data / graph.file, has_header=not graph.columns, **form)
    table.select(COLUMNS).write_csv(real)
    dataset = service.upload(real.read_bytes(), name=name, directed=not graph.contacts)
    model = service.train(dataset, engine=args.engine, options={}, seed=0)
    runs = [
        scores(real, download(service, model, made, seed=seed), graph, args.referee)
        for seed in range(args.seeds)
    ]
    cells = [f"{statistics.median(each):.3f} ({max(each):.3f})" for each in zip(*runs, strict=True)]
    print("|", " | ".join([name, model["engine"], *cells]), "|", flush=True)
    for factor in args.sizes:
        download(service, model, made, seed=0, node_count=round(factor * dataset["nodes"]))
        found = {each.name: each for each in measures(real, made, graph)}
        shown = (found[each] for each in ["nodes", *LOCAL] if each in found)
        cells = [f"{each.name} {each.synthetic:.5g} ({each.real:.5g})" for each in shown]
        print(f"    times {factor:g}:", ", ".join(cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--referee", type=Path)
    parser.add_argument("--graphs", nargs="+", default=list(GRAPHS), choices=list(GRAPHS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--engine", default="auto")
    parser.add_argument("--sizes", nargs="*", type=float, default=[], help="times as many nodes")
    args = parser.parse_args()
    print("| Graph | Engine | Error, median (worst) | The referee's | Copied |")
    with tempfile.TemporaryDirectory() as folder, Tggan(Path(folder) / "home") as service:
        for name in args.graphs:
            run(service, name, args, Path(folder))


if __name__ == "__main__":
    main()
