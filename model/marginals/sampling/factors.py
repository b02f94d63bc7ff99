"""The model's parameters: one positive factor for each cell of each table.

A choice is drawn in proportion to the product of the factors of the cells that it would fall in.
The last axis of a table says which choice it bears on.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from tggan.model.core.arrays import Ints
from tggan.model.marginals.binning import TAILS, Binning
from tggan.model.marginals.sampling.distributions import Reals
from tggan.model.marginals.trips import Codes, Trips

LENGTH = ("length", "trips")
CLOCK = ("daytime", "hour", "half", "quarter")
STAY = ("stay", "span")
DURATION = ("duration", "fine_duration", "duration_class", "duration_group", *TAILS, "slowness")
MOST_SEGMENTS = 24


@dataclass(frozen=True)
class Factors:
    binning: Binning
    tables: dict[str, Reals]

    def ending_in(self, *axes: str) -> list[str]:
        return [table for table in self.tables if table.split()[-1] in axes]

    def weights(self, tables: list[str], choices: Trips) -> Reals:
        """A choice that a table does not count has the factor 1 from it."""
        factors = [
            np.append(self.tables[table], 1).astype(np.float32)[self.binning.cells(table, choices)]
            for table in tables
        ]
        weights: Reals = np.ones(1, np.float32)
        for factor in sorted(factors, key=np.size):
            weights = weights * factor
        return weights


class Segments:
    """The kinds of people who travel differently: combinations of their attributes' groups."""

    def __init__(self, binning: Binning) -> None:
        self._binning, self.attributes = binning, []
        sizes: list[int] = []
        for number in binning.schema.fixed_attributes:
            size = binning.axis(f"group:{number}")[0]
            if size > 1 and np.prod([*sizes, size]) <= MOST_SEGMENTS:
                self.attributes.append(number)
                sizes.append(size)
        self._sizes, self._groups = sizes, np.array(list(product(*map(range, sizes))), np.int64)

    def __len__(self) -> int:
        return len(self._groups)

    def of(self, values: list[Codes], count: int) -> Ints:
        segment = np.zeros(count, np.int64)
        for number, size in zip(self.attributes, self._sizes, strict=True):
            segment = segment * size + self._binning.groups[number][values[number]]
        return segment

    def values(self, dimensions: int) -> list[Codes]:
        """A value of each attribute for each segment, along the first of several dimensions."""
        values = [np.full(1, -1) for _ in self._binning.schema.attributes]
        for number, groups in zip(self.attributes, self._groups.T, strict=True):
            example = (self._binning.groups[number] == groups[:, None]).argmax(1)
            values[number] = example.reshape(-1, *[1] * (dimensions - 1))
        return values


def along(*axes: Codes | list[int]) -> list[Codes]:
    """Each array along a dimension of its own."""
    return list(np.meshgrid(*axes, indexing="ij", sparse=True))
