"""The `events` forecaster on the field's link benchmarks, through HTTP.

    python -m benchmarks.next_edge DATA [--graphs uci enron wiki] [--validation] [--seed N]

DATA holds links/NAME.csv.gz, in time order, and for uci and enron links/NAME_tests.csv.gz with
DyGLib's negatives (Yu et al. 2023). The first 70% of the time-ordered edges are for training, the
next 15% for validation and the rest for the test. On uci and enron a tenth of the nodes are kept
out of training, as in DyGLib. The forecaster then observes all other edges, and scores each triple
from those before its time. On wiki each test edge is ranked among all targets, as in TGB.

Choose settings with --validation, which never reads the test part and draws its own negatives in
DyGLib's way. Without it, a missed target fails the run. `--graphs million` times a simulated graph
of a million nodes instead.
"""

import argparse
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score

from benchmarks.harness.measuring import Usage, measured, running
from benchmarks.harness.service import Tggan, answer

TARGETS = {
    "uci": {"random": 0.976, "historical": 0.88, "inductive": 0.835},
    "enron": {"random": 0.94, "historical": 0.81, "inductive": 0.76},
    "wiki": {"MRR": 0.84},
}
MOST_TRAINING_SECONDS, FEWEST_TRIPLES_A_SECOND = 30, 100_000
BATCH = 200  # edges, over which DyGLib takes each average precision
RANKED_AT_ONCE = 2000  # edges
PAIR = ["source", "target"]


class Forecaster:
    def __init__(self, tggan: Tggan, known: pl.DataFrame, later: pl.DataFrame, seed: int) -> None:
        self._tggan = tggan
        dataset = tggan.upload(known.write_csv())
        request = {"dataset_id": dataset["id"], "variant": "events", "seed": seed}
        with measured(tggan) as self.training:
            made = answer(tggan.owner.post("/v1/forecasters", json=request))
            job = tggan.wait(made)
        assert job["status"] == "succeeded", job["error"]
        self._links = made["links"]
        with measured(tggan) as self.adding:
            answer(tggan.owner.post(self._links["edges"], content=later.write_csv()))

    def scores(self, triples: pl.DataFrame) -> np.ndarray:
        body = triples.select(*PAIR, "time").write_csv()
        response = self._tggan.owner.post(
            self._links["scores"], content=body, params={"format": "csv"}
        )
        assert response.is_success, response.text
        return pl.read_csv(BytesIO(response.content), columns=["score"])["score"].to_numpy()

    def speed(self, edges: pl.DataFrame, count: int, seed: int) -> Usage:
        """Of one call, with sources, targets and times that are each drawn from the edges'."""
        triples = pl.DataFrame(
            [
                column.sample(count, with_replacement=True, shuffle=True, seed=seed + place)
                for place, column in enumerate(edges)
            ]
        )
        with measured(self._tggan) as usage:
            self.scores(triples)
        return usage


