"""The only way out for anything that private rows decide: bounded sums, with OpenDP's noise."""

import math

import numpy as np
import polars as pl
from opendp.domains import atom_domain, map_domain, vector_domain
from opendp.measurements import make_gaussian, make_gaussian_threshold
from opendp.metrics import absolute_distance, l02inf_distance, l2_distance
from opendp.mod import Measurement, binary_search

from tggan.model.core.arrays import Floats, Ints, places_in_runs
from tggan.model.core.ordering import firsts_of_runs, order_by
from tggan.model.marginals.noisy import Noisy
from tggan.model.privacy.accounting.cost import Cost

# One unit's whole weight, and so every table's L2 sensitivity. Weights are whole numbers, which
# have no NaN, no infinity and no rounding in their sums.
WHOLE = 2**31
HEIGHTS = (100, 1200)  # of a threshold, in hundredths of a standard deviation
MARGIN = 1e-9  # keeps floating-point error on the safe side


class Curator:
    """Spends one measurement's allowance. No seed reaches its noise."""

    def __init__(self, allowance: Cost) -> None:
        self.allowance = allowance
        self.costs: dict[str, Cost] = {}

    @property
    def left(self) -> float:
        """The share of the allowance that is not spent yet."""
        return 1 - self.spent.rho / self.allowance.rho

    @property
    def spent(self) -> Cost:
        return Cost.total(self.costs.values())

    def count(
        self,
        name: str,
        share: float,
        unit: Ints,
        cell: Ints,
        shape: tuple[int, ...],
        bound: float = 1.0,
    ) -> Noisy:
        """A table of rows by cell, in which `bound` rows weigh 1 unless a unit has more.

        unit and cell: (rows,), numbered from 0. `share` is of the allowance.
        """
        sums = np.zeros(math.prod(shape), np.int64)
        owner, cell, counts = own_counts(unit, cell, len(sums))
        np.add.at(sums, cell, _weights(owner, counts, bound))
        return self.release(name, share, sums.reshape(shape))

    def release(self, name: str, share: float, sums: Ints) -> Noisy:
        """`sums` adds up one vector for each unit, whose Euclidean length is at most WHOLE."""
        scale = self._scale(share)
        gaussian = make_gaussian(vector_domain(atom_domain(T="i64")), l2_distance(T=float), scale)
        self._spend(name, Cost(gaussian.map(float(WHOLE)), 0.0))
        noisy = self.add_noise(name, sums.ravel(), gaussian)
        return Noisy(noisy.reshape(sums.shape) / WHOLE, scale / WHOLE)

    def vote(self, name: str, share: float, unit: Ints, need: Ints, choices: int) -> Noisy:
        """Each unit has one vote, for the highest choice that any of its rows needs."""
        highest = np.full(unit.max(initial=0) + 1, -1)
        np.maximum.at(highest, unit, need)
        voters = np.flatnonzero(highest >= 0)
        return self.count(name, share, voters, highest[voters], (choices,))

    def select(
        self, name: str, share: float, unit: Ints, keys: pl.DataFrame, most: int
    ) -> tuple[pl.DataFrame, Noisy]:
        """The rows of `keys` that many units have, sorted, and their noisy weights.

        Each unit weighs its `most` frequent keys equally; ties go to those that it had first.
        Categories come back as plain text, without the vocabulary that all rows made.
        """
        own = (
            keys.with_columns(unit=pl.Series(unit))
            .group_by("unit", *keys.columns, maintain_order=True)
            .len()
        )
        owner = own["unit"].to_numpy()
        order = order_by(owner, -own["len"].to_numpy().astype(np.int64))
        order = order[places_in_runs(np.bincount(owner)) < most]
        sums = (
            own[order]
            .with_columns(weight=_weights(owner[order], np.ones(len(order)), 1.0))
            .group_by(keys.columns)
            .agg(pl.col("weight").sum())
            .cast({pl.Enum: pl.String, pl.Categorical: pl.String})
        )

        scale, distance = self._scale(share), (most, float(WHOLE), float(WHOLE))
        delta = self.allowance.selection_delta * share

        def selection(threshold: int) -> Measurement:
            domain = map_domain(atom_domain(T="i64"), atom_domain(T="i64"))
            metric = l02inf_distance(absolute_distance(T=float))
            return make_gaussian_threshold(domain, metric, scale, threshold)

        def at(hundredths: int) -> Measurement:
            return selection(WHOLE + math.ceil(hundredths / 100 * scale))

        def safe(hundredths: int) -> bool:
            return bool(at(hundredths).map(distance)[1] <= delta)

        if not safe(HEIGHTS[1]):  # one of very many selections can have too little of delta
            return sums.drop("weight").clear(), Noisy(np.zeros(0), scale / WHOLE)
        least = at(binary_search(safe, HEIGHTS))
        self._spend(name, Cost(*least.map(distance)))
        kept = self.keep_heavy(name, sums, least).sort(keys.columns)
        return kept.drop("weight"), Noisy(kept["weight"].to_numpy() / WHOLE, scale / WHOLE)

    def add_noise(self, name: str, sums: Ints, gaussian: Measurement) -> Ints:
        return np.array(gaussian(sums), dtype=np.int64)

    def keep_heavy(self, name: str, sums: pl.DataFrame, selection: Measurement) -> pl.DataFrame:
        kept = selection(dict(enumerate(sums["weight"].to_list())))
        rows, weights = (pl.Series(list(part), dtype=pl.Int64) for part in (kept, kept.values()))
        return sums[rows].with_columns(weight=weights)

    def _scale(self, share: float) -> float:
        return WHOLE * self.allowance.noise / math.sqrt(share) * (1 + MARGIN)

    def _spend(self, name: str, cost: Cost) -> None:
        total, most = Cost.total([*self.costs.values(), cost]), self.allowance
        if (
            name in self.costs
            or total.rho > most.rho
            or total.selection_delta > most.selection_delta
        ):
            raise RuntimeError(f'The step "{name}" would cost more than was charged.')
        self.costs[name] = cost


def own_counts(unit: Ints, cell: Ints, cells: int) -> tuple[Ints, Ints, Floats]:
    """Each unit's own table: the units, the cells that they have, and their rows in each."""
    # This refuses a cell outside the table, which would otherwise count as another unit's.
    both = np.sort(np.ravel_multi_index((unit, cell), (unit.max(initial=0) + 1, max(cells, 1))))
    firsts = firsts_of_runs(both)
    return *np.divmod(both[firsts], max(cells, 1)), np.diff(firsts, append=len(both)).astype(float)


def _weights(unit: Ints, counts: Floats, bound: float) -> Ints:
    """Scale each unit's counts so that their Euclidean length is at most WHOLE."""
    length = np.sqrt(np.bincount(unit, counts**2))[unit]
    return np.floor(counts / np.maximum(length, bound) * (WHOLE * (1 - MARGIN))).astype(np.int64)
