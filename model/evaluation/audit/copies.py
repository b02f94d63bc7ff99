"""The test for copied journeys. It needs no held-out people.

A generator may rightly learn recurring journeys, so only one-off journeys count. Their repeats must
exceed two chance baselines: repeats by other real people, which measure what is common, and matches
with decoys (the same journeys, slightly changed), which measure what is near a habit.
"""

from dataclasses import dataclass

import polars as pl
from scipy.special import betainc

from tggan.model.evaluation.audit.journeys import Journeys, is_among
from tggan.model.evaluation.audit.levels import Level
from tggan.model.evaluation.report import Copies, Outcome

TIMES_CHANCE, SIGNIFICANCE = 1.25, 1e-3
REPLAYED_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


@dataclass(frozen=True)
class Matches:
    """Counts of journeys, or of whole people."""

    real: int
    distinct: int
    one_off: int
    copied: int  # one-offs that the synthetic data has
    decoyed: int  # their decoys that it has
    repeated: int  # with one other person left out, these would be one-offs that this person has
    size: float  # of the synthetic data, relative to the real data

    def judged(self, name: str, title: str, fails_from: float, coverage: float) -> Copies:
        """`fails_from` is the share of replayed output at which a caution becomes a failure."""
        chance = max(self.decoyed, self.repeated * self.size)
        if_all_replayed = self.one_off * self.size * coverage

        def outcome_of(hits: float) -> Outcome:
            if not (_exceeds(hits, self.decoyed, 1) and _exceeds(hits, self.repeated, self.size)):
                return "passed"
            return "failed" if hits - chance >= fails_from * if_all_replayed else "caution"

        def would_fail(share: float) -> bool:
            return outcome_of((1 - share) * chance + 1.01 * share * if_all_replayed) == "failed"

        detects, outcome = next(filter(would_fail, REPLAYED_SHARES), None), outcome_of(self.copied)
        return Copies(
            name,
            title,
            journeys=self.real,
            distinct=self.distinct,
            one_off=self.one_off,
            copied=self.copied,
            by_other_people=round(self.repeated * self.size, 1),
            decoys=self.decoyed,
            detects=detects,
            outcome="too_little_data" if outcome == "passed" and detects is None else outcome,
        )


def copies(level: Level, real: Journeys, synthetic: Journeys, coverage: float) -> Copies:
    """`coverage` is the share of the real data that `real` holds."""
    synthetic = level.prepare(synthetic)
    keys, decoys, made = level.key(real), level.key(level.decoys), level.key(synthetic)
    everyone, own = pl.len().over("key"), pl.len().over("key", "unit")
    times, own_times, other_times = (
        pl.DataFrame({"key": keys, "unit": real.unit})
        .with_columns(times=everyone, own=own)
        .select("times", "own", other=pl.col("own").max().over("key"))
        .to_numpy()
        .T
    )
    testable = ~is_among(decoys, keys)
    one_off = testable & (times == 1)
    matches = Matches(
        real=len(real),
        distinct=pl.Series(keys).n_unique(),
        one_off=int(one_off.sum()),
        copied=int(is_among(keys[one_off], made).sum()),
        decoyed=int(is_among(decoys[one_off], made).sum()),
        repeated=int((testable & (own_times == 1) & (times == other_times + 1)).sum()),
        size=len(synthetic) / len(real),
    )
    return matches.judged(level.name, level.title, level.fails_from, coverage)


def _exceeds(hits: float, by_chance: int, size: float) -> bool:
    """Whether one Poisson count is clearly over `TIMES_CHANCE` times another, scaled by `size`."""
    share = TIMES_CHANCE * size / (TIMES_CHANCE * size + 1)
    return hits > 0 and bool(betainc(hits, by_chance + 1, share) < SIGNIFICANCE)
