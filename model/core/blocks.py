"""The nodes of a grown graph. Node `n` of block `b` has the code `n + b * len(names)`."""

import itertools

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.core.attributes import codes_of
from tggan.model.core.samples import Samples

CODES = {"source": "source_code", "target": "target_code"}  # further columns of its rows
WHOLE_NUMBER = r"^(0|[1-9][0-9]{0,8})$"


def block_names(names: list[str], codes: Ints) -> pl.Series:
    """Block 0 has the real names. Whole numbers go on counting, and other names get a suffix."""
    known, (block, node) = pl.Series(names, dtype=pl.String), np.divmod(codes, len(names))
    if known.str.contains(WHOLE_NUMBER).all():
        numbers = known.cast(pl.Int64).to_numpy()
        return pl.Series(numbers[node] + block * (numbers.max() + 1)).cast(pl.String)
    marks = ("~" * count for count in itertools.count(1))
    mark = next(each for each in marks if not known.str.contains(each, literal=True).any())
    suffix = (mark + pl.Series(block).cast(pl.String)).set(pl.Series(block == 0), "")
    return known.gather(node) + suffix


def node_codes(rows: pl.DataFrame, names: list[str]) -> dict[str, Ints]:
    """Of the sources and of the targets, whether or not the graph is grown."""
    return {
        end: rows[key].to_numpy() if key in rows else codes_of(rows[end], names)
        for end, key in CODES.items()
    }


def with_block_names(rows: pl.DataFrame, names: list[str], samples: Samples) -> pl.DataFrame:
    """`rows` are those of `samples.in_one_block`."""
    ends = {"source": samples.source, "target": samples.target}
    named = {end: block_names(names, codes) for end, codes in ends.items()}
    return rows.with_columns(**named, **{CODES[end]: codes for end, codes in ends.items()})
