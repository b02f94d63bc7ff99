"""What has been measured. Each figure is also told at once, on standard error."""

import sys
from dataclasses import dataclass, field

from benchmarks.features.arguments import Json
from benchmarks.harness.measuring import Usage

Row = tuple[str, str]  # the work, and the interface


@dataclass(frozen=True)
class Limited:
    """A figure that stands alone, and the most that it may be."""

    what: str
    value: float
    unit: str
    limit: float | None = None


@dataclass
class Figures:
    datasets: dict[str, Json] = field(default_factory=dict)  # by input
    start_up: dict[Row, Usage] = field(default_factory=dict)
    work: dict[Row, dict[str, Usage]] = field(default_factory=dict)  # then by input
    formats: dict[Row, Usage] = field(default_factory=dict)
    format_edges: int = 0
    others: list[Limited] = field(default_factory=list)

    def add_start_up(self, row: Row, cost: Usage) -> None:
        self.start_up[row] = cost
        _tell(row, cost)

    def add_work(self, row: Row, input: str, cost: Usage) -> None:
        self.work.setdefault(row, {})[input] = cost
        _tell((input, *row), cost)

    def add_format(self, row: Row, cost: Usage) -> None:
        self.formats[row] = cost
        _tell(row, cost)

    def add(self, what: str, value: float, unit: str, limit: float | None = None) -> None:
        self.others.append(Limited(what, value, unit, limit))
        print(f"{what}: {value:,.2f} {unit}", file=sys.stderr)


def _tell(names: tuple[str, ...], cost: Usage) -> None:
    print(f"{'; '.join(names)}: {cost.cpu:.2f} CPU s in {cost.seconds:.2f} s", file=sys.stderr)
