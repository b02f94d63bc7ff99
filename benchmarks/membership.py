"""A membership test on the private stage, and the epsilon that it proves.

    python -m benchmarks.membership [--runs 200] [--epsilon 3]

A simulated city is measured many times with a planted person, and as often without. The attacker
knows every other row and sees the noisy tables, which is more than any consumer does. Their hit
and false-alarm rates give a lower bound on epsilon, at 95% confidence. It must stay under the
stated epsilon, and must pass it once the noise is taken out.
"""

import argparse
import math
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from opendp.mod import Measurement
from scipy.stats import binomtest

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.dataset import Dataset
from tggan.model.core.timeline import DAY
from tggan.model.marginals.noisy import Noisy
from tggan.model.options.privacy import DEFAULT_EPSILON, PrivacyOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.privacy.accounting.request import PrivateRequest
from tggan.model.privacy.measurement import measure
from tggan.model.privacy.measurement.curator import Curator
from tggan.model.reading import read
from tggan.model.simulation.city import simulate_city

PEOPLE, STOPS, DAYS, PLANTED_TRIPS = 1000, 4, 5, 2000


class Noiseless(Curator):
    def add_noise(self, name: str, sums: Ints, gaussian: Measurement) -> Ints:
        return sums

    def keep_heavy(self, name: str, sums: pl.DataFrame, selection: Measurement) -> pl.DataFrame:
        return sums


def neighbours() -> tuple[Dataset, Dataset]:
    """A city, and the same with one who rides all night, in cells that nobody else has."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "trips.csv"
        simulate_city(PEOPLE, DAYS, STOPS).drop("pass_type", "ended_at").write_csv(file)
        city = read(file, ReadOptions())[0]
    trip = pl.int_range(PLANTED_TRIPS)
    night = pl.col("time").min() // DAY * DAY + trip % DAYS * DAY + 3600 + trip
    planted = city.rows.head(PLANTED_TRIPS).with_columns(
        time=night, person=pl.lit(PEOPLE + 1, city.rows["person"].dtype)
    )
    return city, replace(city, rows=pl.concat([city.rows, planted]))


def evidence(seen: dict[str, Noisy], absent: dict[str, Noisy], present: dict[str, Noisy]) -> float:
    """The log likelihood ratio of the tables, each scaled to the size of its noiseless one.

    Bounds follow earlier noise, so a table's scale differs from run to run.
    """
    total = 0.0
    for name, table in seen.items():
        without, shift = absent[name].values, present[name].values - absent[name].values
        if table.values.shape == without.shape and without.size > 1:
            scale = np.vdot(table.values, without) / np.vdot(without, without)
            total += np.vdot(table.values - scale * without - shift / 2, shift) / table.sigma**2
    return float(total)


def proven_epsilon(absent: Floats, present: Floats, threshold: float, delta: float) -> float:
    """By Clopper-Pearson intervals on both rates, and in both directions."""
    alarms, hits = (
        binomtest(int((scores >= threshold).sum()), len(scores)).proportion_ci(0.95)
        for scores in (absent, present)
    )
    ratios = (hits.low - delta) / alarms.high, (1 - alarms.high - delta) / (1 - hits.low)
    return math.log(max(*ratios, 1))


def attack(request: PrivateRequest, curator: type[Curator], runs: int) -> tuple[float, float]:
    """The proven epsilon, and the share of runs in which the attacker is right."""
    pair = neighbours()
    known = [measure(each, request, Noiseless(request.cost)).counts for each in pair]
    absent, present = (
        np.array(
            [
                evidence(measure(each, request, curator(request.cost)).counts, *known)
                for _ in range(runs)
            ]
        )
        for each in pair
    )
    # The threshold is chosen on runs that the bound does not use.
    trial = runs // 5
    threshold = max(
        present[:trial],
        key=lambda t: np.mean(present[:trial] >= t) - np.mean(absent[:trial] >= t),
    )
    absent, present = absent[trial:], present[trial:]
    right = float(np.mean(np.r_[present >= threshold, absent < threshold]))
    return proven_epsilon(absent, present, threshold, request.delta), right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--epsilon", type=float, default=DEFAULT_EPSILON)
    args = parser.parse_args()
    request = PrivateRequest("person", args.epsilon, PrivacyOptions().delta)
    print("| Noise | Stated epsilon | Proven epsilon | Attacker is right |")
    proven = []
    for name, curator in (("OpenDP's", Curator), ("none", Noiseless)):
        epsilon, right = attack(request, curator, args.runs)
        proven.append(epsilon)
        print(f"| {name} | {args.epsilon:g} | {epsilon:.2f} | {right:.0%} |", flush=True)
    if not proven[0] < args.epsilon < proven[1]:
        raise SystemExit("Failed: the stated epsilon must lie between the two proven ones.")


if __name__ == "__main__":
    main()
