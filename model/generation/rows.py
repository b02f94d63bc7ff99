"""Convert samples to a table in the form of `Dataset.rows`."""

import numpy as np
import polars as pl

from tggan.model.core.attributes import decode, texts
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema


def to_rows(
    schema: Schema,
    samples: Samples,
    rng: np.random.Generator,
    first_sample: int = 0,
    first_person: int = 0,
) -> pl.DataFrame:
    """Samples are numbered from `first_sample`, and their people from `first_person`."""
    layout, sample = schema.layout, samples.sample
    ends = {"source": samples.source, "target": samples.target}
    columns = {end: texts(schema.nodes.names, codes) for end, codes in ends.items()}
    columns |= dict(zip(("time", "end_time"), map(pl.Series, schema.times(samples)), strict=False))
    columns["sample"] = pl.Series(sample + first_sample)
    if layout.having("person"):
        columns["person"] = pl.Series(sample + first_person)
    for label in layout.having("source_label", "target_label"):
        names = schema.nodes.labels.get(label.key) or [None] * len(schema.nodes.names)
        columns[label.key] = texts(names, ends[label.role.removesuffix("_label")])

    numeric = {column.key: column.numeric for column in layout.having("attribute")}
    constants = samples.context[:, len(schema.timeline.kind_sizes) :].T
    for attribute, codes in zip(schema.sample_attributes, constants, strict=True):
        columns[attribute.key] = decode(attribute, numeric[attribute.key], codes, rng).gather(
            sample
        )
    if samples.values is not None:
        for attribute, codes in zip(schema.edge_attributes, samples.values.T, strict=True):
            columns[attribute.key] = decode(attribute, numeric[attribute.key], codes, rng)
    return pl.DataFrame(columns)
