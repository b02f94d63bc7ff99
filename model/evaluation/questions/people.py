"""Questions about people: how much they travel, for how long, and how regularly."""

from collections.abc import Iterator

import polars as pl

from tggan.model.evaluation.comparison import Comparison
from tggan.model.evaluation.fidelity.detector import cross_validated_auc, graded
from tggan.model.evaluation.questions.errors import (
    Probe,
    Side,
    Table,
    counts,
    decile,
    for_each_edge,
    relative,
    total_variation,
)
from tggan.model.evaluation.report import Figure

REGULAR = 10  # edges, from which a person's habits can be seen
FEWEST_REGULARS = 30
HIGHEST_CAP, MOST_WEEKS_LATER = 10, 52
FEWEST_DETECTED, MOST_DETECTED = 200, 10_000
EDGES = pl.col("edges")


def probes(comparison: Comparison, real: Side) -> Iterator[Probe]:
    def trait(name: str, column: str, fewest: int = 1) -> Probe:
        enough = fewest <= EDGES
        tenth = decile(pl.col(column), real.people.filter(enough))
        return Probe(name, lambda side: counts(side.people.filter(enough), tenth), total_variation)

    yield from (trait("trips_each", "edges"), trait("nodes_each", "nodes"))
    if (real.people["edges"] >= REGULAR).sum() >= FEWEST_REGULARS:
        yield trait("favourite_pair", "favourite_pair", REGULAR)
        if comparison.has_dates:
            yield trait("weekends", "weekends", REGULAR)
        if comparison.has_dates and comparison.has_clock:
            yield trait("punctuality", "punctuality", REGULAR)
    if comparison.has_dates:
        yield Probe("weekly_caps", _over_caps, relative)
    if comparison.has_dates and real.edges["week"].n_unique() > 1:
        yield from (Probe("active", _active, relative), Probe("retention", _retention, relative))


def detector(real: Side, synthetic: Side, comparison: Comparison) -> Figure:
    """Beside it stands the score for one half of the real people against the other."""
    unit = pl.col("unit")
    ours, theirs = (
        side.people.head(MOST_DETECTED).with_columns(unit // 2 % 2).cast(pl.Float64)
        for side in (real, synthetic)
    )
    halves = [ours.gather_every(2, first) for first in (0, 1)]
    title = f"Whole {comparison.words.people} that pass for real"
    if min(len(ours), len(theirs)) < FEWEST_DETECTED:
        return Figure("people_detector", title, None, None, "too_little_data")
    found, usual = cross_validated_auc(ours, theirs), cross_validated_auc(*halves)
    return graded("people_detector", title, found, usual)


def _active(side: Side) -> Table:
    return for_each_edge(counts(side.weeks, "week"), side)


def _over_caps(side: Side) -> Table:
    """The share of the edges that would be free, for each weekly cap on fares."""
    caps = pl.DataFrame({"cap": range(1, HIGHEST_CAP + 1)})
    weeks = side.weeks.group_by("edges").len().join(caps, how="cross")
    free = ((EDGES - pl.col("cap")).clip(0) * pl.col("len")).sum()
    return for_each_edge(weeks.group_by("cap").agg(value=free), side)


def _retention(side: Side) -> Table:
    """The share of a week's people who are active again, for each number of weeks later."""
    weeks = side.weeks.select("unit", "week").sort("unit", "week")
    unit, week = pl.col("unit"), pl.col("week")
    steps = range(1, min(weeks["week"].n_unique(), MOST_WEEKS_LATER + 1))
    lags = pl.concat(
        weeks.select(lag=(week - week.shift(step)).filter(unit == unit.shift(step)))
        for step in steps or [1]
    )
    returns = counts(lags.filter(pl.col("lag") <= MOST_WEEKS_LATER), "lag")
    return returns.with_columns(pl.col("value") / max(len(weeks), 1))
