"""The MMDs of the paper's fourteen measures, on a capped subset of each side."""

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.questions import Grade
from tggan.model.core.samples import Samples
from tggan.model.evaluation.comparison import Comparison
from tggan.model.evaluation.report import Figure
from tggan.model.measures.continuous import CONTINUOUS_MEASURES, Contacts
from tggan.model.measures.mmd import mmd
from tggan.model.measures.snapshots import SNAPSHOT_MEASURES, Snapshots

MOST_NODES, MOST_SAMPLES, MOST_EDGES, MOST_EDGES_IN_SAMPLE = 200, 400, 20_000, 1000
FEWEST_SAMPLES = 10
GOOD_EXCESS, FAIR_EXCESS = 0.02, 0.10


def discrepancies(comparison: Comparison) -> list[Figure]:
    """Each is the squared MMD from the real samples, so 0 is best."""
    measured = comparison.edges.each(lambda side: _measure(comparison, side))
    figures = []
    for name in (*CONTINUOUS_MEASURES, *SNAPSHOT_MEASURES):
        real, held_out, synthetic = (side.get(name, np.empty((0, 1))) for side in measured)
        found, usual = mmd(real, synthetic), mmd(real, held_out)
        fewest = min(np.isfinite(rows).all(1).sum() for rows in (real, held_out, synthetic))
        grade: Grade = "too_little_data"
        if found is not None and usual is not None and fewest >= FEWEST_SAMPLES:
            excess = found - max(usual, 0) - 0.5 / fewest  # about what chance adds
            grade = "good" if excess <= GOOD_EXCESS else "fair" if excess <= FAIR_EXCESS else "poor"
        figures.append(Figure(name, name.replace("_", " ").capitalize(), found, usual, grade))
    return figures


def _measure(comparison: Comparison, edges: pl.DataFrame) -> dict[str, Floats]:
    """The measures of the busiest nodes' subgraph, on samples shuffled across people."""
    nodes, ticks = min(len(comparison.nodes), MOST_NODES), comparison.timeline.ticks
    edges = edges.filter(pl.max_horizontal("source", "target") < nodes)
    sizes = edges["sample"].value_counts().sort(pl.col("sample").hash()).head(MOST_SAMPLES)
    sizes = sizes.filter(pl.col("count").clip(0, MOST_EDGES_IN_SAMPLE).cum_sum() <= MOST_EDGES)
    edges = edges.filter(pl.col("sample").is_in(sizes["sample"].implode())).filter(
        pl.int_range(pl.len()).shuffle(0).over("sample") < MOST_EDGES_IN_SAMPLE
    )
    if edges.is_empty():
        return {}
    lengths = np.unique(edges["sample"].to_numpy(), return_counts=True)[1]
    source, target, tick = edges.select("source", "target", "tick").to_numpy().T
    samples = Samples(0 * lengths, np.empty((len(lengths), 0), int), lengths, source, target, tick)
    contacts = Contacts(samples, nodes, ticks)
    snapshots = Snapshots(samples, nodes, ticks, directed=comparison.layout.directed)
    return {
        **{name: contacts.measure(name) for name in CONTINUOUS_MEASURES},
        **{name: snapshots.measure(name) for name in SNAPSHOT_MEASURES},
    }
