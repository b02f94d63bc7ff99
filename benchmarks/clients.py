"""The Python client and the command line, beside a bare CSV download.

    python -m benchmarks.clients FILE [--query OPTIONS] [--edges 3000000]

It prints the start-up times, the demo's time, and the edges for each CPU second of each way to get
data, with the service's processes and the caller's all counted.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks import service
from benchmarks.delivery import CALLS, download
from tests.serving import Tggan
from tggan.client import Client

TGGAN = str(Path(sys.executable).with_name("tggan"))
START_TRIES = 7
GRAPH_SHARE = 0.1  # networkx builds its graphs edge by edge, so fewer are asked for


def command(tggan: Tggan, *words: object) -> float:
    """Gives the seconds that it took."""
    env = tggan.environment() | {"TGGAN_URL": tggan.url}
    began = time.perf_counter()
    subprocess.run(
        [TGGAN, *map(str, words)], env=env, cwd=tggan.home.parent, check=True, capture_output=True
    )
    return time.perf_counter() - began


def rates(tggan: Tggan, client: Client, model_id: str, scale: float) -> None:
    model, out = client.model(model_id), tggan.home.with_name("edges.csv")
    data, fewer = (model.generate(seed=1, scale=scale * share) for share in (1, GRAPH_SHARE))
    edges = download(tggan, model.data, CALLS["csv"], scale) - 1  # each worker loads the model
    flags = ["--seed", 1, "--scale", scale, "--out", out]
    ways: dict[str, Callable[[], object]] = {
        "bare CSV": lambda: download(tggan, model.data, CALLS["csv"], scale),
        "save": lambda: data.save(out),
        "to_polars": data.to_polars,
        "to_pandas": data.to_pandas,
        "batches": lambda: sum(1 for _ in data.batches()),
        "tggan generate": lambda: command(tggan, "generate", model_id, *flags),
        "--stored": lambda: command(tggan, "generate", model_id, *flags, "--stored"),
        "graphs": lambda: sum(1 for _ in fewer.graphs()),
    }

    def cpu_seconds() -> float:
        return service.cpu_seconds(tggan) + sum(os.times()[:4])

    print(f"{'way':15} {'edges':>12} {'a CPU second':>13} {'a second':>10}")
    for name, way in ways.items():
        cpu, began = cpu_seconds(), time.perf_counter()
        way()
        seconds, cpu = time.perf_counter() - began, cpu_seconds() - cpu
        got = fewer.to_polars().height if name == "graphs" else edges
        print(f"{name:15} {got:12,} {got / cpu:13,.0f} {got / seconds:10,.0f}")


def main() -> None:
    parser = service.arguments(__doc__)
    parser.add_argument("--edges", type=int, default=3_000_000, help="about how many to fetch")
    parser.add_argument("--no-demo", action="store_true", help="leaves out `tggan demo`")
    args = parser.parse_args()
    with service.running(args) as tggan, Client(tggan.url, tggan.key, progress=False) as client:
        for word in ("--help", "models"):
            median = statistics.median(command(tggan, word) for _ in range(START_TRIES))
            print(f"tggan {word}: {median:.2f} s")
        if not args.no_demo:
            print(f"tggan demo: {command(tggan, 'demo'):.1f} s")
        dataset = service.upload(tggan, args)
        model = tggan.train(dataset, options={"max_steps": args.max_steps}, epsilon=None, seed=0)
        service.settle(tggan)
        rates(tggan, client, model["id"], args.edges / dataset["edges"])


if __name__ == "__main__":
    main()
