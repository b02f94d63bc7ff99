"""Make the report for a trained model, or for a real and a synthetic file."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tggan.model.core.arrays import Mask
from tggan.model.core.dataset import Dataset
from tggan.model.core.samples import Samples
from tggan.model.evaluation.comparison import MOST_REAL, MOST_SYNTHETIC
from tggan.model.evaluation.fidelity.whole_graph import compared_until
from tggan.model.evaluation.reading import read_like
from tggan.model.evaluation.report import Report
from tggan.model.evaluation.scoring import evaluate_rows
from tggan.model.evaluation.verdict import Origin
from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.places.exact import exact_places
from tggan.model.places.nodes import on_nodes
from tggan.model.reading import read, read_nodes
from tggan.model.reading.votes.conforming import conform
from tggan.model.time.windows import cut

if TYPE_CHECKING:
    from tggan.model.synthesizer import Synthesizer


class _OneChunk(Plan):
    """Each chunk takes as many steps as its longest sample has edges, so one is the quickest."""

    def chunk(self, number: int) -> range:
        return range(self.samples)


def evaluate_model(
    dataset: Dataset,
    synthesizer: "Synthesizer",
    *,
    private: bool,
    held_out: Mask | None = None,
    title: str = "",
    origin: Origin | None = None,
) -> Report:
    """`held_out` marks the rows that a private measurement left out, if it did."""
    uploaded, dataset = dataset.layout, conform(dataset, synthesizer.schema.layout)
    if places := synthesizer.schema.places:
        dataset = on_nodes(dataset, synthesizer.schema.nodes, places)
    synthetic, edges = draw_rows(synthesizer)
    learned_all = synthesizer.schema.lasting is not None
    unseen = held_out if private or learned_all else _held_out_of_training(dataset)
    until = compared_until(dataset)
    whole = (
        _draw_until(synthesizer, until) if until is not None and edges > len(synthetic) else None
    )
    ignored = {column.name for column in dataset.layout.having("ignored")}
    lost = tuple(each.name for each in uploaded.having("attribute") if each.name in ignored)
    origin = replace(origin or Origin(), edges=edges, dropped_columns=lost)
    report = evaluate_rows(
        dataset, synthetic, unseen=unseen, private=private, title=title, whole=whole, origin=origin
    )
    return replace(report, training=synthesizer.history)


def draw_rows(synthesizer: "Synthesizer") -> tuple[pl.DataFrame, int]:
    """The model's default output or a bounded part of it, and about how many edges it has."""
    schema = synthesizer.schema
    plan = whole = Plan(schema, GenerationOptions(seed=0))
    if whole.edges > MOST_SYNTHETIC and schema.layout.having("person", "sample"):
        # A smaller scale keeps whole people, and a smaller number of samples would not.
        plan = Plan(schema, GenerationOptions(seed=0, scale=min(MOST_REAL / whole.edges, 1)))
    elif 0 < whole.edges <= MOST_SYNTHETIC:
        plan = _OneChunk(schema, GenerationOptions(seed=0))
    else:
        samples = max(whole.samples * MOST_SYNTHETIC // max(whole.edges, 1), 1)
        plan = _OneChunk(schema, GenerationOptions(seed=0, samples=samples))
    if not plan.samples:
        plan = _OneChunk(schema, GenerationOptions(seed=0, samples=1))
    chunks = 1 if isinstance(plan, _OneChunk) else plan.chunks
    rows = pl.concat(synthesizer.rows(plan, chunk) for chunk in range(chunks))
    return rows, round(len(rows) * whole.edges / plan.edges)


def _draw_until(synthesizer: "Synthesizer", time: float) -> pl.DataFrame:
    """The model's default output, from its start to at least this time."""
    plan, chunks = Plan(synthesizer.schema, GenerationOptions(seed=0)), []
    for chunk in range(plan.chunks):
        chunks.append(synthesizer.rows(plan, chunk))
        if (chunks[-1]["time"] > time).any():
            break
    return pl.concat(chunks)


def evaluate_files(
    real: Path,
    synthetic: Path,
    options: ReadOptions,
    *,
    nodes: Path | None = None,
    held_out: Path | None = None,
) -> Report:
    """`held_out` holds real rows that the generator never saw. They add the membership test."""
    dataset, _ = read(real, options)
    if nodes is not None:
        dataset = read_nodes(nodes, dataset, False)
    made, unseen = read_like(dataset, synthetic), None
    if held_out is not None:
        known, others = dataset.rows, read_like(dataset, held_out)
        # Each file numbers its ids from 0, so they are shifted to avoid collisions.
        others = others.with_columns(
            pl.col(key).cast(pl.Int64) + known[key].max() + 1 for key in dataset.ids
        )
        both = (rows.cast({pl.Enum: pl.Categorical}) for rows in (known, others))
        dataset = replace(dataset, rows=pl.concat(both, how="diagonal_relaxed"))
        unseen = np.arange(len(dataset.rows)) >= len(known)
    if dataset.layout.has_points:
        chosen = exact_places(dataset)[1:]
        made = on_nodes(replace(dataset, rows=made), *chosen).rows
        dataset = on_nodes(dataset, *chosen)
    title = f"{synthetic.name} against {real.name}"
    return evaluate_rows(dataset, made, unseen=unseen, title=title, origin=Origin(apart=True))


def _held_out_of_training(dataset: Dataset) -> Mask:
    # The choice looks only at the samples' people and lengths, so no nodes need coding.
    pieces = cut(dataset)
    window, tick = pieces.window, pieces.tick
    samples = Samples(window, window[:, None], pieces.lengths, tick, tick, tick, unit=pieces.unit)
    marked = np.zeros(len(dataset.rows), dtype=bool)
    marked[pieces.rows] = samples.held_out[samples.sample]
    return marked
