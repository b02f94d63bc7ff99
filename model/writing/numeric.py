"""Write rows as numbers alone, for libraries that take tensors."""

import polars as pl

from tggan.model.core.blocks import node_codes
from tggan.model.core.schema import Schema
from tggan.model.time.restyling import month_starts, utc_offsets


def numeric(rows: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """A node or a category is its place in the model's list of them, and a date is a Unix time."""
    local = rows["time"].to_numpy()
    if schema.layout.axis == "months":
        local = month_starts(local)
    return pl.DataFrame(
        {
            **node_codes(rows, schema.nodes.names),
            "time": local - utc_offsets(local, schema.layout),
            "sample": rows["sample"].cast(pl.Int64),
            **{
                f"attribute_{place}": rows[column.key].to_physical().cast(pl.Float64)
                for place, column in enumerate(schema.layout.having("attribute"))
            },
        }
    )
