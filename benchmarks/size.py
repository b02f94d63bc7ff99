"""Time and memory of training on many nodes and on many rows.

    python -m benchmarks.size nodes [--edges 1000000] [--nodes 100000]
    python -m benchmarks.size rows [--edges 10000000]

The data is simulated and saved by another process, so the peak is that of loading and training.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from tggan.model.dataset import Dataset
from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.preparation import prepare
from tggan.model.reading import read
from tggan.model.simulation.city import simulate_city
from tggan.model.synthesizer import Synthesizer, use_one_thread
from tggan.model.timeline import DAY

DAYS = 200
TRIPS_A_DAY = 1.1  # at least, for each person of the simulated city


def messages(edges: int, nodes: int) -> pl.DataFrame:
    """One long graph in which every node sends, mostly to a few neighbours."""
    rng = np.random.default_rng(0)
    source = rng.permutation(
        np.r_[np.arange(nodes), nodes * rng.random(edges - nodes) ** 2]
    ).astype(int)
    target = (source + rng.zipf(1.5, edges)) % nodes
    times = 1_700_000_000 + np.sort(rng.integers(DAYS * DAY, size=edges))
    return pl.DataFrame({"source": source, "target": target, "time": times})


def save(kind: str, edges: int, nodes: int, folder: Path) -> None:
    people = round(edges / DAYS / TRIPS_A_DAY)
    table = messages(edges, nodes) if kind == "nodes" else simulate_city(people, DAYS, stops=400)
    table.head(edges).write_parquet(folder / "edges.parquet")
    read(folder / "edges.parquet", ReadOptions())[0].save(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kind", choices=["nodes", "rows"])
    parser.add_argument("--edges", type=int)
    parser.add_argument("--nodes", type=int, default=100_000)
    args = parser.parse_args()
    edges = args.edges or (10**6 if args.kind == "nodes" else 10**7)
    use_one_thread()
    with tempfile.TemporaryDirectory() as folder:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(save, (args.kind, edges, args.nodes, Path(folder)))
        began = time.process_time()
        schema, samples = prepare(Dataset.load(Path(folder)))
    model = Synthesizer.train(schema, samples, TrainingOptions(seed=0))
    size, trained = len(model.to_bytes()), time.process_time()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    made = len(model.rows(Plan(schema, GenerationOptions(seed=0)), 1))
    print(
        f"{len(samples.tick):,} edges, {len(schema.nodes.names):,} nodes: "
        f"{trained - began:.1f} CPU s, peak {peak:.2f} GB, model {size / 2**20:.1f} MB, "
        f"{made / (time.process_time() - trained):,.0f} edges a CPU second"
    )


if __name__ == "__main__":
    main()
