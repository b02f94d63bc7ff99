"""Ballots, noisy tallies, and who votes with which row."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.core.dataset import ENDS
from tggan.model.core.ordering import firsts_of_runs, order_by
from tggan.model.reading.values.column_types import is_missing
from tggan.model.reading.votes.own_cells import by_text, own

STRAYS = 0.1  # the share of the units that may break a column's rule
FAINT = _CLEAR = 4.0  # standard deviations


@dataclass(frozen=True)
class Ballots:
    """The answers to one question. One more unit adds 1 to one choice's tally, or nothing."""

    unit: Ints
    choice: Ints
    choices: int


@dataclass(frozen=True)
class Compared:
    """Ballots that compare units, so that they can be tallied only once all are in.

    One more unit still adds 1 to one choice's tally, and changes no other.
    """

    keys: pl.DataFrame  # one row for each unit that votes
    tally: Callable[[pl.DataFrame], list[int]]  # from the distinct keys, with their `weight`
    choices: int


Questions = dict[str, Ballots | Compared]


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

    @property
    def nobody(self) -> "Voters":
        """With every column, and no row."""

    def count(self, name: str, questions: Callable[["Voters"], Questions]) -> dict[str, Tally]:
        """Any voters must get the same questions. With none, nothing is spent."""

    def select(
        self, name: str, keys: Callable[["Voters"], pl.DataFrame], usual: int
    ) -> pl.DataFrame:
        """The keys that many have, from the heaviest. Each `unit` has about `usual` keys."""


@dataclass(frozen=True)
class Voters:
    """Some units with all their rows. The share `comparing` of them cast `Compared` ballots."""

    rows: pl.DataFrame
    unit: Ints
    comparing: float = 1.0
    _filled: dict[str, Ints] = field(default_factory=dict)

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

    def one_filled_each(self, key: str) -> Ints:
        """Among the rows that have a value in this column."""
        if key not in self._filled:
            missing = by_text(self.rows[own(key)], is_missing).fill_null(True)
            self._filled[key] = self.one_row_each(~missing.to_numpy())
        return self._filled[key]

    def compares(self, rows: Ints) -> Mask:
        """By a hash of each row's own edge."""
        if self.comparing >= 1:
            return np.ones(len(rows), bool)
        ends = {end: self.own(end).gather(rows).cast(pl.String) for end in ENDS}
        hashes = pl.DataFrame(ends | {"time": self.own("time").gather(rows)}).hash_rows()
        return np.asarray(hashes.to_numpy() < self.comparing * 2**64)

    def any_row(self, rows: Mask) -> Ballots:
        """A vote for choice 0 from each unit that has any of these rows."""
        units = np.flatnonzero(np.bincount(self.unit[rows]))
        return Ballots(units, np.zeros_like(units), 1)

    def first_fitting(self, rows: Ints, fits: list[Mask]) -> Ballots:
        """See `Tally.last_fitting`. Each of `fits` is (rows,)."""
        choice = np.argmax([*fits, np.ones(len(rows), bool)], axis=0)
        return Ballots(self.unit[rows], choice, len(fits) + 1)
