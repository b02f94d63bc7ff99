"""The noisy votes that choose a private model's columns, types, spellings and time zone."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints, run_starts
from tggan.model.core.dataset import UnitRows
from tggan.model.core.layout import Layout
from tggan.model.core.shards import Shards
from tggan.model.core.totals import Sums, by_key
from tggan.model.privacy.measurement.curator import Curator, bounded
from tggan.model.reading.votes.choosing import choose_layout
from tggan.model.reading.votes.conforming import conform
from tggan.model.reading.votes.poll import Ballots, Compared, Questions, Tally, Voters

# For each step: how many standard deviations high a unanimous vote should stand, and the most of
# the allowance that it may take for that. Only where there are few units does it take so much.
STEPS = {
    "spellings": (16, 0.06),
    "layout": (16, 0.15),
    "sparse columns": (64, 0.015),
    "labels": (24, 0.015),
    "UTC offsets": (16, 0.03),
    "time zone": (16, 0.02),
}
LEAST_SHARE = 0.005
MOST_KEYS = 64  # for each unit
MOST_COMPARED = 250_000  # units, about: the totals have a key for each value that any of them has


def vote_layout(curator: Curator, shards: Shards[UnitRows], units: float) -> Shards[UnitRows]:
    """The same rows, read as the votes say. `units` is a noisy count.

    What this spent is in `curator.costs`. A dataset of format 1 lacks the cells to vote with, and
    keeps the layout of its upload.
    """
    dataset, comparing = shards.outline.dataset, MOST_COMPARED / max(units, 1)
    if dataset.undecided is None:
        return shards
    voters = shards.beside(lambda shard: Voters(shard.rows, shard.unit, comparing))
    poll = _NoisyPoll(curator, units, voters, Voters(dataset.rows.clear(), np.zeros(0, np.int64)))
    return shards.then(_conformed, choose_layout(poll, dataset, dataset.undecided))


def _conformed(shard: UnitRows, layout: Layout) -> UnitRows:
    return replace(shard, dataset=conform(shard.dataset, layout))


@dataclass(frozen=True)
class _NoisyPoll:
    curator: Curator
    units: float
    voters: Shards[Voters]
    nobody: Voters

    def count(self, name: str, questions: Callable[[Voters], Questions]) -> dict[str, Tally]:
        """One table for all the questions, in which each ballot has the same weight."""
        if not (asked := questions(self.nobody)):
            return {}
        sizes, none = np.array([each.choices for each in asked.values()]), self.nobody.unit
        starts = dict(zip(asked, run_starts(sizes).tolist(), strict=True))
        shape, bound = (int(sizes.sum()),), math.sqrt(len(asked))

        def sums(voters: Voters) -> Sums:
            cast = questions(voters).items()
            plain = [(each, starts[q]) for q, each in cast if isinstance(each, Ballots)]
            unit = np.concatenate([none, *(each.unit for each, _ in plain)])
            cell = np.concatenate([none, *(each.choice + at for each, at in plain)])
            compared = {q: by_key(each.keys) for q, each in cast if isinstance(each, Compared)}
            return compared | {name: bounded(unit, cell, shape, bound)}

        def tallied(totals: Sums) -> Sums:
            table, one = totals[name].copy(), np.zeros(1, np.int64)
            weight = bounded(one, one, (1,), bound)
            for question, each in asked.items():
                if isinstance(each, Compared):
                    votes = table[starts[question] :][: each.choices]
                    votes += weight * each.tally(totals[question])
            return {name: table}

        shares = {name: self._share(name, len(asked))}
        noisy = self.curator.release_all(shares, self.voters, sums, finish=tallied)[name]
        votes = np.split(noisy.values * bound, list(starts.values())[1:])
        return {q: Tally(each, noisy.sigma * bound) for q, each in zip(asked, votes, strict=True)}

    def select(self, name: str, keys: Callable[[Voters], pl.DataFrame], usual: int) -> pl.DataFrame:
        def proposed(voters: Voters) -> tuple[Ints, pl.DataFrame]:
            own = keys(voters)
            return own["unit"].to_numpy(), own.drop("unit")

        share = self._share(name, usual)
        found, weights = self.curator.select(name, share, self.voters, proposed, MOST_KEYS)
        return found[np.argsort(-weights.values, kind="stable")]

    def _share(self, name: str, questions: int) -> float:
        height, most = STEPS[name]
        needed = questions * (height * self.curator.allowance.noise / max(self.units, 1)) ** 2
        return float(np.clip(needed, LEAST_SHARE, most))
