"""A distance column, as a multiple of the straight line. So its unit need not be known."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.geo import km_between
from tggan.model.core.places import Detours
from tggan.model.core.shards import Shards
from tggan.model.marginals.sampling.distributions import Distributions
from tggan.model.places.ordered import Ordered
from tggan.model.places.tally import Tally

TOPIC = "distance column"
EMPTY, ZERO, FIRST_BIN = range(3)
MOST_DECIMALS = 6
ROUND_TRIP_KM = 0.05  # a trip that ends nearer than this to its start is measured by its duration
USUAL_KMH = 10.0
ROUGH = np.arange(-10, 15, 0.25)  # in logs
# Around the median, in logs: fine enough for a column that is a fixed multiple of the line.
_SIDE = np.geomspace(0.02, 5, 14)
OFFSETS = np.r_[-_SIDE[::-1], 0, _SIDE]
GROUPS = 3  # by speed, since a slow trip has often made a detour; round trips are one more


class _Ratios(NamedTuple):
    unit: Ints
    column: Floats
    ratio: Floats  # in logs, as is the speed
    speed: Floats

    @staticmethod
    def of(shard: Ordered) -> "_Ratios":
        column, (line, speed) = (
            shard.rows["distance"].to_numpy(),
            _straight(shard.points, shard.seconds),
        )
        return _Ratios(
            shard.unit, column, np.log(np.where(column > 0, column, np.nan) / line), speed
        )


def count_detours(tally: Tally, shards: Shards[Ordered]) -> Detours:
    ratios = shards.beside(_Ratios.of)

    def quantiles(name: str, of: str, cuts: Floats, levels: Floats) -> Floats:
        def cells(own: _Ratios) -> tuple[Ints, Ints]:
            logs = getattr(own, of)
            return own.unit, np.where(np.isnan(logs + own.speed), -1, _bin(logs, cuts))

        counts = tally.count(TOPIC, name, 0.12, ratios, cells, (len(cuts) - 1,)).shares()
        return np.asarray(np.interp(levels, np.r_[0, np.cumsum(counts)], cuts))

    speeds = quantiles("speeds of detours", "speed", ROUGH, np.arange(1, GROUPS) / GROUPS)
    median = quantiles("rough detours", "ratio", ROUGH, np.array(0.5))
    cuts = quantiles("usual detour", "ratio", median + OFFSETS, np.array(0.5)) + OFFSETS
    width = FIRST_BIN + len(cuts) - 1

    def detours(own: _Ratios) -> tuple[Ints, Ints]:
        unusual = [np.isnan(own.column), own.column <= 0]
        cell = np.select(unusual, [EMPTY, ZERO], FIRST_BIN + _bin(own.ratio, cuts))
        return own.unit, cell + width * _group(own.speed, speeds)

    def needed(own: _Ratios) -> tuple[Ints, Ints]:
        exact = [own.column.round(each) == own.column for each in range(MOST_DECIMALS)]
        fewest = np.select(exact, range(MOST_DECIMALS), MOST_DECIMALS)
        return own.unit, np.where(own.column > 0, fewest, -1)

    shares = tally.count(TOPIC, "detours", 0.56, ratios, detours, (GROUPS + 1, width)).shares()
    decimals = tally.count(
        TOPIC, "decimals of distances", 0.08, ratios, needed, (MOST_DECIMALS + 1,)
    )
    return Detours(cuts.tolist(), shares.tolist(), speeds.tolist(), decimals.last_voted())


def draw_distances(
    detours: Detours, points: Floats, seconds: Floats, rng: np.random.Generator
) -> pl.Series:
    (line, speed), cuts = _straight(points, seconds), np.array(detours.cuts)
    choices = Distributions(np.array(detours.shares))
    cell = choices.draw(_group(speed, np.array(detours.speeds)), rng.random(len(line)))
    ratio = np.interp(cell - FIRST_BIN + rng.random(len(line)), np.arange(len(cuts)), cuts)
    values = np.select([cell == EMPTY, cell == ZERO], [np.nan, 0], line * np.exp(ratio))
    column = pl.Series(values.round(detours.decimals), nan_to_null=True)
    return column if detours.decimals else column.cast(pl.Int64)


def _straight(points: Floats, seconds: Floats) -> tuple[Floats, Floats]:
    """The km that the column is a multiple of, and the log of the speed: NaN for a round trip."""
    km = km_between(points[:, 0], points[:, 1])
    hours = np.where(seconds > 0, seconds / 3600, 1 / USUAL_KMH)
    moved = km >= ROUND_TRIP_KM
    speed = np.log(np.where(moved, km, np.nan) / hours)
    return np.where(moved, km, USUAL_KMH * hours.clip(max=2)), speed


def _group(speed: Floats, cuts: Floats) -> Ints:
    return np.where(np.isnan(speed), GROUPS, np.searchsorted(cuts, speed))


def _bin(logs: Floats, cuts: Floats) -> Ints:
    return np.searchsorted(cuts[1:-1], logs)
