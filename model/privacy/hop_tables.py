"""The tables that count hops. Each axis is an attribute of `Hops`.

Stored tables hold these cells, so a change here is a new `tables.FORMAT`.
"""

from dataclasses import dataclass

import numpy as np

from tggan.model.core.arrays import Ints, Mask
from tggan.model.privacy.hops import (
    GAP_SHARES,
    PERIODS,
    SOURCE_MOVES,
    TARGET_MOVES,
    WAIT_CUTS,
    Hops,
)

SIZES = {
    "rest_day": 2,
    "size": 5,
    "ahead": 5,
    "last": 2,
    "stage": 3,
    "came": 3,
    "period": PERIODS,
    "hour": 24,
    "half": 2,
    "gap": len(GAP_SHARES) + 1,
    "span": (len(GAP_SHARES) + 2) // 2,
    "wait": len(WAIT_CUTS) + 1,
    "source_move": SOURCE_MOVES,
    "left_from": 4,
    "target_move": TARGET_MOVES,
}
ORDERED = {"period", "hour", "gap"}


@dataclass(frozen=True)
class HopTable:
    """Counts of the last axis, given the others."""

    name: str
    axes: tuple[str, ...]
    first: bool = True  # whether it counts a sample's first edge
    later: bool = True  # and the others

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(SIZES[axis] for axis in self.axes)

    @property
    def ordered(self) -> tuple[int, ...]:
        return tuple(number for number, axis in enumerate(self.axes) if axis in ORDERED)

    def counts(self, hops: Hops) -> Mask:
        return np.where(hops.place == 0, self.first, self.later)

    def cells(self, hops: Hops) -> Ints:
        cell = np.zeros(1, np.int64)
        for axis in self.axes:
            cell = cell * SIZES[axis] + getattr(hops, axis)
        return cell


# Each part of an edge is drawn in proportion to the product of its tables' factors.
TIME_TABLES = (
    HopTable("starts", ("size", "hour"), later=False),
    HopTable("gaps", ("period", "gap"), first=False),
    HopTable("clock", ("rest_day", "hour")),
    HopTable("halves", ("hour", "half")),
    HopTable("pace", ("came", "ahead", "span"), first=False),
)
SOURCE_TABLES = (HopTable("departures", ("came", "wait", "source_move"), first=False),)
TARGET_TABLES = (
    HopTable("arrivals", ("left_from", "stage", "last", "target_move")),
    HopTable("returns", ("came", "wait", "target_move"), first=False),
)
HOP_TABLES = (*TIME_TABLES, *SOURCE_TABLES, *TARGET_TABLES)
