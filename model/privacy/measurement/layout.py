"""The noisy votes that choose a private model's columns, types, spellings and time zone."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints, run_starts
from tggan.model.core.dataset import Dataset
from tggan.model.privacy.measurement.curator import Curator
from tggan.model.reading.votes.choosing import choose_layout
from tggan.model.reading.votes.conforming import conform
from tggan.model.reading.votes.poll import Ballots, Tally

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


def vote_layout(curator: Curator, dataset: Dataset, unit: Ints, units: float) -> Dataset:
    """The same rows, read as the votes say. `units` is a noisy count.

    What this spent is in `curator.costs`. A dataset of format 1 lacks the cells to vote with, and
    keeps the layout of its upload.
    """
    if dataset.undecided is None:
        return dataset
    layout = choose_layout(_NoisyPoll(curator, units), dataset, dataset.undecided, unit)
    return conform(dataset, layout)


@dataclass(frozen=True)
class _NoisyPoll:
    curator: Curator
    units: float

    def count(self, name: str, questions: dict[str, Ballots]) -> dict[str, Tally]:
        """One table for all the questions, in which each ballot has the same weight."""
        ballots = list(questions.values())
        sizes = np.array([each.choices for each in ballots])
        starts, bound = run_starts(sizes), math.sqrt(len(ballots))
        unit = np.concatenate([each.unit for each in ballots])
        cell = np.concatenate([each.choice + at for each, at in zip(ballots, starts, strict=True)])
        share = self._share(name, len(ballots))
        noisy = self.curator.count(name, share, unit, cell, (int(sizes.sum()),), bound)
        tallies = (
            Tally(v, noisy.sigma * bound) for v in np.split(noisy.values * bound, starts[1:])
        )
        return dict(zip(questions, tallies, strict=True))

    def select(self, name: str, unit: Ints, keys: pl.DataFrame, usual: int) -> pl.DataFrame:
        found, weights = self.curator.select(name, self._share(name, usual), unit, keys, MOST_KEYS)
        return found[np.argsort(-weights.values, kind="stable")]

    def _share(self, name: str, questions: int) -> float:
        height, most = STEPS[name]
        needed = questions * (height * self.curator.allowance.noise / max(self.units, 1)) ** 2
        return float(np.clip(needed, LEAST_SHARE, most))
