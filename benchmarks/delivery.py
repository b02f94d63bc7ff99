"""Training and streaming through HTTP, with every process of the service counted.

    python -m benchmarks.delivery FILE [--query OPTIONS] [--edges 3000000] [--private]

It trains the default engine on the file's real rows, and prints the training's CPU seconds, the
edges for each CPU second in each format, the memory at two sizes of stream, and the time to the
first rows while another training runs. The client's own CPU is not counted.
"""

import statistics
import time
from typing import Any

from benchmarks import service
from tests.serving import Tggan

CALLS = {
    "csv": "edges?format=csv",
    "json": "edges?format=json",
    "ndjson": "edges?format=ndjson",
    "parquet": "edges?format=parquet",
    "graphs": "graphs?format=ndjson",
}
FIRST_ROWS_TRIES = 20


def download(tggan: Tggan, model: Any, call: str, scale: float) -> int:
    """Gives the number of lines."""
    url = f"{model['links']['self']}/{call}&seed=1&scale={scale}"
    with tggan.owner.stream("GET", url) as response:
        return sum(piece.count(b"\n") for piece in response.raise_for_status().iter_raw())


def rates(tggan: Tggan, model: Any, scale: float) -> None:
    print(f"{'format':8} {'edges':>12} {'a CPU second':>13} {'a second':>10}")
    edges = 0
    for name, call in CALLS.items():
        cpu, began = service.cpu_seconds(tggan), time.perf_counter()
        lines = download(tggan, model, call, scale)
        seconds, cpu = time.perf_counter() - began, service.cpu_seconds(tggan) - cpu
        edges = edges or lines - 1  # one seed gives the same edges in every format
        print(f"{name:8} {edges:12,} {edges / cpu:13,.0f} {edges / seconds:10,.0f}")


def memory(tggan: Tggan, model: Any, scale: float) -> None:
    for size in (scale / 2, scale * 5):
        with service.peak_memory(tggan) as peak:
            edges = download(tggan, model, CALLS["csv"], size) - 1
        print(f"Memory for {edges:,} edges: API {peak.api:,.0f} MB, all {peak.total:,.0f} MB")


def first_rows(tggan: Tggan, model: Any) -> float:
    began = time.perf_counter()
    with tggan.owner.stream("GET", model["links"]["edges"]) as response:
        lines = response.raise_for_status().iter_lines()
        next(lines), next(lines)
        return (time.perf_counter() - began) * 1000


def main() -> None:
    parser = service.arguments(__doc__)
    parser.add_argument("--edges", type=int, default=3_000_000, help="about how many to stream")
    parser.add_argument("--private", action="store_true", help="also time a private model")
    args = parser.parse_args()
    options = {"max_steps": args.max_steps}
    with service.running(args) as tggan:
        if args.private:
            began = time.perf_counter()
            private = tggan.train(service.upload(tggan, args), options=options, epsilon=3)
            download(tggan, private, CALLS["csv"], 1)
            print(f"Private model, from upload to download: {time.perf_counter() - began:.1f} s")
            service.settle(tggan)

        dataset, cpu = service.upload(tggan, args), service.cpu_seconds(tggan)
        model = tggan.train(dataset, options=options, epsilon=None, seed=0)
        print(
            f"Training on {dataset['edges']:,} edges: {service.cpu_seconds(tggan) - cpu:.1f} CPU s"
        )
        service.settle(tggan)

        scale = args.edges / dataset["edges"]
        download(tggan, model, CALLS["csv"], scale / 5)  # each worker loads the model
        rates(tggan, model, scale)
        memory(tggan, model, scale)
        with service.training_meanwhile(tggan, dataset):
            waits = []
            for _ in range(FIRST_ROWS_TRIES):
                waits.append(first_rows(tggan, model))
                time.sleep(0.5)
        median, worst = statistics.median(waits), max(waits)
        print(f"First rows during a training: median {median:.0f} ms, worst {worst:.0f} ms")


if __name__ == "__main__":
    main()
