"""Cut a column of numbers into common values and ranges, all on public grids."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.core.grid import common_step
from tggan.model.core.schema import Attribute, Value
from tggan.model.core.shards import Shards
from tggan.model.marginals.noisy import MINORITY, SURE, Noisy
from tggan.model.privacy.measurement.curator import Curator
from tggan.model.privacy.measurement.trips import Travel

MOST_COMMON = 4  # values that a unit proposes
MOST_PROPOSING = 1_000_000  # rows, about: the totals have a key for each number that any proposes
MOST_DECIMALS, EXTREME = 6, 1e12
STEPS = [Fraction(each) for each in ("100", "10", "5", "1", ".5", ".25", ".1", ".05")] + [
    Fraction(1, 10**power) for power in range(2, MOST_DECIMALS + 1)
]
POWERS = np.unique(np.ceil(10 ** (np.arange(37) / 2)))  # cuts in steps, two in a decade
ZOOMS, ZOOM_CELLS, RANGES_IN_A_CELL = 2, (3, 12), 4
# In standard deviations: a cell that holds numbers, and the usual one, which must stand well above.
LIKELY, UNITS_IN_A_CELL = 3.0, 7.0


def select_numbers(
    curator: Curator, share: float, key: str, shards: Shards[Travel], edges: float
) -> tuple[Attribute, Callable[[pl.Series], Ints]]:
    """The attribute, and what gives a column's codes: -1 where a value may not be named.

    `edges` is a noisy count.
    """
    step = _vote_step(curator, 0.15 * share, key, shards)

    def in_steps(column: pl.Series) -> tuple[Ints, Mask]:
        numbers = _numbers(column)
        return np.rint(np.nan_to_num(numbers) / float(step)).astype(np.int64), ~np.isnan(numbers)

    def proposed(shard: Travel) -> tuple[Ints, pl.DataFrame]:
        steps, known = in_steps(shard.given.rows[key])
        keys = pl.DataFrame({"steps": steps}).select(pl.when(pl.Series(known)).then("steps"))
        among = shard.sampled(MOST_PROPOSING / edges)
        return shard.given.unit[among], keys.filter(among)

    found, _ = curator.select(f"values of {key}", 0.35 * share, shards, proposed, MOST_COMMON)
    selected, common = found["steps"], found["steps"].drop_nulls().to_numpy()

    def uncommon(shard: Travel) -> tuple[Ints, Ints]:
        steps, known = in_steps(shard.given.rows[key])
        rest = known & ~np.isin(steps, common)
        return shard.given.unit[rest], steps[rest]

    ranges = _find_ranges(curator, 0.5 * share, key, shards.beside(uncommon))

    cuts = np.unique(np.r_[ranges, common, common + 1])
    inside = (cuts[:-1] >= ranges[0]) & (cuts[:-1] < ranges[-1]) if len(ranges) else False
    kept = np.isin(cuts[:-1], common) | inside
    lows, highs = cuts[:-1][kept], cuts[1:][kept] - 1
    empty = selected.has_nulls() or not len(lows)

    def codes(column: pl.Series) -> Ints:
        steps, known = in_steps(column)
        # A number outside all ranges counts as the nearest below it.
        code = np.where(known, (np.searchsorted(lows, steps, "right") - 1).clip(0), len(lows))
        named = np.where(known, bool(len(ranges)) or np.isin(steps, common), empty)
        return np.where(named, code, -1)

    decimals = next(d for d in range(MOST_DECIMALS + 1) if step * 10**d % 1 == 0)
    low, high = (
        [*(ends * float(step)).round(decimals).tolist(), *[None] * empty] for ends in (lows, highs)
    )
    values: list[Value] = list(low)
    return Attribute(
        key, values, False, None if low == high else high, decimals, float(step)
    ), codes


def _numbers(column: pl.Series) -> Floats:
    return column.to_numpy().clip(-EXTREME, EXTREME)


def _vote_step(curator: Curator, share: float, key: str, shards: Shards[Travel]) -> Fraction:
    """Each unit votes for the coarsest step that all its numbers are on."""

    def needs(shard: Travel) -> tuple[Ints, Ints]:
        numbers = _numbers(shard.given.rows[key])
        numbers, unit = numbers[~np.isnan(numbers)], shard.given.unit[~np.isnan(numbers)]
        coarsest = np.full(unit.max(initial=0) + 1, len(STEPS) - 1)
        for number, step in reversed(list(enumerate(map(float, STEPS)))):
            off = np.abs(numbers - np.rint(numbers / step) * step) > 1e-9
            coarsest[np.bincount(unit, off, len(coarsest)) == 0] = number
        return unit, coarsest[unit]

    votes = curator.vote(f"step of {key}", share, shards, needs, len(STEPS))
    clear = votes.values > max(SURE * votes.sigma, MINORITY * votes.values.max())
    clear[votes.values.argmax()] = True
    return reduce(common_step, (STEPS[number] for number in np.flatnonzero(clear)))


def _find_ranges(
    curator: Curator, share: float, key: str, steps: Shards[tuple[Ints, Ints]]
) -> Ints:
    """Cuts in steps, which share the numbers about evenly. None if too few units have any."""
    cuts = np.r_[-POWERS[::-1], 0, POWERS].astype(np.int64)
    for zoom in range(ZOOMS + 1):
        name, cells = f"ranges of {key}, round {zoom + 1}", partial(_between, cuts)
        seen = curator.count(name, share / (ZOOMS + 1), steps, cells, (len(cuts) - 1,))
        if zoom == 0 and seen.values.max() < SURE * seen.sigma:
            return np.asarray(cuts[:0])
        # Most of the first cells are empty, and one that noise kept would spoil the range.
        sure = LIKELY if zoom else SURE
        first = len(cuts) - 1 - Noisy(seen.values[::-1], seen.sigma).extent(sure)
        end = seen.extent(sure)
        # Half of the new cuts go where the numbers are, and half spread evenly over the cells.
        counts = seen.values[first:end].clip(0)
        below = np.r_[0, np.cumsum(counts + counts.mean() + 1e-9)]
        parts = int(np.clip(counts.sum() / seen.sigma / UNITS_IN_A_CELL, *ZOOM_CELLS))
        levels = np.linspace(0, below[-1], 1 + parts * (RANGES_IN_A_CELL if zoom == ZOOMS else 1))
        cuts = np.unique(np.rint(np.interp(levels, below, cuts[first : end + 1])).astype(np.int64))
    return np.asarray(cuts)


def _between(cuts: Ints, own: tuple[Ints, Ints]) -> tuple[Ints, Ints]:
    unit, steps = own
    return unit, (np.searchsorted(cuts, steps, "right") - 1).clip(0, len(cuts) - 2)
