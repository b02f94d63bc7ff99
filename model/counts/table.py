"""Answer a request for counts."""

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.schema import Schema
from tggan.model.counts.grouping import labels, parse_by
from tggan.model.counts.tally import NODE_AXES, Tally
from tggan.model.errors import InputError
from tggan.model.generation.conditions import parse_conditions
from tggan.model.options.counts import CountsOptions
from tggan.model.time.period import Period

SCORE = 1.645  # of a normal distribution's 95th percentile
QUIETEST = 0.05  # of the nodes


def counts(schema: Schema, tally: Tally, options: CountsOptions) -> pl.DataFrame:
    """A row for each group that the model expects edges in, with `count`, `low` and `high`."""
    by, conditions = parse_by(schema, options.by or ""), parse_conditions(schema, options.where)
    met = pl.all_horizontal(True, *(pl.col(key).is_in(codes) for key, codes in conditions.items()))
    edges = tally.edges.lazy().with_columns(within=_within(schema, tally, options)).filter(met)
    weight = pl.col("weight").cast(pl.Float64)
    sums = {"count": (weight * pl.col("within")).sum(), "always": weight.sum()}
    if by:
        groups = edges.group_by(by.values()).agg(**sums).filter(pl.col("count") > 0)
        table = groups.sort(by.values()).collect()
    else:
        table = edges.select(**sums).collect()
    if options.top:
        table = table.sort("count", descending=True, maintain_order=True).head(options.top)
    count, axes = table["count"].to_numpy(), {*by.values(), *conditions}
    variance = _variance(tally, axes, count, table["always"].to_numpy())
    low, high = interval(count, variance)
    named = {name: labels(schema, axis, table[axis].to_numpy()) for name, axis in by.items()}
    table = pl.DataFrame({**named, "count": count.round(1), "low": low, "high": high})
    if len(by) == 1 and set(by) <= set(NODE_AXES) and not options.top and len(table):
        return pl.concat([table, _faint_nodes(schema, table)])
    return table


def interval(count: Floats, variance: Floats) -> tuple[pl.Series, pl.Series]:
    """Whole numbers around the middle 90% of a gamma distribution (Wilson and Hilferty 1931)."""
    spread = (variance / np.maximum(count, 1e-9) ** 2 / 9).clip(max=0.25)
    low, high = (count * (1 - spread + z * np.sqrt(spread)) ** 3 for z in (-SCORE, SCORE))
    # The model's count of a rare group says little about the real one.
    high = np.maximum(high, count + SCORE * np.sqrt(variance))
    low, high = np.floor(low.clip(0) + 0.5).clip(max=np.floor(count)), np.ceil(high)
    return pl.Series(low).cast(pl.Int64), pl.Series(high).cast(pl.Int64)


def _faint_nodes(schema: Schema, table: pl.DataFrame) -> pl.DataFrame:
    """A public node that the noise hid may be as busy as the quietest of those that it did not."""
    names = pl.DataFrame({table.columns[0]: pl.Series(schema.nodes.faint, dtype=pl.String)})
    high = table["high"].quantile(QUIETEST, "higher")
    return names.with_columns(count=0.0, low=0, high=high).cast(table.schema).head(len(names))


def _within(schema: Schema, tally: Tally, options: CountsOptions) -> pl.Series:
    timeline, time = schema.timeline, tally.edges["time"].to_numpy()
    period = Period.parse(options.start, options.end, schema.layout.axis, timeline.day_starts)
    if period.end < period.start or (period.end == period.start and not period.includes_end):
        raise InputError("No time lies from start to end. Give an end that is later.", "end")
    first, last = schema.volumes.window[0], schema.volumes.window[-1]
    starts, stops = timeline.time(np.array([[first], [last]]), np.array([[0], [timeline.ticks]]))
    if not period.overlaps(starts, stops).all():
        raise InputError(
            "These dates lie outside the period that the model learned, so there is no real count "
            "to estimate. Choose dates within it, or download edges for typical days.",
            "start" if period.start >= stops[0] else "end",
        )
    return pl.Series(period.contains(time))


def _variance(tally: Tally, axes: set[str], count: Floats, always: Floats) -> Floats:
    """Some dates have their share of the whole period's error, and errors of their own."""
    whole, share = tally.variance(axes), count / always.clip(1e-9)
    own = whole.linear * count
    if "date" in tally.edges.columns and (share < 1).any():
        dates = 1 if "date" in axes else tally.edges["date"].n_unique()
        dates = max(dates * count.sum() / max(always.sum(), 1e-9), 1)
        own = np.maximum(own, dates * tally.variance(axes | {"date"}).at(count / dates))
    return np.asarray(share**2 * whole.at(always) + (1 - share) * own + (count == 0) * 2)
