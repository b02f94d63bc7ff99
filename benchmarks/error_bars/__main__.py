"""How often the intervals of counts hold the real count, how wide they are, and whether the
release statement agrees with the report.

    python -m benchmarks.error_bars DATA [--sets mibici_2016 ...] [--trainings 5] [--keep FOLDER]

DATA holds the public files under raw/ and splits/. Each training has a measurement of its own, and
each figure pools a set's trainings.
"""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import click
import polars as pl

from benchmarks.error_bars import scoring
from benchmarks.error_bars.trainings import SETS, Training, dataset_of, trained
from tggan.model.core.dataset import Dataset
from tggan.model.evaluation.expected import assessed
from tggan.model.evaluation.report import Verdict
from tggan.model.uncertainty.private import size_privately


def row(name: str, dataset: Dataset, trainings: Iterable[Training]) -> str:
    groups: dict[str, list[pl.DataFrame]] = defaultdict(list)
    spreads: dict[str, float] = {}
    wrong: Counter[str] = Counter()
    called = good_uses = 0
    for training in trainings:
        model, guarantee = assessed(training.model, training.tables)
        tally, schema = size_privately(model, training.tables), model.schema
        real = scoring.real_rows(dataset, schema, guarantee.accuracy.other_node)
        for by in scoring.tables_of(schema):
            groups[by].append(scoring.scored_counts(real, schema, tally, by))
        if not spreads:  # from the first training alone, since versions take long to draw
            versions = scoring.versions_of(model)
            spreads = {by: scoring.score_versions(real, versions, by) for by in groups}
        report = training.report
        good = {*report.verdict.good_for} & {each.use for each in report.questions}
        fit = {each.use for each in guarantee.expected if each.fit}
        called, good_uses = called + len(fit & good), good_uses + len(good)
        others = fit - {*report.verdict.good_for}
        wrong.update(f"{use} ({_grade(report.verdict, use)})" for use in sorted(others))
    cells = [_cell(groups[by], spreads[by]) if by in groups else "" for by in scoring.TABLES]
    listed = "; ".join(f"{times} x {use}" for use, times in wrong.items())
    statement = f"{called} of {good_uses} | {listed or 'none'}"
    return f"| `{name}` | {' | '.join(cells)} | {statement} |"


def _grade(verdict: Verdict, use: str) -> str:
    if use in verdict.not_good_for:
        return "not good"
    return "roughly right" if use in verdict.rough_for else "not judged"


def _cell(groups: list[pl.DataFrame], spread: float) -> str:
    held, width, error = pl.concat(groups).mean().row(0)
    return "" if held is None else f"{held:.0%}, {width / error:.1f}, {spread:.1f}"


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--sets", type=click.Choice(SETS), multiple=True, default=list(SETS))
@click.option("--trainings", default=5)
@click.option("--epsilon", default=3.0)
@click.option("--stops/--no-stops", default=True, help="Whether a stop table is public.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keeps trainings for later runs.")
def main(
    data: Path, sets: list[str], trainings: int, epsilon: float, stops: bool, keep: Path | None
) -> None:
    print(
        "Each cell: the share held, the width over the error, and the versions' spread over theirs."
    )
    print(f"\n| Set | {' | '.join(scoring.TABLES)} | Called fit | Wrongly |\n{'|---' * 7}|")
    with tempfile.TemporaryDirectory() as temporary:
        for name in sets:
            dataset, kind = dataset_of(data, name, stops), "stops" if stops else "none"
            stem = f"{keep or temporary}/{name}-{epsilon:g}-{kind}"
            each = (trained(dataset, epsilon, n, Path(f"{stem}-{n}")) for n in range(trainings))
            print(row(name, dataset, each), flush=True)


if __name__ == "__main__":
    main()
