"""The only way out for anything that private rows decide: bounded sums, with OpenDP's noise."""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import polars as pl
from opendp.domains import atom_domain, map_domain, vector_domain
from opendp.measurements import make_gaussian, make_gaussian_threshold
from opendp.metrics import absolute_distance, l02inf_distance, l2_distance
from opendp.mod import Measurement, binary_search

from tggan.model.core.arrays import Floats, Ints, places_in_runs
from tggan.model.core.ordering import firsts_of_runs, order_by
from tggan.model.core.shards import Release, Shards
from tggan.model.core.totals import Sums, by_key
from tggan.model.marginals.noisy import Noisy
from tggan.model.privacy.accounting.cost import Cost

T = TypeVar("T")

# One unit's whole weight, and so every table's L2 sensitivity. Weights are whole numbers, which
# have no NaN, no infinity and no rounding in their sums.
WHOLE = 2**31
HEIGHTS = (100, 1200)  # of a threshold, in hundredths of a standard deviation
MARGIN = 1e-9  # keeps floating-point error on the safe side


class Curator:
    """Spends one measurement's allowance. No seed reaches its noise.

    Each step takes a question for one shard. Its noise is added once, to the total of all shards.
    """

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
        shards: Shards[T],
        cells: Callable[[T], tuple[Ints, Ints]],
        shape: tuple[int, ...],
        bound: float = 1.0,
    ) -> Noisy:
        """A table of rows by cell, in which `bound` rows weigh 1 unless a unit has more.

        `cells` gives each row's unit and cell, numbered from 0. `share` is of the allowance.
        """
        return self.release(name, share, shards, lambda own: bounded(*cells(own), shape, bound))

    def release(
        self, name: str, share: float, shards: Shards[T], sums: Callable[[T], Ints], about: str = ""
    ) -> Noisy:
        """`sums` adds up one vector for each unit, whose Euclidean length is at most WHOLE."""
        return self.release_all({name: share}, shards, lambda own: {name: sums(own)}, about)[name]

    def release_all(
        self,
        shares: dict[str, float],
        shards: Shards[T],
        sums: Callable[[T], Sums],
        about: str = "",
        finish: Release = dict,
    ) -> dict[str, Noisy]:
        """Several such tables in one round. `finish` makes them from other totals.

        `about` tells apart questions that have the same names and shares.
        """
        domain, metric = vector_domain(atom_domain(T="i64")), l2_distance(T=float)
        scales = {name: self._scale(share) for name, share in shares.items()}
        gaussians = {name: make_gaussian(domain, metric, scale) for name, scale in scales.items()}
        for name, gaussian in gaussians.items():
            self._spend(name, Cost(gaussian.map(float(WHOLE)), 0.0))

        def with_noise(totals: Sums) -> Sums:
            exact = finish(totals)
            return {
                name: self.add_noise(name, exact[name].ravel(), each).reshape(exact[name].shape)
                for name, each in gaussians.items()
            }

        noisy = shards.ask(self._step(*shares) + about, sums, with_noise)
        return {name: Noisy(noisy[name] / WHOLE, scale / WHOLE) for name, scale in scales.items()}

    def vote(
        self,
        name: str,
        share: float,
        shards: Shards[T],
        needs: Callable[[T], tuple[Ints, Ints]],
        choices: int,
    ) -> Noisy:
        """Each unit has one vote, for the highest choice that any of its rows needs."""

        def ballots(shard: T) -> tuple[Ints, Ints]:
            unit, need = needs(shard)
            highest = np.full(unit.max(initial=0) + 1, -1)
            np.maximum.at(highest, unit, need)
            voters = np.flatnonzero(highest >= 0)
            return voters, highest[voters]

        return self.count(name, share, shards, ballots, (choices,))

    def select(
        self,
        name: str,
        share: float,
        shards: Shards[T],
        keys: Callable[[T], tuple[Ints, pl.DataFrame]],
        most: int,
    ) -> tuple[pl.DataFrame, Noisy]:
        """The rows of `keys` that many units have, sorted, and their noisy weights.

        Each unit weighs its `most` frequent keys equally; ties go to those that it had first.
        Categories come back as plain text, without the vocabulary that all rows made.
        """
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

        # One of very many selections can have too little of delta. It then keeps nothing.
        least = at(binary_search(safe, HEIGHTS)) if safe(HEIGHTS[1]) else None
        if least is not None:
            self._spend(name, Cost(*least.map(distance)))

        def heavy(totals: Sums) -> Sums:
            sums = totals[name]
            kept = sums.clear() if least is None else self.keep_heavy(name, sums, least)
            return {name: kept.sort(pl.exclude("weight"))}

        kept = shards.ask(self._step(name), lambda own: {name: _proposed(*keys(own), most)}, heavy)[
            name
        ]
        return kept.drop("weight"), Noisy(kept["weight"].to_numpy() / WHOLE, scale / WHOLE)

    def add_noise(self, name: str, sums: Ints, gaussian: Measurement) -> Ints:
        return np.array(gaussian(sums), dtype=np.int64)

    def keep_heavy(self, name: str, sums: pl.DataFrame, selection: Measurement) -> pl.DataFrame:
        kept = selection(dict(enumerate(sums["weight"].to_list())))
        rows, weights = (pl.Series(list(part), dtype=pl.Int64) for part in (kept, kept.values()))
        return sums[rows].with_columns(weight=weights)

    def _scale(self, share: float) -> float:
        return WHOLE * self.allowance.noise / math.sqrt(share) * (1 + MARGIN)

    def _step(self, *names: str) -> str:
        """With the costs, so that a kept answer is never taken for one that cost less."""
        costs = (self.costs.get(name, Cost(0.0, 0.0)) for name in names)
        return "".join(
            f"{name} at {cost.rho:.10g} and {cost.selection_delta:.10g}; "
            for name, cost in zip(names, costs, strict=True)
        )

    def _spend(self, name: str, cost: Cost) -> None:
        total, most = Cost.total([*self.costs.values(), cost]), self.allowance
        if (
            name in self.costs
            or total.rho > most.rho
            or total.selection_delta > most.selection_delta
        ):
            raise RuntimeError(f'The step "{name}" would cost more than was charged.')
        self.costs[name] = cost


