"""Collect the measured figures. Each is also printed at once, on standard error."""

import sys
from dataclasses import dataclass, field

from benchmarks.features.arguments import Json
from benchmarks.harness.measuring import Usage


@dataclass(frozen=True)
class Figure:
    """A figure that stands alone, and the most that it may be."""

    what: str
    value: float
    unit: str
    limit: float | None = None


@dataclass
class Figures:
    datasets: dict[str, Json] = field(default_factory=dict)  # by input
    start_up: dict[str, Usage] = field(default_factory=dict)
    work: dict[str, dict[str, Usage]] = field(default_factory=dict)  # then by input
    formats: dict[str, Usage] = field(default_factory=dict)
    format_edges: int = 0
    others: list[Figure] = field(default_factory=list)

    def add_start_up(self, row: str, cost: Usage) -> None:
        self.start_up[row] = cost
        _print_progress(row, cost)

    def add_work(self, row: str, input: str, cost: Usage) -> None:
        self.work.setdefault(row, {})[input] = cost
        _print_progress(f"{input}; {row}", cost)

    def add_format(self, row: str, cost: Usage) -> None:
        self.formats[row] = cost
        _print_progress(row, cost)

    def add(self, what: str, value: float, unit: str, limit: float | None = None) -> None:
        self.others.append(Figure(what, value, unit, limit))
        print(f"{what}: {value:,.2f} {unit}", file=sys.stderr)


def _print_progress(name: str, cost: Usage) -> None:
    print(f"{name}: {cost.cpu:.2f} CPU s in {cost.seconds:.2f} s", file=sys.stderr)
