"""Stations in a file where some rows name one, and others have only a position."""

from functools import partial

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from tggan.model.core import cells as grid
from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.core.dataset import ENDS
from tggan.model.core.geo import to_xyz
from tggan.model.core.layout import Layout
from tggan.model.core.places import Places, Stations
from tggan.model.core.schema import Schema
from tggan.model.core.shards import Shards
from tggan.model.marginals.noisy import Noisy
from tggan.model.marginals.sampling.distributions import Distributions, choose
from tggan.model.places.ordered import Ordered
from tggan.model.places.tally import Tally

MOST_VALUES = 12  # of an attribute that may decide which trips use stations, as a kind of bike does
NEAREST, LEAST_REACH_KM = 4, 0.4


def station_keys(layout: Layout) -> list[list[str]]:
    """Of the source's columns and of the target's, in matching order."""
    sides = layout.having("source_station"), layout.having("target_station")
    return [sorted(column.key for column in side) for side in sides]


def count_stations(tally: Tally, schema: Schema, shards: Shards[Ordered]) -> Stations | None:
    """A station is selected together with its place, so its position is no finer than that."""
    keys = station_keys(schema.layout)
    if not keys[0]:
        return None

    def named(shard: Ordered) -> Mask:
        """(2, trips)"""
        sides = (pl.any_horizontal(pl.col(own).is_not_null()) for own in keys)
        return np.stack([shard.rows.select(side).to_series().to_numpy() for side in sides])

    def stations(shard: Ordered) -> tuple[Ints, pl.DataFrame]:
        ends = pl.concat(
            shard.rows.select(
                *(pl.col(key).cast(pl.String).alias(str(slot)) for slot, key in enumerate(own)),
                place=shard.place[:, side],
            )
            for side, own in enumerate(keys)
        )
        kept = named(shard).ravel()
        return np.tile(shard.unit, len(ENDS))[kept], ends.filter(kept)

    def docked(attribute: int | None, shard: Ordered) -> tuple[Ints, Ints]:
        codes = 0 * shard.unit if attribute is None else shard.values[attribute]
        return shard.unit, np.where(codes < 0, -1, 4 * codes + np.array([2, 1]) @ named(shard))

    found, weights = tally.select("stations", shards, stations)
    labels = found.columns[:-1]
    found = (
        found.with_columns(weight=weights.values)
        .sort("weight", descending=True, maintain_order=True)
        .group_by(labels, maintain_order=True)
        .agg(pl.col("place").first(), pl.col("weight").sum())
    )
    given: dict[str | None, tuple[int, int | None]] = {None: (1, None)} | {
        each.key: (len(each.values), number)
        for number, each in enumerate(schema.attributes)
        if len(each.values) <= MOST_VALUES
    }
    tables = {
        key: tally.count(
            "docking",
            f"stations by {key}" if key else "trips at stations",
            1 / len(given),
            shards,
            partial(docked, number),
            (size, 4),
        )
        for key, (size, number) in given.items()
    }
    best = max(tables, key=lambda key: _dependence(tables[key]))
    return Stations(
        [list(each) for each in found.select(labels).rows()],
        found["place"].to_list(),
        found["weight"].to_list(),
        tables[best].shares().tolist(),
        best,
    )


class Docks:
    """`points` has a made-up position for each station, within its place."""

    def __init__(self, places: Places, stations: Stations, points: Floats) -> None:
        self.points, self._tree = points, KDTree(to_xyz(points))
        self._weights, self._shares = np.array(stations.weights), np.array(stations.shares)
        self._reach = np.full(len(points), np.inf)
        if places.cells:
            widths = grid.WIDTHS[grid.resolutions(np.array(places.cells)[stations.cell])]
            self._reach = np.maximum(2 * widths / 1000, LEAST_REACH_KM)

    def docked(self, codes: Ints, rng: np.random.Generator) -> Ints:
        """(trips, 2) 1 for the ends that are at a station. `codes` are those of the attribute."""
        both = Distributions(self._shares).draw(codes, rng.random(len(codes)))
        return np.column_stack(np.divmod(both, 2))

    def near(self, points: Floats, rng: np.random.Generator) -> Ints:
        """A station for each point, or -1 where none is within reach."""
        nearest = np.arange(min(NEAREST, len(self.points))) + 1
        km, station = (np.asarray(each).T for each in self._tree.query(to_xyz(points), nearest))
        within = km < self._reach[station]
        weights = self._weights[station] * within / (km + LEAST_REACH_KM / 4) ** 3
        chosen = station[choose(weights, rng.random(len(points))), np.arange(len(points))]
        return np.where(within.any(0), chosen, -1)


def _dependence(table: Noisy) -> float:
    """The rows that independence would misplace, beyond those that noise seems to."""
    counts = table.cleaned() + 1e-9
    expected = np.outer(counts.sum(1), counts.sum(0)) / counts.sum()
    chance = 2 * np.sqrt(table.sigma**2 + expected)
    return float((np.abs(counts - expected) - chance).clip(0).sum())
