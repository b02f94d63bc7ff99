"""Estimate the bytes of a request, by writing made-up edges in the model's own columns."""

import math
from typing import NamedTuple

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.core.attributes import texts
from tggan.model.core.dataset import POINT_KEYS
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema
from tggan.model.generation.plan import Plan
from tggan.model.generation.rows import to_rows
from tggan.model.places.stations import station_keys
from tggan.model.writing.encoders import encode
from tggan.model.writing.formats import Format
from tggan.model.writing.joiner import Joiner

EDGES = 4000
DURATIONS = 1000  # different ones


class Sizes(NamedTuple):
    """In bytes. The chunks of a Parquet file are several times as large as it is."""

    file: int
    chunks: int


def estimate(plan: Plan, format: Format) -> Sizes:
    rng = np.random.default_rng(0)
    if not plan.edges:
        return Sizes(0, 0)
    samples = _made_up(plan, rng)
    rows = to_rows(plan.schema, samples, rng, first_sample=plan.samples // 2)
    rows = rows.with_columns(**_of_places(plan.schema, len(rows), rng))
    chunk, joiner = encode(rows, plan.schema, format), Joiner(plan.schema, format)
    file = len(joiner.add(chunk) + joiner.finish())
    times = _most_rows(plan, format) / len(rows)
    return Sizes(math.ceil(file * times), math.ceil(len(chunk) * times))


def _made_up(plan: Plan, rng: np.random.Generator) -> Samples:
    """The plan's own windows and lengths, with nodes, times and attributes at random."""
    schema, count = plan.schema, math.ceil(min(EDGES / plan.edges, 1) * plan.samples)
    orders = plan.orders(np.linspace(0, plan.samples - 1, count).astype(np.int64))
    lengths = orders.lengths.clip(1, EDGES)
    edges = int(lengths.sum())

    def codes(choices: int) -> Ints:
        return rng.integers(choices, size=edges)

    values = [
        rng.choice(plan.conditions.get(each.key, np.arange(len(each.values))), edges)
        for each in schema.edge_attributes
    ]
    return Samples(
        orders.window,
        orders.context,
        lengths,
        codes(len(schema.nodes.names)),
        codes(len(schema.nodes.names)),
        codes(schema.timeline.ticks),
        codes(DURATIONS) if schema.durations else None,
        np.column_stack(values) if values else None,
        codes(2**62)[: len(lengths)],
    )


def _of_places(schema: Schema, edges: int, rng: np.random.Generator) -> dict[str, pl.Series]:
    if schema.places is None:
        return {}
    columns = {key: pl.Series(rng.uniform(-90, 90, edges).round(6)) for key in POINT_KEYS}
    labels = schema.places.stations.labels if schema.places.stations else []
    for keys in station_keys(schema.layout):
        for slot, key in enumerate(keys):
            names = [*(each[slot] for each in labels), None]
            columns[key] = texts(names, rng.integers(len(names), size=edges))
    if detours := schema.places.detours:
        metres = pl.Series(rng.uniform(0, DURATIONS, edges).round(detours.decimals))
        columns["distance"] = metres if detours.decimals else metres.cast(pl.Int64)
    return columns


def _most_rows(plan: Plan, format: Format) -> int:
    """With a column of counts, equal edges are one row."""
    schema, layout = plan.schema, plan.schema.layout
    apart = layout.having("person", "sample", "end_time") or layout.has_points
    if not layout.having("count") or apart or format in ("numeric", "graphs", "graphs_json"):
        return plan.edges
    kinds = math.prod(len(each.values) for each in schema.attributes if not each.highs)
    pairs = (plan.options.node_count or len(schema.nodes.names)) ** 2
    return min(plan.edges, (plan.windows + plan.chunks) * schema.timeline.ticks * pairs * kinds)
