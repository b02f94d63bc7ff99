"""Choose an upload's time format, one exact vote per person.

A feature of the format counts only if several people's rows have it. A private model does not use
the result: see `votes/times.py`.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints, Mask

_MANY = 5  # or a tenth, where there are few voters


@dataclass(frozen=True)
class FormatVote:
    of_row: Ints  # each row's voter, numbered from 0

    @classmethod
    def of(cls, ids: pl.Series | None, rows: int) -> Self:
        """Without ids, each row is a voter. Rows that lack their id are one voter together."""
        return cls(np.arange(rows) if ids is None else (ids + 1).fill_null(0).to_numpy())

    @cached_property
    def enough(self) -> int:
        """The fewest voters who count as many."""
        return min(_MANY, math.ceil(np.count_nonzero(np.bincount(self.of_row)) / 10))

    def having(self, rows: Mask | Ints) -> int:
        """How many voters have any of these rows."""
        return int(np.count_nonzero(np.bincount(self.of_row[rows])))

    def many_have(self, rows: Mask | Ints) -> bool:
        return self.having(rows) >= self.enough

    def often_have(self, rows: Mask, among: int) -> bool:
        """Like `many_have`, and they must also be a tenth of `among` voters."""
        return self.having(rows) >= max(self.enough, among / 10)

    def tally(self, choice: Ints, choices: int) -> Floats:
        """(choices,) votes. Each voter's one vote is split among their rows."""
        weights = 1 / np.bincount(self.of_row).clip(1)
        return np.asarray(np.bincount(choice, weights[self.of_row], choices), np.float64)