def hidden_nodes(edges: pl.DataFrame, later: pl.DataFrame, seed: int) -> pl.Series:
    """A tenth as many as there are nodes, from those that have an edge after the training part."""
    everyone, active = (pl.concat(each[PAIR]).unique().sort() for each in (edges, later))
    return active.sample(len(everyone) // 10, seed=seed)


def negatives(edges: pl.DataFrame, start: int, seed: int) -> Iterator[pl.DataFrame]:
    """A false edge of each kind for each edge from `start` on, in the form of the tests' files."""
    rng, time = np.random.default_rng(seed), pl.col("time")
    sources, targets = (edges[end].unique().sort() for end in PAIR)
    for batch, real in enumerate(edges[start:].iter_slices(BATCH)):
        first, last = real["time"][0], real["time"][-1]
        earlier = edges.filter(time <= first).select(PAIR).unique(maintain_order=True)
        historical = earlier.join(
            edges.filter(time.is_between(first, last)), PAIR, "anti", maintain_order="left"
        )
        inductive = historical.join(edges[:start], PAIR, "anti", maintain_order="left")
        anyone = pl.DataFrame(
            {each.name: rng.choice(each, len(real)) for each in (sources, targets)}
        )
        kinds = {
            "random": anyone.with_columns(real["source"]),
            "historical": historical,
            "inductive": inductive,
        }
        for kind, pool in kinds.items():
            drawn = pool if kind == "random" else pool[rng.permutation(len(pool))]
            false = pl.concat([drawn, anyone]).head(len(real)).rename(lambda end: f"other_{end}")
            yield real.hstack(false).with_columns(batch=batch, kind=pl.lit(kind))


def average_precisions(forecaster: Forecaster, tests: pl.DataFrame) -> dict[str, float]:
    false = tests.select(source="other_source", target="other_target", time="time")
    tests = tests.with_columns(real=forecaster.scores(tests), false=forecaster.scores(false))
    figures: dict[str, list[float]] = {}
    for (kind, _), rows in tests.group_by("kind", "batch", maintain_order=True):
        labels, scores = np.repeat([1, 0], len(rows)), np.r_[rows["real"], rows["false"]]
        figures.setdefault(kind, []).append(average_precision_score(labels, scores))
    return {kind: float(np.mean(each)) for kind, each in figures.items()}


def mean_reciprocal_rank(forecaster: Forecaster, edges: pl.DataFrame, start: int) -> float:
    """The source's other targets at the same time are no rivals, and a tie counts as half."""
    targets = edges.select(pl.col("target").unique().sort())
    reciprocals = []
    for real in edges[start:].iter_slices(RANKED_AT_ONCE):
        triples = real.drop("target").join(targets, how="cross", maintain_order="left_right")
        scores = forecaster.scores(triples).reshape(len(real), -1)
        own = scores[np.arange(len(real)), targets["target"].search_sorted(real["target"])][:, None]
        marked = triples.join(
            edges.unique().with_columns(real=True), edges.columns, "left", maintain_order="left"
        )
        is_rival = marked["real"].is_null().to_numpy().reshape(scores.shape)
        above, level = ((each & is_rival).sum(1) for each in (scores > own, scores == own))
        reciprocals.append(1 / (1 + above + level / 2))
    return float(np.concatenate(reciprocals).mean())


def accuracy(tggan: Tggan, graph: str, arguments: Any) -> Iterator[tuple[str, bool]]:
    folder, seed = arguments.data / "links", arguments.seed
    edges = pl.read_csv(folder / f"{graph}.csv.gz")
    times = edges["time"].to_numpy()
    validation, test = map(int, np.searchsorted(times, np.quantile(times, [0.7, 0.85]), "right"))
    edges, start = (edges[:test], validation) if arguments.validation else (edges, test)
    is_known = pl.int_range(pl.len()) < validation
    if graph != "wiki":
        hidden = hidden_nodes(edges, edges[validation:], seed).implode()
        is_known &= ~pl.any_horizontal(pl.col(PAIR).is_in(hidden))
    forecaster = Forecaster(tggan, edges.filter(is_known), edges.filter(~is_known), seed)
    if graph == "wiki":
        figures = {"MRR": mean_reciprocal_rank(forecaster, edges, start)}
    elif arguments.validation:
        figures = average_precisions(forecaster, pl.concat(negatives(edges, start, seed)))
    else:
        figures = average_precisions(forecaster, pl.read_csv(folder / f"{graph}_tests.csv.gz"))
    for name, figure in figures.items():
        target = TARGETS[graph][name]
        if arguments.validation:
            print(f"{graph}, {name}: {figure:.4f} on the validation part", flush=True)
        else:
            yield f"{graph}, {name}: {figure:.4f}, for {target}", figure >= target
    seconds = forecaster.training.service_cpu
    yield f"{graph} trains in {seconds:.1f} CPU s", seconds <= MOST_TRAINING_SECONDS
    usage = forecaster.speed(edges[start:], count := 500_000, seed)
    rates = (
        f"{count / usage.seconds:,.0f} triples a second, and {count / usage.cpu:,.0f} a CPU second"
    )
    yield f"{graph} scores {rates}", count / usage.seconds >= FEWEST_TRIPLES_A_SECOND


def million(tggan: Tggan, seed: int) -> None:
    """Each node writes twice, mostly to one of its three friends."""
    rng, nodes = np.random.default_rng(seed), 1_000_000
    source = rng.permutation(np.tile(np.arange(nodes), 2))
    friend = (source * 7 + rng.integers(3, size=len(source))) % nodes
    target = np.where(rng.random(len(source)) < 0.8, friend, rng.zipf(1.2, len(source)) % nodes)
    edges = pl.DataFrame({"source": source, "target": target, "time": np.arange(len(source))})
    forecaster = Forecaster(tggan, edges[:-1000], edges[-1000:], seed)
    usages = {"training": forecaster.training, "adding 1,000 edges": forecaster.adding}
    for count in (1000, 1_000_000):
        usages[f"scoring {count:,} triples"] = forecaster.speed(edges[-count:], count, seed)
    for name, usage in usages.items():
        print(
            f"million, {name}: {usage.service_cpu:.1f} CPU s, {usage.peak.largest:,.0f} MB",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--graphs", nargs="+", choices=[*TARGETS, "million"], default=list(TARGETS))
    parser.add_argument("--validation", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    arguments, missed = parser.parse_args(), False
    with running() as tggan:
        for graph in arguments.graphs:
            if graph == "million":
                million(tggan, arguments.seed)
                continue
            for claim, met in accuracy(tggan, graph, arguments):
                print("met   " if met else "MISSED", claim, flush=True)
                missed |= not met
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
