"""Ballots, noisy tallies, and who votes with which row."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.core.ordering import firsts_of_runs, order_by
from tggan.model.reading.votes.own_cells import own

STRAYS = 0.1  # the share of the units that may break a column's rule
FAINT = _CLEAR = 4.0  # standard deviations


@dataclass(frozen=True)
class Ballots:
    """The answers to one question. One more unit adds 1 to one choice's tally, or nothing."""

    unit: Ints
    choice: Ints
    choices: int


@dataclass(frozen=True)
class Tally:
    votes: Floats  # (choices,), in units
    sigma: float

    def clear(self, *choices: int) -> bool:
        """Whether these choices together have more votes than noise would give them."""
        return self.of(*choices) > _CLEAR * self.sigma * math.sqrt(len(choices))

    def of(self, *choices: int) -> float:
        return float(self.votes[list(choices)].sum())

    def clear_choices(self) -> list[int]:
        return [choice for choice in range(len(self.votes)) if self.clear(choice)]

    def last_fitting(self) -> int | None:
        """Of votes for the first choice that fits, where the last choice is that none does.

        An earlier choice fits some rows by chance, so the last with clear support is the answer.
        """
        *_, none = range(len(self.votes))
        fitting = [choice for choice in self.clear_choices() if choice != none]
        return fitting[-1] if fitting and self.of(*fitting) > 3 * self.of(none) else None


class Poll(Protocol):
    """Answers with noise. What is asked may depend only on the header, options and answers."""

    def count(self, name: str, questions: dict[str, Ballots]) -> dict[str, Tally]: ...

    def select(self, name: str, unit: Ints, keys: pl.DataFrame, usual: int) -> pl.DataFrame:
        """The keys that many units have, from the heaviest. A unit has about `usual` keys."""
        ...


@dataclass(frozen=True)
class Voters:
    rows: pl.DataFrame
    unit: Ints

    def own(self, key: str) -> pl.Series:
        """A node or a time as the row states it."""
        return self.rows[own(key) if own(key) in self.rows else key]

    @cached_property
    def _order(self) -> Ints:
        shuffled = (self.own("time").hash() // 2).cast(pl.Int64).to_numpy()
        return order_by(self.unit, shuffled)

    def one_row_each(self, among: Mask) -> Ints:
        """For each unit that has any of these rows, the one that a hash of its times picks."""
        rows = self._order[among[self._order]]
        return rows[firsts_of_runs(self.unit[rows])]

    def any_row(self, rows: Mask) -> Ballots:
        """A vote for choice 0 from each unit that has any of these rows."""
        units = np.flatnonzero(np.bincount(self.unit[rows]))
        return Ballots(units, np.zeros_like(units), 1)

    def first_fitting(self, rows: Ints, fits: list[Mask]) -> Ballots:
        """See `Tally.last_fitting`. Each of `fits` is (rows,)."""
        choice = np.argmax([*fits, np.ones(len(rows), bool)], axis=0)
        return Ballots(self.unit[rows], choice, len(fits) + 1)
