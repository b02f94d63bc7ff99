"""Whether synthetic trips answer an analyst's questions as the real ones do.

    python -m benchmarks.trips DATA

DATA holds raw/bayarea_2014.csv.gz and raw/mibici_2016.csv.gz. Models train without privacy, with
default options, and generate the same dates.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import polars as pl

from tggan.model import training
from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.preparation import prepare
from tggan.model.reading import read
from tggan.model.synthesizer import use_one_thread

BAY_AREA = ReadOptions(timezone="America/Los_Angeles")
MIBICI = ReadOptions(
    source="Origen_Id",
    target="Destino_Id",
    time="Inicio_del_viaje",
    end_time="Fin_del_viaje",
    person="Usuario_Id",
)
BUSIEST_PAIRS = 50
STARTED = pl.from_epoch(pl.col("time").cast(pl.Int64))


def real_and_synthetic(file: Path, options: ReadOptions, seed: int) -> list[pl.DataFrame]:
    dataset = read(file, options)[0]
    model = training.train(*prepare(dataset), TrainingOptions(seed=seed))
    plan = Plan(model.schema, GenerationOptions(seed=seed))
    synthetic = pl.concat(model.rows(plan, chunk) for chunk in range(plan.chunks))
    return [
        rows.cast({"source": pl.String, "target": pl.String}).sort("time", maintain_order=True)
        for rows in (dataset.rows, synthetic)
    ]


def errors(
    real: pl.DataFrame, synthetic: pl.DataFrame, by: list[pl.Expr], figure: pl.Expr, top: int
) -> pl.DataFrame:
    """The relative `error` of a figure, in each of the busiest groups of real rows."""
    ours, theirs = (rows.group_by(by).agg(n=pl.len(), figure=figure) for rows in (synthetic, real))
    both = theirs.top_k(top, by="n").join(ours, on=theirs.columns[: len(by)], how="left")
    return both.with_columns(
        error=(pl.col("figure_right").fill_null(0) / pl.col("figure") - 1).abs()
    )


def median_durations(name: str, real: pl.DataFrame, other: pl.DataFrame) -> None:
    median = (pl.col("end_time") - pl.col("time")).median()
    pairs = errors(real, other, [pl.col("source"), pl.col("target")], median, BUSIEST_PAIRS)
    for (loop,), part in pairs.group_by(pl.col("source") == pl.col("target")):
        error = part["error"].to_numpy()
        print(
            f"  median duration, {name}, {len(error)} {'round trips' if loop else 'pairs'}: "
            f"{(error <= 0.15).sum()} within 15%, worst off by {error.max():.1%}"
        )


def chained(rows: pl.DataFrame) -> float:
    """The share of a day's later trips that start where the one before ended."""
    follows = pl.col("source") == pl.col("target").shift().over("person", STARTED.dt.date())
    return float(rows.select(follows.mean()).item())


def retention(rows: pl.DataFrame) -> float:
    """The share of a month's riders who also ride in the next."""
    active = rows.select("person", month=STARTED.dt.year() * 12 + STARTED.dt.month()).unique()
    earlier = active.filter(pl.col("month") < pl.col("month").max())
    stayed = earlier.with_columns(pl.col("month") + 1).join(active, on=["person", "month"])
    return len(stayed) / len(earlier)


def favourite_share(rows: pl.DataFrame) -> tuple[float, float]:
    """The share of a rider's trips on their favourite pair: for each rider, and for each trip."""
    pairs = rows.group_by("person", "source", "target").len()
    riders = pairs.group_by("person").agg(top=pl.col("len").max(), all=pl.col("len").sum())
    top, trips = riders["top"].to_numpy(), riders["all"].to_numpy()
    return float((top / trips).mean()), float(top.sum() / trips.sum())


def daily_figures(real: pl.DataFrame, synthetic: pl.DataFrame) -> None:
    for name, part, top in (
        ("worst month", STARTED.dt.month(), 12),
        ("worst weekday", STARTED.dt.weekday(), 7),
        ("busiest hour", STARTED.dt.hour(), 1),
    ):
        worst = errors(real, synthetic, [part], pl.len(), top)["error"].to_numpy().max()
        print(f"  trips, {name}: off by {worst:.1%}")
    median_durations("synthetic", real, synthetic)
    # What chance alone does to a median.
    median_durations(
        "real rows redrawn", real, real.sample(len(real), with_replacement=True, seed=0)
    )
    print(f"  chained trips: {chained(synthetic):.1%}, real {chained(real):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--parts", nargs="+", default=["bayarea", "mibici", "habits"])
    args = parser.parse_args()
    use_one_thread()
    mibici = args.data / "raw" / "mibici_2016.csv.gz"
    if "bayarea" in args.parts:
        print("Bay Area")
        daily_figures(
            *real_and_synthetic(args.data / "raw" / "bayarea_2014.csv.gz", BAY_AREA, args.seed)
        )
    if "mibici" in args.parts:
        print("MiBici")
        daily_figures(*real_and_synthetic(mibici, MIBICI, args.seed))
    if "habits" in args.parts:
        print("MiBici as one window")
        real, synthetic = real_and_synthetic(mibici, replace(MIBICI, window="all"), args.seed)
        daily_figures(real, synthetic)
        print(f"  month-to-month retention: {retention(synthetic):.1%}, real {retention(real):.1%}")
        shares = zip(
            ("rider", "trip"), favourite_share(synthetic), favourite_share(real), strict=True
        )
        for unit, ours, theirs in shares:
            print(f"  favourite pair, for each {unit}: {ours:.1%}, real {theirs:.1%}")


if __name__ == "__main__":
    main()
