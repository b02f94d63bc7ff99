"""Questions about trips: when, where, for how long, and in what order."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from tggan.model.core.dataset import ENDS
from tggan.model.core.questions import QUIET_DATE
from tggan.model.evaluation.comparison import Comparison
from tggan.model.evaluation.fidelity.aspects import FOLLOWS_HOW
from tggan.model.evaluation.questions.errors import (
    Key,
    Probe,
    Side,
    Table,
    aligned,
    counts,
    decile,
    for_each_edge,
    relative,
    shares,
    total_variation,
)

LONG_FROM = (0.9, 0.97, 0.99)  # quantiles of the real durations
FEWEST_TIMED = 20  # real trips of a pair, for a median
FEWEST_OBSERVED = 100
STANDARD_ERRORS = 3

HOUR, WEEKEND, LASTED = pl.col("hour"), pl.col("weekend"), pl.col("lasted")
PART_OF_DAY = pl.sum_horizontal(HOUR >= 11, HOUR >= 16)


def probes(comparison: Comparison, real: pl.DataFrame, all_dates: bool) -> Iterator[Probe]:
    """Those that apply to this data. Without `all_dates`, the sides hold only the first ones."""
    layout = comparison.layout
    if comparison.has_clock:
        yield shares("hours", "weekday", "hour")
    if comparison.has_dates and all_dates:
        yield shares("weekdays", "weekday")
        yield shares("dates", "day")
        yield Probe("worst_date", lambda side: counts(side.edges, "day"), _worst_date)
    if layout.directed:
        yield from (shares("nodes", "source"), shares("arrivals", "target"))
    else:
        yield Probe("nodes", _visits, total_variation)
    yield Probe("missing_nodes", _visits, _missing)
    yield from (shares("pairs", "pair"), shares("loops", "loop", "weekend"))
    if comparison.words.edges == "trips" and layout.directed and comparison.has_clock:
        yield from _by_time()
    if "lasted" in real and real["lasted"].count() >= FEWEST_OBSERVED:
        yield from _durations(real)
    if layout.having("person"):
        yield from _days(real, layout.directed)


def _by_time() -> Iterator[Probe]:
    yield shares("nodes_by_hour", "source", "weekend", HOUR // 2)
    yield shares("nodes_by_month", "source", pl.col("week") // 4)
    yield shares("pairs_by_hour", "pair", PART_OF_DAY)
    yield Probe("morning_balance", partial(_net_flow, among=(HOUR < 12) & ~WEEKEND), relative)
    yield Probe("balance", partial(_net_flow, by=(WEEKEND, PART_OF_DAY)), relative)


def _durations(real: pl.DataFrame) -> Iterator[Probe]:
    tenth = decile(LASTED, real).drop_nulls()
    yield Probe(
        "durations", lambda side: counts(side.edges.select(tenth=tenth), "tenth"), total_variation
    )
    cuts = np.quantile(real["lasted"].drop_nulls().to_numpy(), LONG_FROM, method="nearest")

    def long(side: Side) -> Table:
        lasted = side.edges["lasted"].drop_nulls().to_numpy()
        beyond = (lasted[:, None] > cuts).sum(0) / max(len(lasted), 1)
        return pl.DataFrame({"quantile": LONG_FROM, "value": beyond})

    yield Probe("long_trips", long, _long_trips)
    if (_medians(Side(real))["trips"] >= FEWEST_TIMED).any():
        yield Probe("travel_times", _medians, _travel_times)


def _days(real: pl.DataFrame, directed: bool) -> Iterator[Probe]:
    first, length = pl.col("place") == 0, decile(pl.col("length"), real.filter(place=0))
    yield Probe("lengths", lambda side: counts(side.edges.filter(first), length), total_variation)

    def chains(side: Side) -> Table:
        return counts(side.edges.select(how=FOLLOWS_HOW.filter(~first)), "how")

    if directed and (real["place"] > 0).sum() >= FEWEST_OBSERVED:
        yield Probe("chains", chains, total_variation)


def _visits(side: Side) -> Table:
    return counts(pl.concat(side.edges.select(node=end) for end in ENDS), "node")


def _missing(real: Table, other: Table) -> float:
    ours, theirs = aligned(real, other)
    return float(np.mean(theirs[ours > 0] == 0))


def _worst_date(real: Table, other: Table) -> float:
    """The largest relative error of a date's share, beyond the noise of counting."""
    ours, theirs = aligned(real, other)
    scale = ours.sum() / max(theirs.sum(), 1)
    theirs = theirs * scale
    off = np.abs(ours - theirs) - STANDARD_ERRORS * np.sqrt(np.maximum(ours, theirs) * (1 + scale))
    size = np.maximum(ours, theirs).clip(QUIET_DATE * np.median(ours[ours > 0]))
    return float((off / size).max(initial=0))


def _net_flow(side: Side, among: pl.Expr | bool = True, by: tuple[Key, ...] = ()) -> Table:
    """Arrivals less departures."""
    edges = side.edges.select(*ENDS, "hour", "weekend").filter(among)
    left = counts(edges, "source", *by).with_columns(-pl.col("value"))
    both = pl.concat([left, counts(edges, "target", *by)])
    return for_each_edge(both.group_by(pl.exclude("value")).sum(), side)


def _long_trips(real: Table, other: Table) -> float:
    """The mean relative error. Where real durations tie, a share can be far under the nominal."""
    least = (1 - real["quantile"].to_numpy()) / 2
    ours, theirs = real["value"].to_numpy(), other["value"].to_numpy()
    return float(np.mean(np.abs(theirs - ours) / np.maximum(ours, least)))


def _medians(side: Side) -> Table:
    moving = side.edges.select("pair", "lasted", "loop").filter(~pl.col("loop")).drop_nulls()
    return moving.group_by("pair").agg(value=LASTED.median(), trips=pl.len())


def _travel_times(real: Table, other: Table) -> float:
    """The error in the log of a pair's median, averaged over the real trips of busy pairs."""
    both = real.filter(pl.col("trips") >= FEWEST_TIMED).join(other, on="pair")
    if both.is_empty():
        return 1.0
    return float(np.average((both["value"] - both["value_right"]).abs(), weights=both["trips"]))
