"""Convert samples to a table in the form of `Dataset.rows`."""

import numpy as np
import polars as pl

from tggan.model.core.attributes import decode, texts
from tggan.model.core.hashing import combine, uniform
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema

MOST_DECIMALS = 9  # of a sum
# Fifteen digits, which spreadsheets and JavaScript keep exact.
FIRST_PERSON, PERSON_RANGE = 10**14, 8 * 10**14


def to_rows(
    schema: Schema, samples: Samples, rng: np.random.Generator, first_sample: int = 0, salt: int = 0
) -> pl.DataFrame:
    """Samples are numbered from `first_sample`. With another `salt`, people have other ids."""
    layout, sample = schema.layout, samples.sample
    ends = {"source": samples.source, "target": samples.target}
    columns = {end: texts(schema.nodes.names, codes) for end, codes in ends.items()}
    columns |= dict(zip(("time", "end_time"), map(pl.Series, schema.times(samples)), strict=False))
    columns["sample"] = pl.Series(sample + first_sample)
    person = np.arange(len(samples.lengths)) + salt % PERSON_RANGE + first_sample
    keys = None
    if schema.people_last and samples.unit is not None:
        keys = combine(salt % 2**63, samples.unit)
        person = (keys % PERSON_RANGE).astype(np.int64)
    if layout.having("person"):
        columns["person"] = pl.Series((FIRST_PERSON + person)[sample])
    for label in layout.having("source_label", "target_label"):
        names = schema.nodes.labels.get(label.key) or [None] * len(schema.nodes.names)
        columns[label.key] = texts(names, ends[label.role.removesuffix("_label")])

    numeric = {column.key: column.numeric for column in layout.having("attribute")}
    constants = samples.context[:, len(schema.timeline.kind_sizes) :].T
    for stream, (attribute, codes) in enumerate(
        zip(schema.sample_attributes, constants, strict=True)
    ):
        # A person keeps one number of their range.
        shares = (
            uniform(keys, stream)
            if attribute.per_person and keys is not None
            else rng.random(len(codes))
        )
        columns[attribute.key] = decode(attribute, numeric[attribute.key], codes, shares).gather(
            sample
        )
    if samples.values is not None:
        for attribute, codes in zip(schema.edge_attributes, samples.values.T, strict=True):
            shares = rng.random(len(codes) if attribute.highs else 0)
            columns[attribute.key] = decode(attribute, numeric[attribute.key], codes, shares)
    sums = {
        each.key: pl.sum_horizontal(each.sum_of).round(MOST_DECIMALS)
        for each in schema.attributes
        if each.sum_of
    }
    return pl.DataFrame(columns).with_columns(**sums)
