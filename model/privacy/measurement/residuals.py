"""What each unit adds to a table: its own counts less those expected of it, within a bound.

That vector is far shorter than the counts for a vehicle or a heavy rider, and bounding it leans
towards the expected table and not towards light users.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tggan.model.core.arrays import Floats, Ints, sum_by
from tggan.model.privacy.measurement.curator import MARGIN, WHOLE, own_counts

FULL_WEIGHT = 128  # of a unit within the bound; weights are whole numbers
ROWS_COORDINATE = 0.25  # of the length of a heavy unit's residuals


@dataclass(frozen=True)
class Bound:
    """It turns counts into whole numbers, in which a unit's vector is at most WHOLE long.

    The vector's last coordinate counts the unit's rows, which shows how much weight was kept.
    """

    one: int  # stands for a count of 1
    row: int  # the last coordinate, for each row
    expected: Ints  # (cells,) for each row

    @classmethod
    def of(cls, length: float, for_each_row: float, expected: Floats) -> Self:
        """`for_each_row` is the usual length. `expected` adds up to 1 at most."""
        one = max(int(WHOLE / FULL_WEIGHT / max(length, 0.25) / np.hypot(1, ROWS_COORDINATE)), 1)
        row = max(int(ROWS_COORDINATE * for_each_row * one), 1)
        return cls(one, row, (expected * one).astype(np.int64))


@dataclass(frozen=True)
class OwnTables:
    """Each unit's own table, as the cells that it has."""

    rows: Ints  # (units,) all of a unit's rows, counted or not
    owner: Ints
    cell: Ints
    value: Floats

    @classmethod
    def of(cls, rows: Ints, unit: Ints, cell: Ints, cells: int, values: Floats | None) -> Self:
        """A row adds 1 or its value to its cell, unless that is -1."""
        counted = cell >= 0
        if values is None:
            return cls(rows, *own_counts(unit[counted], cell[counted], cells))
        both, entry = np.unique(unit[counted] * cells + cell[counted], return_inverse=True)
        return cls(rows, *np.divmod(both, cells), sum_by(entry, values[counted], len(both)))

    def lengths(self, values: Floats, expected: Floats) -> Floats:
        """(units,) of the residual vectors."""
        at, units = expected[self.cell], len(self.rows)
        own = sum_by(self.owner, (values - self.rows[self.owner] * at) ** 2, units)
        elsewhere = expected @ expected - sum_by(self.owner, at**2, units)
        return np.asarray(np.sqrt(own + self.rows**2.0 * elsewhere.clip(0)))

    def sums(self, bound: Bound) -> Ints:
        """(cells + 1,) over all units."""
        values = np.rint(self.value * bound.one)
        lengths = np.hypot(
            self.lengths(values, bound.expected.astype(float)), self.rows * bound.row
        )
        weight = (WHOLE * (1 - MARGIN) / lengths.clip(1)).clip(max=FULL_WEIGHT).astype(np.int64)
        sums = int(weight @ self.rows) * np.r_[-bound.expected, bound.row]
        np.add.at(sums, self.cell, weight[self.owner] * values.astype(np.int64))
        return np.asarray(sums)
