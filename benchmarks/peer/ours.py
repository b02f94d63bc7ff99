"""tggan through HTTP, with the service's processes and the caller all counted."""

import statistics
from pathlib import Path

from benchmarks.harness import measuring
from benchmarks.peer import Costs

FEWEST_DOWNLOADS, LEAST_SECONDS = 3, 5.0  # of CPU time, which is counted in hundredths of a second


def run(train: Path, out: Path, samples: int, private: bool) -> Costs:
    """`out` gets as many samples as `train` has, and a download of `samples` is timed."""
    with measuring.running() as tggan:
        with measuring.measured(tggan) as training:
            dataset = measuring.upload(tggan, train)
            model = tggan.train(dataset, options={}, epsilon="auto" if private else None, seed=0)
        if private and model["epsilon"] is None:
            raise SystemExit(f"{train} has no person column. Leave it out of --private.")
        measuring.settle(tggan)

        def download(count: int, seed: int) -> bytes:
            query = {"format": "csv", "samples": count, "seed": seed}
            return tggan.owner.get(model["links"]["edges"], params=query).raise_for_status().content

        out.write_bytes(download(dataset["samples"], 0))
        rates: list[float] = []
        megabytes, spent = training.peak.total, 0.0
        while len(rates) < FEWEST_DOWNLOADS or spent < LEAST_SECONDS:
            with measuring.measured(tggan) as cost:
                edges = download(samples, len(rates)).count(b"\n") - 1
            rates.append(edges / cost.cpu)
            megabytes, spent = max(megabytes, cost.peak.total), spent + cost.cpu
    return Costs(training.cpu, statistics.median(rates), megabytes)
