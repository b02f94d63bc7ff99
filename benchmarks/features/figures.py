"""Collect the measured figures, and format them as Markdown with each missed limit marked."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from benchmarks.features.arguments import Arguments, Json
from benchmarks.harness.measuring import Usage

MOST_GROWTH = 12  # of the time, for ten times the rows, nodes or output
LEAST_SHARE, LEAST_SHARE_OF_GRAPHS = 0.5, 0.2  # of CSV's rate
TENFOLD = {"large": "rows", "nodes": "nodes"}  # what each has ten times as much of as `usual`
CSV = "CSV"
COST = "CPU s / s / MB"


@dataclass(frozen=True)
class SingleFigure:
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
    others: list[SingleFigure] = field(default_factory=list)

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
        self.others.append(SingleFigure(what, value, unit, limit))
        print(f"{what}: {value:,.2f} {unit}", file=sys.stderr)


def _print_progress(name: str, cost: Usage) -> None:
    print(f"{name}: {cost.cpu:.2f} CPU s in {cost.seconds:.2f} s", file=sys.stderr)


def markdown(figures: Figures, arguments: Arguments) -> str:
    tables = (_inputs, _start_up, _work, _formats, _others)
    return "\n\n".join([*_method(arguments), *filter(None, (table(figures) for table in tables))])


def growth(before: Usage, after: Usage) -> float:
    return max(after.cpu / max(before.cpu, 0.01), after.seconds / before.seconds)


def _method(arguments: Arguments) -> Iterator[str]:
    steps = arguments.training("adversarial")["options"]["max_steps"]
    yield (
        f"Seed {arguments.seed}. {COST} is the CPU time of all processes, the caller's too, the "
        "wall time, and the peak memory of the largest process that did a tenth of the work or "
        "more. Ten times the size is judged by CPU or wall time, whichever grew more. The "
        f"adversarial engine trains for {steps:,} steps, and not until it stops by itself."
    )
    if arguments.max_steps:
        yield f"**A quick try:** every training was cut to {arguments.max_steps:,} steps."


def _inputs(figures: Figures) -> str:
    rows = (
        [name, *(f"{dataset[count] or 0:,}" for count in ("edges", "nodes", "people"))]
        for name, dataset in figures.datasets.items()
    )
    return _table(["Input", "Edges", "Nodes", "People"], rows)


def _start_up(figures: Figures) -> str:
    rows = ([row, _cost(cost)] for row, cost in figures.start_up.items())
    return _table(["Start-up", COST], rows)


def _work(figures: Figures) -> str:
    inputs = list(dict.fromkeys(name for costs in figures.work.values() for name in costs))
    grown = [name for name in TENFOLD if {name, "usual"} <= set(inputs)]

    def cells(costs: dict[str, Usage]) -> Iterator[str]:
        yield from (_cost(costs[name]) if name in costs else "" for name in inputs)
        for name in grown:
            ratio = {name, "usual"} <= set(costs) and growth(costs["usual"], costs[name])
            yield _marked(f"{ratio:.1f}", ratio > MOST_GROWTH) if ratio else ""

    ratios = [f"Ten times the {TENFOLD[name]} (limit {MOST_GROWTH})" for name in grown]
    rows = ([row, *cells(costs)] for row, costs in figures.work.items())
    return _table([COST, *inputs, *ratios], rows)


def _formats(figures: Figures) -> str:
    def cells(format: str, cost: Usage) -> list[str]:
        share = figures.formats[CSV].cpu / cost.cpu
        least = LEAST_SHARE_OF_GRAPHS if "graphs" in format else LEAST_SHARE
        rate = f"{round(figures.format_edges / cost.cpu, -3):,.0f}"
        return [_cost(cost), rate, _marked(f"{share:.2f}", share < least), f"{least}"]

    header = [f"{figures.format_edges:,} edges as", COST, "Edges a CPU second"]
    rows = ([row, *cells(row, cost)] for row, cost in figures.formats.items())
    return _table([*header, "Share of CSV's rate", "At least"], rows)


def _others(figures: Figures) -> str:
    rows = (
        [
            each.what,
            _marked(f"{_number(each.value)} {each.unit}", each.value > (each.limit or each.value)),
            f"{each.limit:g} {each.unit}" if each.limit else "",
        ]
        for each in figures.others
    )
    return _table(["Figure", "Measured", "At most"], rows)


def _cost(cost: Usage) -> str:
    return f"{_number(cost.cpu)} / {_number(cost.seconds)} / {cost.peak.busy:,.0f}"


def _number(value: float) -> str:
    return f"{value:,.{2 if value < 2 else 1 if value < 20 else 0}f}"


def _marked(text: str, missed: bool) -> str:
    return f"**{text}, missed**" if missed else text


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Nothing, if there is no row."""
    head, *body = (f"| {' | '.join(cells)} |" for cells in (header, *rows))
    return "\n".join([head, "|---" * len(header) + "|", *body]) if body else ""
