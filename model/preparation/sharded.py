"""Encode a dataset of any size. Its first shard is a sample of its people, which settles the rules.

The nodes, the categories and the volumes come from all shards.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from tggan.model.core.dataset import Dataset
from tggan.model.core.samples import Orders, Samples
from tggan.model.core.schema import Schema, Volumes
from tggan.model.core.shards import Shards
from tggan.model.core.totals import by_key
from tggan.model.preparation import encode, prepare
from tggan.model.preparation.vocabulary import vocabulary_of


def prepare_shards(shards: Shards[Dataset]) -> tuple[Schema, Samples, Shards[Samples]]:
    """The schema, the first shard's samples, and those of every shard."""
    vocabulary = shards.ask("vocabulary", vocabulary_of)
    schema, samples = shards.read(0, lambda first: prepare(first, vocabulary))
    if shards.count == 1:
        return schema, samples, Shards.of(samples)
    every = shards.then(encode, schema)
    table = every.total("volumes", _volumes).to_numpy()
    orders = Orders(table[:, 0], table[:, 1:-2], table[:, -2])
    return replace(schema, volumes=Volumes.of(orders, table[:, -1].astype(float))), samples, every


def _volumes(samples: Samples) -> pl.DataFrame:
    table = np.column_stack([samples.window, samples.context, samples.lengths])
    return by_key(pl.DataFrame(table, orient="row"))