def bounded(unit: Ints, cell: Ints, shape: tuple[int, ...], bound: float = 1.0) -> Ints:
    """The sums of `Curator.count`."""
    sums = np.zeros(math.prod(shape), np.int64)
    owner, cell, counts = own_counts(unit, cell, len(sums))
    np.add.at(sums, cell, _weights(owner, counts, bound))
    return sums.reshape(shape)


def own_counts(unit: Ints, cell: Ints, cells: int) -> tuple[Ints, Ints, Floats]:
    """Each unit's own table: the units, the cells that they have, and their rows in each."""
    # This refuses a cell outside the table, which would otherwise count as another unit's.
    both = np.sort(np.ravel_multi_index((unit, cell), (unit.max(initial=0) + 1, max(cells, 1))))
    firsts = firsts_of_runs(both)
    return *np.divmod(both[firsts], max(cells, 1)), np.diff(firsts, append=len(both)).astype(float)


def _proposed(unit: Ints, keys: pl.DataFrame, most: int) -> pl.DataFrame:
    own = (
        keys.with_columns(unit=pl.Series(unit))
        .group_by("unit", *keys.columns, maintain_order=True)
        .len()
    )
    owner = own["unit"].to_numpy()
    order = order_by(owner, -own["len"].to_numpy().astype(np.int64))
    order = order[places_in_runs(np.bincount(owner)) < most]
    weights = _weights(owner[order], np.ones(len(order)), 1.0)
    return by_key(own.select(keys.columns)[order].with_columns(weight=weights))


def _weights(unit: Ints, counts: Floats, bound: float) -> Ints:
    """Scale each unit's counts so that their Euclidean length is at most WHOLE."""
    length = np.sqrt(np.bincount(unit, counts**2))[unit]
    return np.floor(counts / np.maximum(length, bound) * (WHOLE * (1 - MARGIN))).astype(np.int64)
