"""A large simulated city, as a file for each week."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from tggan.model.simulation.city import simulate_city

STOPS = 400


def weekly_files(path: Path, people: int, weeks: int) -> Iterator[Path]:
    """Each in turn is written to `path`, as CSV or Parquet. They repeat one week on later dates."""
    times = pl.col("started_at", "ended_at")
    trips = simulate_city(people=people, days=7, stops=STOPS)
    trips = trips.with_columns(times.str.to_datetime("%Y-%m-%d %H:%M:%S"))
    for week in range(weeks):
        moved = trips.with_columns(times + pl.duration(weeks=week))
        if path.suffix == ".csv":
            moved.write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")
        else:
            moved.write_parquet(path, compression="lz4")
        yield path
