"""Trips between coordinates: a planner's questions of Singapore's bikes, and a million trips.

    python -m benchmarks.coordinates DATA REFEREE [--runs 3] [--parts private real size]

DATA holds raw/singapore_dockless.csv.gz, and REFEREE holds questions.py. Each run is
`tggan synthesize` in a new home, so a private one draws new noise.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness.measuring import Usage, measured
from tggan.model.core import cells
from tggan.model.simulation.scooters import scooter_trips

COLUMNS = ("bike_id", "start_lat,start_lon", "end_lat,end_lon", "start_time", "end_time")
FLAGS = {"private": (), "real": ("--epsilon", "null")}


def synthesize(file: Path, out: Path, *flags: str) -> Usage:
    command = [
        sys.executable,
        "-m",
        "tggan.cli",
        "synthesize",
        str(file),
        "--out",
        str(out),
        *flags,
    ]
    with tempfile.TemporaryDirectory() as home, measured() as usage:
        environment = os.environ | {"TGGAN_HOME": home}
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    return usage


def chained(file: Path) -> float:
    """The share of a bike's later trips that start at the very point where the last one ended."""
    lat, lon = (
        pl.col(f"start_{axis}") == pl.col(f"end_{axis}").shift().over("bike_id")
        for axis in ("lat", "lon")
    )
    return float(pl.read_csv(file).sort("start_time").select((lat & lon).mean()).item())


def figures(real: Path, made: Path, referee: Path) -> tuple[float, ...]:
    command = [sys.executable, str(referee / "questions.py"), str(real), str(made), *COLUMNS]
    scored = json.loads(subprocess.check_output([*command, "--json"]))
    errors = (scored["questions"][name]["error"] for name in ("distances", "speeds"))
    return scored["trips"], *errors, chained(made)


def size(scratch: Path) -> None:
    trips = scooter_trips(25_000, days=10, trips_a_day=4, towns=12, km=14)
    trips.write_csv(scratch / "large.csv")
    ends = cells.cells_at(trips.select("end_lat", "end_lon").to_numpy())
    used = len(np.unique(cells.parents(ends, cells.nearest_resolution(130))))
    print(f"{len(trips):,} trips in {used:,} cells of 130 m")
    del trips
    for name, flags in FLAGS.items():
        flags = (*flags, "--unit", "person", "--cell-metres", "130", "--samples", "100")
        usage = synthesize(scratch / "large.csv", scratch / "made.csv", *flags)
        print(f"  {name}: {usage.cpu:.0f} CPU seconds, {usage.peak.busy:,.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("referee", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--parts", nargs="+", default=[*FLAGS, "size"])
    args = parser.parse_args()
    real = args.data / "raw" / "singapore_dockless.csv.gz"
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch, "made.csv")
        print(f"| | trips | distances | speeds | chained ({chained(real):.3f}) | CPU seconds |")
        for name in (each for each in FLAGS if each in args.parts):
            runs = []
            for _ in range(args.runs):
                usage = synthesize(real, made, *FLAGS[name])
                runs.append((*figures(real, made, args.referee), usage.cpu))
            shown = (
                f"{statistics.median(each):.3f} ({min(each):.3f} to {max(each):.3f})"
                for each in zip(*runs, strict=True)
            )
            print(f"| {name} | {' | '.join(shown)} |", flush=True)
        if "size" in args.parts:
            size(Path(scratch))


if __name__ == "__main__":
    main()
