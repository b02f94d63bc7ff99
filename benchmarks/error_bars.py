"""How often the intervals of counts hold the real count, how wide they are, and whether the
release statement agrees with the report.

python -m benchmarks.error_bars TRIPS.csv --nodes STATIONS.csv --trainings 5
"""

import time
from pathlib import Path

import click
import numpy as np
import polars as pl

from tggan.model.core.dataset import Dataset
from tggan.model.core.progress import Watcher
from tggan.model.core.schema import Schema
from tggan.model.core.timeline import DAY, HOUR
from tggan.model.counts.table import counts
from tggan.model.counts.tally import Tally
from tggan.model.evaluation.evaluate import evaluate_model
from tggan.model.evaluation.expected import expectations
from tggan.model.evaluation.verdict import Origin
from tggan.model.generation.plan import Plan
from tggan.model.options.counts import CountsOptions
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.preparation import prepare
from tggan.model.privacy.accounting.request import PrivateRequest
from tggan.model.privacy.describing import guarantee_of
from tggan.model.privacy.measurement import measure
from tggan.model.privacy.tables import Tables
from tggan.model.reading import read, read_nodes
from tggan.model.synthesizer import Synthesizer
from tggan.model.training import train, train_privately
from tggan.model.uncertainty.drawing import Drawer, with_exact_volumes
from tggan.model.uncertainty.exact import size_exactly
from tggan.model.uncertainty.private import size_privately
from tggan.model.uncertainty.versions import with_versions

TABLES = ("source", "source,hour", "source,target", "date")
FEWEST = 30  # in a group that is scored, by its real or its estimated count
VERSIONS = 5


def grouped(rows: pl.DataFrame, by: str, name: str) -> pl.DataFrame:
    time = pl.col("time")
    axes = rows.select(
        pl.col("source", "target").cast(pl.String),
        date=(time // DAY).cast(pl.Int32).cast(pl.Date),
        weekday=((time // DAY + 3) % 7).cast(pl.Int64),
        hour=(time // HOUR % 24).cast(pl.Int64),
    )
    return axes.group_by(by.split(",")).len(name).cast({name: pl.Float64})


def score_counts(real: pl.DataFrame, schema: Schema, tally: Tally, by: str) -> tuple[float, float]:
    """The share of intervals that hold, and their mean width over the mean error.

    A real group that has no row counts as missed.
    """
    table = counts(schema, tally, CountsOptions(by))
    both = table.join(grouped(real, by, "real"), by.split(","), "full", coalesce=True).fill_null(0)
    both = both.filter(pl.max_horizontal("count", "real") >= FEWEST)
    return both.select(
        held=pl.col("real").is_between("low", "high").mean(),
        width=(pl.col("high") - pl.col("low")).mean()
        / (pl.col("count") - pl.col("real")).abs().mean(),
    ).row(0)


def score_versions(real: pl.DataFrame, versions: list[pl.DataFrame], by: str) -> float:
    """The versions' spread over the error of their mean. It is 1 where the spread is honest."""
    table = grouped(real, by, "real")
    for number, rows in enumerate(versions):
        table = table.join(grouped(rows, by, str(number)), by.split(","), "full", coalesce=True)
    truth, *drawn = table.drop(by.split(",")).fill_null(0).to_numpy().T
    mean = np.mean(drawn, 0)
    scored = np.maximum(mean, truth) >= FEWEST
    expected = np.std(drawn, 0, ddof=1) * np.sqrt((1 + 1 / len(drawn)) * 2 / np.pi)
    return float(expected[scored].mean() / np.abs(mean - truth)[scored].mean())


def score_statement(dataset: Dataset, model: Synthesizer, tables: Tables) -> str:
    """Against the owner's report."""
    guarantee = guarantee_of(tables)
    expected, origin = (
        expectations(model, guarantee),
        Origin(other_node=guarantee.accuracy.other_node),
    )
    report = evaluate_model(dataset, model, private=True, origin=origin)
    good = {*report.verdict.good_for} & {each.use for each in report.questions}
    fit = {each.use for each in expected if each.fit}
    return f"Called fit: {len(fit & good)} of {len(good)} good uses. Wrongly: {sorted(fit - good)}."


def version(model: Synthesizer, seed: int) -> pl.DataFrame:
    plan = Plan(model.schema, GenerationOptions(seed, plausible=True))
    return pl.concat(model.rows(plan, chunk) for chunk in range(plan.chunks))


@click.command(help=__doc__)
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--nodes", type=click.Path(exists=True, path_type=Path), help="A public table.")
@click.option("--epsilon", default=3.0, help="0 trains on the real rows.")
@click.option("--trainings", default=1)
def main(file: Path, nodes: Path | None, epsilon: float, trainings: int) -> None:
    dataset = read(file, ReadOptions())[0]
    dataset = read_nodes(nodes, dataset, True) if nodes else dataset
    print("| By | Held | Width over error | Versions' spread over error |\n|---|---|---|---|")
    for seed in range(trainings):
        if epsilon:
            unit = "vehicle" if dataset.layout.person_is_vehicle else "person"
            tables = measure(dataset, PrivateRequest(unit, epsilon, 1e-6))  # type: ignore[arg-type]
            model = train_privately(tables.marginals, TrainingOptions(seed=seed))
            model = with_versions(model, tables, Drawer(model, Watcher()))
            click.echo(score_statement(dataset, model, tables), err=True)
            began = time.process_time()
            tally = size_privately(model, tables)
        else:
            real = prepare(dataset)
            model = with_exact_volumes(train(*real, TrainingOptions(seed=seed)))
            began = time.process_time()
            tally = size_exactly(model, real)
        seconds = time.process_time() - began
        versions = [version(model, each) for each in range(VERSIONS)]
        for by in TABLES:
            held, width = score_counts(dataset.rows, model.schema, tally, by)
            spread = score_versions(dataset.rows, versions, by)
            print(f"| {by} | {held:.0%} | {width:.1f} | {spread:.2f} |", flush=True)
        print(f"| CPU seconds to make the counts | {seconds:.0f} | | |")


if __name__ == "__main__":
    main()
