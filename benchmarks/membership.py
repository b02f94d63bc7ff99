"""A membership test on the private stage, and the epsilon that it proves.

    python -m benchmarks.membership [--runs 200] [--epsilon 3] [--cities riders ...]

A simulated city is measured many times with a planted person, and as often without. The attacker
knows every other row and sees every noisy vote, selection and table of every round, which is more
than any consumer does. Given the earlier answers, they work out each step's sums in both worlds,
and so the likelihood ratio. Their hit and false-alarm rates give a lower bound on epsilon, at 95%
confidence. It must stay under the stated epsilon, and must pass it once the noise is taken out.
That takes 95 runs at epsilon 3, and 15 at epsilon 1.
"""

import argparse
import math
import tempfile
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl
from opendp.mod import Measurement
from scipy.stats import binomtest

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.dataset import Dataset
from tggan.model.marginals.estimation import geography
from tggan.model.options.privacy import DEFAULT_EPSILON, PrivacyOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.privacy.accounting.cost import Cost
from tggan.model.privacy.accounting.request import PrivateRequest
from tggan.model.privacy.measurement import measure
from tggan.model.privacy.measurement.curator import WHOLE, Curator
from tggan.model.reading import read, read_nodes
from tggan.model.simulation.city import FIRST_DAY, simulate_city, simulate_stops

PLANTED_TRIPS = 600


@dataclass(frozen=True)
class City:
    people: int
    days: int
    stops: int
    public_stops: bool
    sharing: int = 1  # riders for each id
    most_zones: int = geography.MOST_ZONES  # fewer give a small city the tables of a large one


# The survey chooses its tables and rounds by the data's shape.
CITIES = {
    "riders": City(people=2000, days=14, stops=5, public_stops=False),
    "stops": City(people=5000, days=7, stops=80, public_stops=True, most_zones=60),
    "heavy": City(people=5000, days=28, stops=5, public_stops=True, sharing=5),
}


class Watched(Curator):
    """Keeps each step's sums and its answer. With a `script`, it gives those answers instead."""

    def __init__(self, allowance: Cost, noisy: bool, script: dict[str, Any] | None = None) -> None:
        super().__init__(allowance)
        self.noisy, self.script = noisy, script
        self.sums: dict[str, Any] = {}
        self.answers: dict[str, Any] = {}

    def add_noise(self, name: str, sums: Ints, gaussian: Measurement) -> Ints:
        drawn = super().add_noise(name, sums, gaussian) if self.noisy else sums
        answer: Ints = self._answer(name, sums, drawn)
        return answer

    def keep_heavy(self, name: str, sums: pl.DataFrame, selection: Measurement) -> pl.DataFrame:
        drawn = super().keep_heavy(name, sums, selection) if self.noisy else sums
        answer: pl.DataFrame = self._answer(name, sums, drawn)
        return answer

    def _answer(self, name: str, sums: Any, drawn: Any) -> Any:
        self.sums[name], self.answers[name] = sums, self.script[name] if self.script else drawn
        return self.answers[name]

    def misfit(self, name: str) -> float:
        """Minus the log likelihood of a step's answer, but for a constant.

        Of a selection, it counts the keys that were kept. One that nobody has is impossible.
        """
        sums, answer = self.sums[name], self.answers[name]
        if isinstance(sums, pl.DataFrame):
            both = answer.join(sums, on=sums.columns[:-1], how="left", nulls_equal=True)
            sums, answer = both["weight_right"].cast(float).fill_null(math.inf), both["weight"]
        off = (np.asarray(answer, float) - np.asarray(sums, float)) / WHOLE
        return float(off @ off) * self.costs[name].rho


