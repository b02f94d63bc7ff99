"""The MOSTLY AI engine on one split. It runs in the peer's environment, and imports no tggan.

    python mostly.py TRAIN OUT --samples N [--cap SECONDS]

OUT gets as many samples as TRAIN has, to be scored. The costs are printed as JSON.
"""

import argparse
import json
import os
import resource
import tempfile
import time
from pathlib import Path

import pandas as pd
from mostlyai import engine


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def train(edges: pd.DataFrame, workspace: Path, cap: float | None) -> bool:
    """The default sequential model, with time as gaps. Gives whether the cap stopped it."""
    gaps = edges.groupby("sample")["time"].diff().fillna(edges["time"])
    sequences = edges[["sample", "source", "target"]].assign(gap=gaps)
    engine.split(sequences, tgt_context_key="sample", model_type="TABULAR", workspace_dir=workspace)
    # Its masking of rare values would rename nodes, which no score could match.
    engine.analyze(value_protection=False, workspace_dir=workspace)
    engine.encode(workspace_dir=workspace)
    began = time.monotonic()
    engine.train(max_training_time=cap and cap / 60, device="cpu", workspace_dir=workspace)
    return cap is not None and time.monotonic() - began >= cap


def generate(samples: int, workspace: Path) -> pd.DataFrame:
    engine.generate(sample_size=samples, device="cpu", workspace_dir=workspace)
    return pd.read_parquet(workspace / "SyntheticData")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("train", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--samples", type=int, required=True, help="how many to time")
    parser.add_argument("--cap", type=float)
    args = parser.parse_args()
    edges = pd.read_csv(args.train, dtype=dict.fromkeys(["sample", "source", "target"], str))
    engine.set_random_state(0)
    with tempfile.TemporaryDirectory() as folder:
        began = cpu_seconds()
        capped = train(edges, Path(folder), args.cap)
        training = cpu_seconds() - began

        drawn = generate(edges["sample"].nunique(), Path(folder))
        drawn["time"] = drawn["gap"].astype(float).groupby(drawn["sample"]).cumsum()
        inside = drawn[drawn["time"].between(0, 1)]
        inside[["sample", "source", "target", "time"]].to_csv(args.out, index=False)

        began = cpu_seconds()
        count = len(generate(args.samples, Path(folder)))
        rate = count / (cpu_seconds() - began)
    costs = {
        "training": training,
        "capped": capped,
        "rate": rate,
        "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6,
        "dropped": 1 - len(inside) / len(drawn),
    }
    print(json.dumps(costs))


if __name__ == "__main__":
    main()
