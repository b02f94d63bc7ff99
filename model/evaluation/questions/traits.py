"""How each person travels, with no node named."""

import polars as pl

UNIT = "unit"


def traits_of(edges: pl.DataFrame) -> pl.DataFrame:
    """One row for each person. Where times have no dates, windows stand for days."""
    visits = pl.concat(edges.select(UNIT, node=end) for end in ("source", "target"))
    days = edges.group_by(UNIT, "day", maintain_order=True).agg(pl.col("clock", "source").first())
    day, clock = pl.col("day"), pl.col("clock")
    parts = [
        edges.group_by(UNIT).agg(
            edges=pl.len(),
            weeks=pl.col("week").n_unique(),
            weekends=pl.col("weekend").mean(),
            loops=pl.col("loop").mean(),
        ),
        visits.unique().group_by(UNIT).agg(nodes=pl.len()),
        _share_of_commonest(edges, "tie", "favourite_pair"),
        _share_of_commonest(days, "source", "from_home"),
        days.with_columns(off=(clock - clock.median().over(UNIT)).abs())
        .group_by(UNIT)
        .agg(
            days=pl.len(),
            joined=day.min(),
            left=day.max(),
            longest_break=day.diff().max().fill_null(0),
            usual_start=clock.median(),
            punctuality=pl.col("off").median(),
        ),
    ]
    people = pl.concat(parts, how="align").sort(UNIT)
    return people.with_columns(daily=pl.col("edges") / pl.col("days"))


def _share_of_commonest(rows: pl.DataFrame, key: str, name: str) -> pl.DataFrame:
    share = pl.col("len").max() / pl.col("len").sum()
    return rows.group_by(UNIT, key).len().group_by(UNIT).agg(share.alias(name))
