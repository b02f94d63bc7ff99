"""What the survey may ask about the rows, and what it keeps of the answers."""

from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from tggan.model.core.arrays import Arrays, Floats, Ints, part_of, with_prefix
from tggan.model.core.schema import Schema
from tggan.model.marginals.binning import Binning
from tggan.model.marginals.noisy import Noisy
from tggan.model.marginals.survey.guessing import UNGUESSED, guess


class Counter(Protocol):
    """Holds the rows. Each answer is a sum over units, and takes a `share` of the allowance."""

    trips: float  # about how many there are
    people: float  # likewise, units
    noise: float  # in units: that of a head count which took the whole allowance

    @property
    def unspent(self) -> float:
        """A share of the allowance."""

    def count(self, binning: Binning, table: str, share: float, expected: Floats | None) -> Noisy:
        """In trips. The nearer `expected` is to the answer, the less noise it needs."""

    def delays(self, binning: Binning, table: str, share: float, limit: float) -> Noisy:
        """The sums of `Binning.delays`."""

    def balance(self, binning: Binning, share: float, expected: Floats) -> Noisy:
        """(2, nodes) the sums of `Binning.balance`."""

    def count_people(self, binning: Binning, shares: dict[str, float]) -> dict[str, Noisy]:
        """Tables of profiles."""

    def busiest_pairs(self, binning: Binning, share: float) -> Ints:
        """As `Binning.listed`."""

    def activity(self, shares: Floats) -> Floats:
        """The numbers of trips that these shares of the units stay below."""


@dataclass(frozen=True)
class Marginals:
    """All that a model is fitted to."""

    binning: Binning
    tables: dict[str, Noisy]
    volume: Floats  # trips in each of the binning's windows
    users: Floats  # in proportion to the units that use each node

    def arrays(self) -> Arrays:
        sigmas = {name: np.array([table.sigma]) for name, table in self.tables.items()}
        return (
            with_prefix("binning", self.binning.arrays())
            | with_prefix("values", {name: table.values for name, table in self.tables.items()})
            | with_prefix("sigma", sigmas)
            | {"volume": self.volume, "users": self.users}
        )

    @classmethod
    def from_arrays(cls, schema: Schema, arrays: Arrays) -> Self:
        tables = {
            name: Noisy(values, float(arrays[f"sigma/{name}"][0]))
            for name, values in part_of("values", arrays).items()
        }
        binning = Binning(schema, **part_of("binning", arrays))
        return cls(binning, tables, arrays["volume"], arrays["users"])


class Survey:
    """The state of a survey. `shares` divides the allowance among its topics."""

    SIGNAL_TO_NOISE, TRIPS_IN_A_CELL = 3, 12  # that a cell should have on average

    def __init__(self, counter: Counter, binning: Binning, shares: dict[str, float]) -> None:
        self.counter, self.binning, self.shares = counter, binning, shares
        self.tables: dict[str, Noisy] = {}
        self._noise = 0.0  # in trips, of the last table if it had taken the whole allowance

    def count(self, table: str, share: float, expected: Floats | None = None) -> Noisy:
        noisy = self.counter.count(self.binning, table, share, expected)
        self._noise = noisy.sigma * np.sqrt(share)
        known = self.tables.get(table)
        self.tables[table] = known.joined(noisy) if known else noisy
        return self.tables[table]

    def count_from_guess(self, table: str, share: float) -> Noisy:
        """A table that follows roughly from those of the clock, lengths, durations and values."""
        if not self.counter.noise:
            return self.count(table, share)
        known = self.tables.get(table)
        usual = guess(self.binning, self.tables, table, self.counter.trips)
        return self.count(table, share, known.shrunk(usual, 1.0) if known else usual)

    def settle(self, **settings: Any) -> None:
        self.binning = replace(self.binning, **settings)

    def cells(self, share: float) -> float:
        """How many cells a table with this share can afford."""
        fewest = max(self.SIGNAL_TO_NOISE * self._noise / np.sqrt(share), self.TRIPS_IN_A_CELL)
        return float(self.counter.trips / fewest)

    def count_affordable(self, tables: list[str], share: float) -> None:
        """The first table, and as many of the finer ones after it as the share can bear."""
        sizes = [np.prod(self.binning.shape(table)) for table in tables]
        kept = max(
            k for k in range(1, len(tables) + 1) if k == 1 or sizes[k - 1] <= self.cells(share / k)
        )
        for table in tables[:kept]:
            (self.count if table in UNGUESSED else self.count_from_guess)(table, share / kept)
