"""What privacy costs in fidelity, on MiBici's riders.

    python -m benchmarks.private_fidelity DATA REFEREE [--epsilons 1 3 8] [--runs 5] [--raw-runs 1]

DATA holds splits/mibici and raw/mibici_2016.csv.gz, and REFEREE holds referee.py. Each run draws
new noise, trains the default engine on the tables, and scores what it generates. There is no
public list of stops, and the size of the output is the noisy one.
"""

import argparse
import statistics
from pathlib import Path

import polars as pl

from benchmarks.splits import score
from tggan.model import training
from tggan.model.core.dataset import Dataset
from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.privacy import DEFAULT_EPSILON, PrivacyOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.privacy.accounting.request import PrivateRequest
from tggan.model.privacy.measurement import measure
from tggan.model.reading import read
from tggan.model.synthesizer import use_one_thread


def private_rows(dataset: Dataset, epsilon: float, seed: int) -> pl.DataFrame:
    tables = measure(dataset, PrivateRequest("person", epsilon, PrivacyOptions().delta))
    model = training.train_privately(tables.marginals, TrainingOptions(seed=seed))
    plan = Plan(model.schema, GenerationOptions(seed))
    return pl.concat(model.rows(plan, chunk) for chunk in range(plan.chunks))


def on_the_split(split: Path, referee: Path, epsilons: list[float], runs: int) -> None:
    dataset = read(split / "train.csv.gz", ReadOptions())[0]
    print("| epsilon | distance_ratio | flow_overlap | detector_auc |")
    for epsilon in epsilons:
        figures = []
        for seed in range(runs):
            rows = private_rows(dataset, epsilon, seed).select("sample", "source", "target", "time")
            scored = score(referee, split, rows)
            ours = scored["synthetic"]
            figures.append((scored["distance_ratio"], ours["flow_overlap"], ours["detector_auc"]))
        cells = [
            f"{statistics.median(each):.3f} ({min(each):.3f} to {max(each):.3f})"
            for each in zip(*figures, strict=True)
        ]
        print(f"| {epsilon:g} |", " | ".join(cells), "|", flush=True)


def on_the_raw_file(file: Path, runs: int) -> None:
    dataset = read(file, ReadOptions())[0]
    start = pl.from_epoch(pl.col("time").cast(pl.Int64))
    busiest = dataset.rows.select(start.dt.hour().mode().first()).item()
    lasted = (pl.col("end_time") - pl.col("time")).median()

    def worst(rows: pl.DataFrame, group: pl.Expr) -> float:
        real, ours = (each.group_by(key=group).len().drop_nulls() for each in (dataset.rows, rows))
        both = real.join(ours, on="key", how="left").fill_null(0)
        errors: list[float] = (both["len_right"] / both["len"] - 1).to_list()
        return max(errors, key=abs)

    print("| Worst month | Worst weekday | Trips in the busiest hour | Median duration |")
    for seed in range(runs):
        rows = private_rows(dataset, DEFAULT_EPSILON, seed)
        errors = [
            worst(rows, start.dt.month()),
            worst(rows, start.dt.weekday()),
            worst(rows, pl.when(start.dt.hour() == busiest).then(busiest)),
            rows.select(lasted).item() / dataset.rows.select(lasted).item() - 1,
        ]
        print("|", " | ".join(f"{error:+.1%}" for error in errors), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("referee", type=Path)
    parser.add_argument("--epsilons", nargs="*", type=float, default=[1.0, 3.0, 8.0])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--raw-runs", type=int, default=1)
    args = parser.parse_args()
    use_one_thread()
    on_the_split(args.data / "splits" / "mibici", args.referee, args.epsilons, args.runs)
    on_the_raw_file(args.data / "raw" / "mibici_2016.csv.gz", args.raw_runs)


if __name__ == "__main__":
    main()
