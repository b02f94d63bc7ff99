"""Trips in the form of `Dataset.rows`, and generators that are honest or replay them."""

from functools import cache

import numpy as np
import polars as pl

from tggan.model.core.dataset import Dataset
from tggan.model.core.layout import Column, Layout, TimeForm
from tggan.model.core.timeline import DAY, WEEK
from tggan.model.options.reading import ReadOptions
from tggan.model.simulation.city import simulate_city

MONDAY = 1_714_953_600  # 6 May 2024, the city's first day
PERSON = pl.col("person")


def dataset_of(rows, axis="calendar", directed=True, nodes=None, **options):
    def described(key):
        if key.startswith("column"):
            return Column(key, "attribute", key, numeric=rows[key].dtype.is_numeric())
        return Column(key, key, key, TimeForm("unix") if "time" in key else None)

    layout = Layout(tuple(map(described, rows.columns)), axis, directed=directed)
    return Dataset(rows, layout, ReadOptions(**options), nodes)


def rows_of(**columns):
    return pl.DataFrame(columns).with_columns(
        pl.col("source", "target").cast(pl.String).cast(pl.Categorical), pl.col("time").cast(float)
    )


@cache
def city(people=1200, days=14, stops=24):
    trips = simulate_city(people=people, days=days, stops=stops)
    start, end = (trips[name].str.to_datetime().dt.epoch("s") for name in trips.columns[-2:])
    return rows_of(
        person=trips["card_id"].rank("dense").cast(pl.Int64),
        column_1=trips["pass_type"].cast(pl.Categorical),
        source=trips["origin"],
        target=trips["destination"],
        time=start,
        end_time=end.cast(float),
    )


def two_crowds(**size):
    """Different people of one city. The second is what a perfect generator makes of the first."""
    return city(**size).filter(PERSON % 2 == 0), city(**size).filter(PERSON % 2 == 1)


def two_fortnights(**size):
    """The same people's habits on later days, moved back. It holds no real journey."""
    rows, is_later = city(days=28, **size), pl.col("time") >= MONDAY + 2 * WEEK
    return rows.filter(~is_later), moved(rows.filter(is_later), -2 * WEEK)


def moved(rows, seconds):
    return rows.with_columns(pl.col("^(end_)?time$") + seconds)


def jittered(rows, seconds=300):
    return moved(rows, np.random.default_rng(0).integers(-seconds, seconds, len(rows)))


def moved_by_person(rows):
    return moved(rows, PERSON % 11 * DAY + PERSON % 7 * 421 + 13)


def with_a_twentieth_of(real, honest):
    chosen = PERSON // 2 % 20 == 3
    return pl.concat([real.filter(chosen), honest.filter(~chosen)])


def a_tenth(rows):
    return rows.select(PERSON // 2 % 10 == 0).to_series().to_numpy()
