"""Fidelity on fixed splits, as an independent referee scores it.

    python -m benchmarks.splits DATA REFEREE [--splits auth mibici] [--seeds 3] [--engine NAME]

DATA holds splits/NAME/train.csv.gz and holdout.csv.gz, and REFEREE holds referee.py. A model
learns from the training file alone, with default options.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import polars as pl

from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import EngineOptions, TrainingOptions
from tggan.model.preparation import prepare
from tggan.model.reading import read
from tggan.model.synthesizer import Synthesizer, use_one_thread
from tggan.model.time import restyle
from tggan.model.training import train as train_model

SPLITS = ["mibici", "bayarea", "auth", "college", "hospital", "sf100"]
SHOWN = ["detector_auc", "flow_overlap", "copied_runs", "copied_sequences", "invalid_times"]


def train(
    file: Path, training: TrainingOptions, options: EngineOptions | None = None
) -> tuple[Synthesizer, float]:
    """A model of the file's real rows, and the CPU seconds that it took."""
    dataset = read(file, ReadOptions())[0]
    began = time.process_time()
    model = train_model(*prepare(dataset), training, options)
    return model, time.process_time() - began


def generate(model: Synthesizer, options: GenerationOptions) -> pl.DataFrame:
    """All chunks, in the upload's columns."""
    return restyle(model.all_rows(Plan(model.schema, options)), model.schema.layout)


def score(referee: Path, split: Path, synthetic: pl.DataFrame) -> dict[str, Any]:
    """The referee's figures for a table with the columns sample, source, target and time."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "synthetic.csv"
        synthetic.write_csv(file)
        return score_file(referee, split, file)


def score_file(referee: Path, split: Path, synthetic: Path) -> dict[str, Any]:
    files = [split / "train.csv.gz", split / "holdout.csv.gz", synthetic]
    command = [sys.executable, referee / "referee.py", *files, "--json"]
    figures: dict[str, Any] = json.loads(subprocess.check_output(command))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("referee", type=Path)
    parser.add_argument("--splits", nargs="+", default=SPLITS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--engine", default="likelihood")
    args = parser.parse_args()
    use_one_thread()
    print("| Split | distance_ratio |", " | ".join(f"{name} (real)" for name in SHOWN), "| CPU s |")
    for name in args.splits:
        split, runs, seconds = args.data / "splits" / name, [], []
        for seed in range(args.seeds):
            model, spent = train(split / "train.csv.gz", TrainingOptions(args.engine, seed=seed))
            count = round(sum(model.schema.volumes.samples))
            runs.append(score(args.referee, split, generate(model, GenerationOptions(seed, count))))
            seconds.append(spent)
        cells = [
            f"{statistics.median(run['synthetic'][each] for run in runs):.3f} "
            f"({runs[0]['real'][each]:.3f})"
            for each in SHOWN
        ]
        ratio = statistics.median(run["distance_ratio"] for run in runs)
        row = [name, f"{ratio:.3f}", *cells, f"{statistics.median(seconds):.1f}"]
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
