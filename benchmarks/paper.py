"""The tables of the TG-GAN paper, for both engines and two baselines, and an ablation.

    python -m benchmarks.paper DATA REFEREE [--parts tables ablation speed] [--sets auth metro]
        [--methods adversarial published] [--variants bins] [--seeds 3] [--max-seconds 150]

DATA holds splits/NAME/train.csv.gz and holdout.csv.gz, and REFEREE holds referee.py and
paper_measures.py. Every method learns from the training file alone and makes as many samples as
it has. Each figure is the median over the seeds.
"""

import argparse
import statistics
import time
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import polars as pl

from benchmarks import paper_tables
from benchmarks.baselines.blocks import BlockModel
from benchmarks.baselines.resampling import resample_edges
from benchmarks.paper_tables import SETS, Figures
from benchmarks.splits import generate, score, train
from tggan.model.generation.rows import to_rows
from tggan.model.options.adversarial import AdversarialOptions, TimeConstraint, TimeDecoder
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.likelihood import LikelihoodOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import EngineName, EngineOptions, TrainingOptions
from tggan.model.preparation import prepare
from tggan.model.reading import read
from tggan.model.synthesizer import Synthesizer, use_one_thread
from tggan.model.time import restyle

PARTS = ["tables", "ablation", "speed"]
BASELINES = ["blocks", "resampling"]
ENGINES: dict[str, EngineOptions] = {
    "likelihood": LikelihoodOptions(),
    "adversarial": AdversarialOptions(),
    "published": AdversarialOptions(preset="published"),
}
VARIANTS = {
    "bins": AdversarialOptions(),
    "no_critic": AdversarialOptions(critic_share=1e-9),
    "critic_only": AdversarialOptions(warm_steps=0, critic_share=1, generator_learning_rate=2e-3),
    "end_flag": AdversarialOptions(ending="flag"),
    **{
        f"{decoder}_{constraint}": AdversarialOptions(
            time_decoder=decoder, time_constraint=constraint
        )
        for decoder in get_args(TimeDecoder)
        if decoder != "bins"
        for constraint in get_args(TimeConstraint)
    },
}
SPEED_SAMPLES = 20_000


def fit(
    args: argparse.Namespace, split: Path, options: EngineOptions, seed: int
) -> tuple[Synthesizer, float]:
    engine: EngineName = "likelihood" if isinstance(options, LikelihoodOptions) else "adversarial"
    training = TrainingOptions(engine, args.max_seconds, seed)
    return train(split / "train.csv.gz", training, replace(options, max_steps=args.max_steps))


def run_engine(
    args: argparse.Namespace, split: Path, options: EngineOptions, seed: int
) -> tuple[pl.DataFrame, Figures]:
    model, seconds = fit(args, split, options, seed)
    count = round(sum(model.schema.volumes.samples))
    facts = {
        "cpu_seconds": seconds,
        "steps": model.history.curve[-1]["step"],
        "stopped_by_itself": float(model.history.stopped == "converged"),
    }
    return generate(model, GenerationOptions(seed, count)), facts


def run_baseline(split: Path, method: str, seed: int) -> pl.DataFrame:
    schema, real = prepare(read(split / "train.csv.gz", ReadOptions())[0])
    rng, count = np.random.default_rng(seed), len(real.lengths)
    if method == "resampling":
        made = resample_edges(real, count, rng)
    else:
        nodes, snapshots = len(schema.nodes.names), SETS[split.name].snapshots
        made = BlockModel.fit(real, nodes, schema.timeline.ticks, snapshots).draw(count, rng)
    return restyle(to_rows(schema, made, rng), schema.layout)


def fidelity(referee: Path, split: Path, synthetic: pl.DataFrame) -> Figures:
    figures = score(referee, split, synthetic)
    return {
        "distance_ratio": figures["distance_ratio"],
        **{name: figures["synthetic"][name] for name in ("detector_auc", "gap", "hour")},
        "edges_per_sample": len(synthetic) / figures["synthetic"]["samples"],
    }


def print_tables(args: argparse.Namespace, name: str) -> None:
    split = args.data / "splits" / name
    tables: dict[str, dict[str, list[Figures]]] = {}
    for method in args.methods:
        for seed in range(args.seeds):
            facts: Figures = {}
            if method in BASELINES:
                synthetic = run_baseline(split, method, seed)
            else:
                synthetic, facts = run_engine(args, split, ENGINES[method], seed)
            rows = [("Referee", method, fidelity(args.referee, split, synthetic) | facts)]
            rows += paper_tables.measure(args.referee, split, synthetic, method)
            for title, label, figures in rows:
                tables.setdefault(title, {}).setdefault(label, []).append(figures)
    for title, table in tables.items():
        show(f"{name}: {title}", table)


def print_ablation(args: argparse.Namespace) -> None:
    split = args.data / "splits" / "auth"
    table: dict[str, list[Figures]] = {name: [] for name in args.variants}
    for name, runs in table.items():
        for seed in range(args.seeds):
            synthetic, facts = run_engine(args, split, VARIANTS[name], seed)
            runs.append(fidelity(args.referee, split, synthetic) | facts)
    show("auth: ablation", table)


def print_speed(args: argparse.Namespace) -> None:
    table: dict[str, list[Figures]] = {name: [] for name in args.methods if name in ENGINES}
    for name, runs in table.items():
        model, _ = fit(args, args.data / "splits" / "auth", ENGINES[name], 0)
        for seed in range(args.seeds):
            began = time.process_time()
            edges = len(generate(model, GenerationOptions(seed, SPEED_SAMPLES)))
            runs.append(
                {"thousand_edges_a_cpu_second": edges / 1000 / (time.process_time() - began)}
            )
    show("auth: generation", table)


def show(title: str, table: dict[str, list[Figures]]) -> None:
    columns = list(dict.fromkeys(name for runs in table.values() for run in runs for name in run))
    print(f"\n{title}\n\n| |", " | ".join(columns), "|\n|" + "---|" * (len(columns) + 1))
    for label, runs in table.items():
        found = ([run[name] for run in runs if name in run] for name in columns)
        cells = (f"{statistics.median(values):.5g}" if values else "" for values in found)
        print("|", label, "|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("referee", type=Path)
    lists = {"parts": PARTS, "sets": SETS, "methods": [*ENGINES, *BASELINES], "variants": VARIANTS}
    for flag, choices in lists.items():
        parser.add_argument(f"--{flag}", nargs="+", choices=[*choices], default=[*choices])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--max-seconds", type=float, default=150, help="for each training")
    parser.add_argument("--max-steps", type=int, help="for each training")
    args = parser.parse_args()
    use_one_thread()
    for name in args.sets if "tables" in args.parts else []:
        print_tables(args, name)
    if "ablation" in args.parts:
        print_ablation(args)
    if "speed" in args.parts:
        print_speed(args)


if __name__ == "__main__":
    main()
