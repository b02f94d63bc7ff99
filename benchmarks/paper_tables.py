"""One synthetic file's rows in the three tables of the TG-GAN paper, for `benchmarks.paper`.

Like the paper, they compare with the whole real set, under a kernel of bandwidth 1. The referee's
script gives tables 1 and 2 in the paper's own convention. It has no group duration and no snapshot
measures, so table 3 takes those from tggan, and cannot be set beside the paper's.
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.samples import Samples
from tggan.model.measures.continuous import Contacts
from tggan.model.measures.mmd import mmd
from tggan.model.measures.snapshots import SNAPSHOT_MEASURES, Snapshots

Figures = dict[str, float]
TICKS = 10**6
COLUMNS = {"sample": pl.Int64, "source": pl.Int64, "target": pl.Int64, "time": pl.Float64}
TABLE_2 = [
    "average_degree",
    "mean_degree",
    "group_size",
    "average_group_size",
    "coordination",
    "group_number",
]


@dataclass(frozen=True)
class PaperSet:
    nodes: int
    contact: float
    snapshots: int
    published: tuple[float, ...] = ()  # TG-GAN's row of table 2, where its contact is known


SETS = {
    "auth": PaperSet(27, 0.0001, 4, (3.38e-9, 2.94e-9, 0.1187, 0.0004, 0.0047, 0.1035)),
    "metro": PaperSet(91, 0.02, 6, (2.86e-8, 1.45e-8, 0.0065, 2.92e-7, 1.10e-6, 0.0020)),
    "sf100": PaperSet(100, 0.001, 5),
    "sf500": PaperSet(500, 0.001, 5),
    "sf2500": PaperSet(2500, 0.001, 5),
}


def measure(
    referee: Path, split: Path, synthetic: pl.DataFrame, method: str
) -> list[tuple[str, str, Figures]]:
    """The table, label and figures of each row, those to compare with included."""
    spec = SETS[split.name]
    real = pl.concat(pl.read_csv(split / f"{side}.csv.gz") for side in ("train", "holdout"))
    figures = _ask_referee(referee, real, synthetic, spec)

    def named(prefix: str) -> Figures:
        found = (name for name in TABLE_2 if f"{prefix} {name}" in figures)
        return {name: figures[f"{prefix} {name}"] for name in found}

    ours, theirs = _own_measures(synthetic, spec), _own_measures(real, spec)
    distances = {name: mmd(theirs[name], ours[name], bandwidth=1) for name in ours}
    rows = [
        ("table 1, means", "real", named("mean real")),
        ("table 1, means", method, named("mean synthetic")),
        ("table 2, MMD", "paper", dict(zip(TABLE_2, spec.published, strict=False))),
        ("table 2, MMD", method, named("mmd")),
        ("table 3, MMD", method, {name: x for name, x in distances.items() if x is not None}),
    ]
    return [row for row in rows if row[2]]


def _ask_referee(
    referee: Path, real: pl.DataFrame, synthetic: pl.DataFrame, spec: PaperSet
) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / name for name in ("real.csv", "synthetic.csv")]
        real.write_csv(files[0])
        synthetic.write_csv(files[1])
        flags = ["--nodes", str(spec.nodes), "--contact", str(spec.contact), "--json"]
        command = [sys.executable, referee / "paper_measures.py", *files, *flags]
        figures: Figures = json.loads(subprocess.check_output([*map(str, command)]))
        return figures


def _own_measures(edges: pl.DataFrame, spec: PaperSet) -> dict[str, Floats]:
    edges = edges.select(pl.col(name).cast(pl.String).cast(kind) for name, kind in COLUMNS.items())
    sample, source, target, time = (
        each.to_numpy() for each in edges.sort("sample", "time").iter_columns()
    )
    lengths = np.unique(sample, return_counts=True)[1]
    tick = np.minimum(time * TICKS, TICKS - 1).astype(np.int64)
    window, context = np.zeros_like(lengths), np.zeros((len(lengths), 0), dtype=np.int64)
    samples = Samples(window, context, lengths, source, target, tick)
    snapshots = Snapshots(samples, spec.nodes, TICKS, spec.snapshots)
    return {
        "mean_group_duration": Contacts(samples, spec.nodes, TICKS).mean_group_duration(),
        **{name: snapshots.measure(name) for name in SNAPSHOT_MEASURES},
    }
