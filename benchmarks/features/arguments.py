"""The command-line arguments."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

INPUTS = ("small", "usual", "nodes", "large")

Json = dict[str, Any]


@dataclass(frozen=True)
class Arguments:
    features: Sequence[str]
    inputs: Sequence[str]
    seed: int
    rows: int
    nodes: int
    edges: int
    file: Path | None
    query: str
    adversarial_steps: int
    max_steps: int | None
    database_url: str | None

    def training(self, kind: str) -> Json:
        """The request for a model: `likelihood` or `adversarial` on the real rows, or `private`."""
        steps = self.max_steps or (self.adversarial_steps if kind == "adversarial" else None)
        request = {"seed": self.seed, "options": {"max_steps": steps}}
        return request if kind == "private" else request | {"engine": kind, "epsilon": None}

    def forecasting(self) -> Json:
        return {"seed": self.seed} | ({"steps": self.max_steps} if self.max_steps else {})


def parse_arguments(
    description: str | None, features: Sequence[str], words: Sequence[str]
) -> Arguments:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.features",
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    for flag, names in (("features", features), ("inputs", INPUTS)):
        listed = f"any of {', '.join(names)}"
        add(f"--{flag}", nargs="+", choices=names, default=names, metavar="NAME", help=listed)
    add("--seed", type=int, default=0, help="of the inputs, the trainings and the output")
    add("--rows", type=int, default=200_000, help="about how many trips the usual input has")
    add("--nodes", type=int, default=150, help="how many stops the usual input has")
    add("--edges", type=int, default=1_000_000, help="about how many to fetch in each format")
    add("--file", type=Path, help="a real edge list, in place of the simulated inputs")
    add("--query", default="", help="the options for reading --file, as a=b&c=d")
    add("--adversarial-steps", type=int, default=100, help="of each adversarial training")
    add("--max-steps", type=int, help="cuts all trainings short, for a quick try")
    add("--database-url", help="an empty database; SQLite by default")
    arguments = Arguments(**vars(parser.parse_args(words)))
    if arguments.file and not arguments.file.is_file():
        parser.error(f"There is no file {arguments.file}.")
    if arguments.query and not arguments.file:
        parser.error("--query needs --file.")
    return arguments
