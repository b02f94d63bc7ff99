"""Whether synthetic trips and people answer a planner's questions as the real ones do.

    python -m benchmarks.trips DATA [--referee REFEREE] [--sets mibici_2016 ...]
        [--epsilons 3 100 none] [--runs 3] [--no-stops] [--questions]

DATA holds the public files under raw/. Each run uploads a file to a running service with its stop
table as public, trains with default options on a new measurement, and reads the model's report.
REFEREE holds questions.py, which scores the default download. With it, the set `mibici_split`
scores splits/mibici by referee.py. Each figure is the median of the runs, with their range.
"""

import argparse
import json
import secrets
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.harness.cities import CITIES, Set
from benchmarks.harness.service import Tggan, answer, eventually
from benchmarks.splits import score_file

Figures = dict[str, float | None]

SPLIT = "mibici_split"
ROLES = ("person", "source", "target", "time", "end_time")
REFEREES = ("volume", "trips", "trip_auc", "riders", "rider_auc", "new_pairs")
SETS = CITIES | {SPLIT: Set("splits/mibici/train.csv.gz")}


def trained(tggan: Tggan, trips: Path, stops: Path | None, epsilon: float | None) -> Any:
    """A model of a new upload to a new population, since a measurement is otherwise reused."""
    population = f"run-{secrets.token_hex(4)}"
    dataset = tggan.upload(trips.read_bytes(), population=population)
    if stops:
        table = stops.read_bytes()
        answer(tggan.owner.put(dataset["links"]["nodes"], content=table, params={"public": True}))
    if epsilon:
        answer(tggan.owner.patch(f"/v1/populations/{population}", json={"budget": 2 * epsilon}))
    return tggan.train(dataset, epsilon=epsilon, options={})


def reported(tggan: Tggan, model: Any, questions: bool) -> Figures:
    def made() -> Any:
        response = tggan.owner.get(model["links"]["report"])
        return response.is_success and response.json()

    report = eventually(made, "the report")
    return {
        "volume": report["verdict"]["volume"],
        "trips": report["trips"],
        "trip detector": report["detector"]["synthetic"],
        "people": report["people"],
        "people detector": (report["people_detector"] or {}).get("synthetic"),
    } | {each["title"]: each["error"] for each in report["questions"] if questions}


def refereed(tggan: Tggan, model: Any, name: str, data: Path, referee: Path) -> Figures:
    download = tggan.home.with_name("synthetic.csv")
    response = tggan.owner.get(model["links"]["edges"], params={"format": "csv"})
    download.write_bytes(response.raise_for_status().content)
    real, attribute = data / SETS[name].trips, SETS[name].attribute
    if name == SPLIT:
        scored = score_file(referee, real.parent, download)
        figures = {key: scored["synthetic"][key] for key in ("flow_overlap", "detector_auc")}
        figures["distance_ratio"] = scored["distance_ratio"]
    else:
        names = {column["role"]: column["name"] for column in model["description"]["columns"]}
        columns = [*(names[role] for role in ROLES), *filter(None, [attribute])]
        command = [sys.executable, referee / "questions.py", real, download, *columns, "--json"]
        scored = json.loads(subprocess.check_output(command))
        figures = {key: scored[key] for key in REFEREES}
        figures["morning balance"] = scored["questions"]["morning balance"]["error"]
    return {f"referee's {key}": value for key, value in figures.items()}


def table(runs: list[Figures]) -> str:
    lines = ["| Figure | Median | Range |", "|---|---|---|"]
    for name in runs[0]:
        if values := [value for run in runs if (value := run.get(name)) is not None]:
            low, middle, high = min(values), statistics.median(values), max(values)
            lines += [f"| {name} | {middle:.3f} | {low:.3f} to {high:.3f} |"]
    return "\n".join(lines)


def parse_arguments(words: list[str] | None) -> argparse.Namespace:
    def epsilon(word: str) -> float | None:
        return None if word == "none" else float(word)

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--referee", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS)[:-1])
    parser.add_argument("--epsilons", nargs="+", type=epsilon, default=[3.0])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--no-stops", action="store_true", help="Give no stop table.")
    parser.add_argument("--questions", action="store_true", help="Add each question's error.")
    return parser.parse_args(words)


def main(words: list[str] | None = None) -> None:
    args = parse_arguments(words)
    with tempfile.TemporaryDirectory() as folder, Tggan(Path(folder) / "home") as tggan:

        def run(name: str, epsilon: float | None) -> Figures:
            trips, stops = SETS[name].trips, None if args.no_stops else SETS[name].stops
            model = trained(tggan, args.data / trips, stops and args.data / stops, epsilon)
            figures = reported(tggan, model, args.questions)
            if args.referee:
                figures |= refereed(tggan, model, name, args.data, args.referee)
            return figures

        for name in args.sets:
            for epsilon in args.epsilons:
                runs = [run(name, epsilon) for _ in range(args.runs)]
                privacy = f"at epsilon {epsilon:g}" if epsilon else "without privacy"
                print(f"\n`{name}` {privacy}\n\n{table(runs)}", flush=True)


if __name__ == "__main__":
    main()
