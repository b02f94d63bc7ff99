"""tggan and the MOSTLY AI engine on the same splits, one after the other in one run.

    python -m benchmarks.peer DATA REFEREE [--splits auth mibici] [--cap SECONDS] [--alone]

Both learn from the training file with their defaults, and both are then asked for the same number
of samples. tggan's model is its default, private one on the splits that --private names, and on
the others it learns from the real rows, as the peer always does. The first run installs the peer
from PyPI, in its own environment.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks.peer import Costs, ours, theirs
from benchmarks.splits import SPLITS, score_file

TIMED_EDGES, FEWEST_TIMED_SAMPLES = 500_000, 2000
COLUMNS = ["Split", "", "Training, CPU s", "Edges a CPU second", "Peak MB", "Ratio", "AUC"]
COLUMNS += ["Flow overlap", "Rows outside the window"]


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def side(split: str, name: str, costs: Costs, scores: dict[str, Any]) -> None:
    synthetic = scores["synthetic"]
    fidelity = (scores["distance_ratio"], synthetic["detector_auc"], synthetic["flow_overlap"])
    row(
        split,
        name,
        f"{costs.training:,.1f}{' (hit the cap)' * costs.capped}",
        f"{costs.rate:,.0f}",
        f"{costs.megabytes:,.0f}",
        *(f"{figure:.2f}" for figure in fidelity),
        f"{costs.dropped + synthetic['invalid_times']:.0%}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("referee", type=Path)
    parser.add_argument("--splits", nargs="+", default=SPLITS)
    parser.add_argument(
        "--private", nargs="*", default=["mibici"], help="splits with a person column (mibici)"
    )
    parser.add_argument("--cap", type=float, help="the most seconds for each training of the peer")
    parser.add_argument("--environment", type=Path, default=Path(".peer"), help="the peer's")
    parser.add_argument("--alone", action="store_true", help="leaves the peer out")
    args = parser.parse_args()
    python = None if args.alone else theirs.install(args.environment)
    row(*COLUMNS)
    row(*("---" for _ in COLUMNS))
    for name in args.splits:
        split = args.data / "splits" / name
        train = split / "train.csv.gz"
        sample = pl.read_csv(train, columns=["sample"], infer_schema=False).to_series()
        samples = max(TIMED_EDGES * sample.n_unique() // len(sample), FEWEST_TIMED_SAMPLES)
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "synthetic.csv")
            private = name in args.private
            mine = ours.run(train, out, samples, private)
            label = "tggan, private" if private else "tggan"
            side(f"`{name}`", label, mine, score_file(args.referee, split, out))
            if python is None:
                continue
            peer = theirs.run(python, train, out, samples, args.cap)
            side("", "MOSTLY AI", peer, score_file(args.referee, split, out))
        lead = (peer.training / mine.training, mine.rate / peer.rate)
        row("", "times faster", *(f"**{times:,.1f}**" for times in lead), *[""] * 5)


if __name__ == "__main__":
    main()
