"""A distance column, as a multiple of the straight line. So its unit need not be known."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.geo import km_between
from tggan.model.core.places import Detours
from tggan.model.core.shards import Shards
from tggan.model.marginals.noisy import SURE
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
# Trips are grouped by these quantiles of speed, since a slow one has often made a detour.
SPEED_LEVELS = np.array([0.04, 0.12, 0.3, 0.65])
GROUPS = len(SPEED_LEVELS) + 1  # round trips are one more
PACE_LEVELS = np.arange(1, 10) / 10
# A detour is drawn again if it is this much longer than usual, and faster than the highest pace.
TOO_LONG, TOO_FAST = 2.0, 1.5


class _Ratios(NamedTuple):
    unit: Ints
    column: Floats
    ratio: Floats  # in logs, as are the others
    speed: Floats
    pace: Floats  # the column for each hour

    @staticmethod
    def of(shard: Ordered) -> "_Ratios":
        column = shard.rows["distance"].to_numpy()
        line, speed, hours = _straight(shard.points, shard.seconds)
        logs = np.log(np.where(column > 0, column, np.nan))
        return _Ratios(shard.unit, column, logs - np.log(line), speed, logs - np.log(hours))


def count_detours(tally: Tally, shards: Shards[Ordered]) -> Detours:
    ratios = shards.beside(_Ratios.of)

    def quantiles(name: str, of: str, cuts: Floats, levels: Floats) -> Floats:
        def cells(own: _Ratios) -> tuple[Ints, Ints]:
            logs = getattr(own, of)
            return own.unit, np.where(np.isnan(logs + own.speed), -1, _bin(logs, cuts))

        counts = tally.count(TOPIC, name, 0.1, ratios, cells, (len(cuts) - 1,)).shares()
        return np.asarray(np.interp(levels, np.r_[0, np.cumsum(counts)], cuts))

    speeds = quantiles("speeds of detours", "speed", ROUGH, SPEED_LEVELS)
    paces = quantiles("paces of detours", "pace", ROUGH, PACE_LEVELS)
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

    seen = tally.count(TOPIC, "detours", 0.52, ratios, detours, (GROUPS + 1, width))
    # Noise alone must not leave a cell empty, or make it 0.
    overall = seen.summed(0)
    clear = (overall.values > SURE * overall.sigma) | (seen.values > SURE * seen.sigma).any(0)
    shares = seen.shares() * (clear | (np.arange(width) >= FIRST_BIN))
    decimals = tally.count(
        TOPIC, "decimals of distances", 0.08, ratios, needed, (MOST_DECIMALS + 1,)
    )
    return Detours(
        cuts.tolist(), shares.tolist(), speeds.tolist(), paces.tolist(), decimals.last_voted()
    )


def draw_distances(
    detours: Detours, points: Floats, seconds: Floats, rng: np.random.Generator
) -> pl.Series:
    (line, speed, hours), cuts = _straight(points, seconds), np.array(detours.cuts)
    choices = Distributions(np.array(detours.shares))
    cell = choices.draw(_group(speed, np.array(detours.speeds)), rng.random(len(line)))
    ratio = np.interp(cell - FIRST_BIN + rng.random(len(line)), np.arange(len(cuts)), cuts)
    drawn, usual = line * np.exp(ratio), line * np.exp(np.median(cuts))
    # A wanderer's detour may fall to a trip that has no time for it.
    paces = np.exp(detours.paces)
    impossible = drawn > np.maximum(TOO_LONG * usual, TOO_FAST * paces[-1] * hours)
    ridden = hours * np.interp(rng.random(len(line)), PACE_LEVELS, paces)
    drawn = np.where(impossible, np.maximum(usual, ridden), drawn)
    values = np.select([cell == EMPTY, cell == ZERO], [np.nan, 0], drawn)
    column = pl.Series(values.round(detours.decimals), nan_to_null=True)
    return column if detours.decimals else column.cast(pl.Int64)


def _straight(points: Floats, seconds: Floats) -> tuple[Floats, Floats, Floats]:
    """The km that the column multiplies, the log of the speed (NaN for a round trip), and hours."""
    km = km_between(points[:, 0], points[:, 1])
    hours = np.where(seconds > 0, seconds / 3600, 1 / USUAL_KMH)
    moved = km >= ROUND_TRIP_KM
    speed = np.log(np.where(moved, km, np.nan) / hours)
    return np.where(moved, km, USUAL_KMH * hours.clip(max=2)), speed, hours


def _group(speed: Floats, cuts: Floats) -> Ints:
    return np.where(np.isnan(speed), GROUPS, np.searchsorted(cuts, speed))


def _bin(logs: Floats, cuts: Floats) -> Ints:
    return np.searchsorted(cuts[1:-1], logs)