def neighbours(city: City) -> tuple[Dataset, Dataset]:
    """A city, and the same with one who rides all night, and slowly, on one pair of stops."""
    trips = simulate_city(city.people, city.days, city.stops, turnover=0.3)
    card = pl.col("card_id").str.slice(1).cast(pl.Int64) // city.sharing
    trips = trips.with_columns(
        pl.format("C{}", card).alias("card_id"),
        pl.col("started_at", "ended_at").str.to_datetime(),
        fare=pl.when(pl.col("pass_type") == "single").then(2.5).otherwise(card % 2),
    )
    trip = pl.int_range(PLANTED_TRIPS)
    night = FIRST_DAY + pl.duration(days=trip % city.days, minutes=trip // city.days * 3)
    planted = trips[[0] * PLANTED_TRIPS].with_columns(
        card_id=pl.lit("C0"), started_at=night, ended_at=night + timedelta(seconds=170)
    )
    with tempfile.TemporaryDirectory() as folder:
        file, stops = Path(folder) / "trips.csv", Path(folder) / "stops.csv"
        simulate_stops(city.stops).write_csv(stops)

        def uploaded(rows: pl.DataFrame) -> Dataset:
            rows.write_csv(file, datetime_format="%Y-%m-%d %H:%M:%S")
            dataset = read(file, ReadOptions())[0]
            return read_nodes(stops, dataset, True) if city.public_stops else dataset

        return uploaded(trips), uploaded(pl.concat([trips, planted]))


def evidence(
    pair: tuple[Dataset, Dataset], present: bool, request: PrivateRequest, noisy: bool
) -> dict[str, float]:
    """Measure one world. Gives each step's log likelihood ratio for the person being there."""
    seen = Watched(request.cost, noisy)
    measure(pair[present], request, seen)
    other = Watched(request.cost, False, seen.answers)
    measure(pair[not present], request, other)
    if other.costs != seen.costs:
        raise SystemExit("Failed: the same answers led to other steps, so a row chose them.")
    sign = 1 if present else -1
    return {name: sign * (other.misfit(name) - seen.misfit(name)) for name in seen.answers}


def proven_epsilon(absent: Floats, present: Floats, threshold: float, delta: float) -> float:
    """By Clopper-Pearson intervals on both rates, and in both directions."""
    alarms, hits = (
        binomtest(int((scores >= threshold).sum()), len(scores)).proportion_ci(0.95)
        for scores in (absent, present)
    )
    ratios = (hits.low - delta) / alarms.high, (1 - alarms.high - delta) / (1 - hits.low)
    return math.log(max(*ratios, 1))


def attack(
    pair: tuple[Dataset, Dataset], request: PrivateRequest, noisy: bool, runs: int
) -> tuple[float, float, set[str]]:
    """The proven epsilon, the share of runs in which the attacker is right, and the steps seen."""
    # Without noise every run is the same, so one stands for all.
    worlds = [
        [evidence(pair, present, request, noisy) for _ in range(runs if noisy else 1)]
        for present in (False, True)
    ]
    absent, present = (np.resize([sum(run.values()) for run in each], runs) for each in worlds)
    # The threshold is chosen on runs that the bound does not use.
    trial = max(runs // 5, 1)
    threshold = max(
        present[:trial],
        key=lambda t: np.mean(present[:trial] >= t) - np.mean(absent[:trial] >= t),
    )
    absent, present = absent[trial:], present[trial:]
    right = float(np.mean(np.r_[present >= threshold, absent < threshold]))
    steps = {name for world in worlds for run in world for name in run}
    return proven_epsilon(absent, present, threshold, request.delta), right, steps


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--epsilon", type=float, default=DEFAULT_EPSILON)
    parser.add_argument("--cities", nargs="+", choices=CITIES, default=list(CITIES))
    args = parser.parse_args(words)
    request = PrivateRequest("person", args.epsilon, PrivacyOptions().delta)
    print("| City | Noise | Steps | Stated epsilon | Proven epsilon | Attacker is right |")
    passed, attacked = True, set()
    for city in args.cities:
        pair = neighbours(CITIES[city])
        for name, noisy in (("OpenDP's", True), ("none", False)):
            with patch.object(geography, "MOST_ZONES", CITIES[city].most_zones):
                proven, right, steps = attack(pair, request, noisy, args.runs)
            passed &= (proven < args.epsilon) == noisy
            attacked |= steps if noisy else set()
            cells = city, name, len(steps), f"{args.epsilon:g}", f"{proven:.2f}", f"{right:.0%}"
            print("|", " | ".join(map(str, cells)), "|", flush=True)
    print(f"\nSteps attacked: {'; '.join(sorted(attacked))}.")
    if not passed:
        raise SystemExit("Failed: the stated epsilon must lie between the two proven ones.")


if __name__ == "__main__":
    main()
