"""Join equal edges into one row with a count, where the upload had one."""

import polars as pl

from tggan.model.core.dataset import POINT_KEYS
from tggan.model.core.schema import Schema


def with_counts(rows: pl.DataFrame, schema: Schema, by_sample: bool = False) -> pl.DataFrame:
    """A quantity of many values, such as a mean fare, describes a row and does not split it."""
    layout = schema.layout
    if not layout.having("count"):
        return rows
    ranged = {attribute.key for attribute in schema.attributes if attribute.highs}
    keys = [each.key for each in layout.having("person", "sample", "time", "source", "target")]
    keys += [each.key for each in layout.having("end_time", "attribute") if each.key not in ranged]
    keys += POINT_KEYS * layout.has_points
    keys = list(dict.fromkeys(["sample"] * by_sample + keys))
    counts = rows.group_by(keys, maintain_order=True).agg(
        pl.exclude(keys).first(), count=pl.len().cast(pl.Int64)
    )
    if by_sample or layout.having("person", "sample"):
        return counts
    return counts.sort("time", "source", "target", maintain_order=True)
