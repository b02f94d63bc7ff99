"""Keys for ids and rows that are the same in every file, shard and release.

They are stored, so changing how one is made needs a new dataset format.
"""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import polars as pl

from tggan.model.core.arrays import Mask
from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.hashing import Keys, combine

_OTHER_CELLS = r"^(end_time|own_column_\d+|(source|target)_(lat|lon))$"
NO_ONE = 0  # the pseudonym of a row that is protected alone, until it is stored


def text_keys(texts: Iterable[str], secret: bytes = b"") -> Keys:
    """Keyed BLAKE2b. Without the secret, no one can tell which id a key stands for."""
    digests = (blake2b(text.encode(), digest_size=8, key=secret).digest() for text in texts)
    return np.fromiter(digests, "V8").view("<u8")


def id_keys(dataset: Dataset, role: str) -> Keys:
    """(rows,) the pseudonym of each row's person or sample. Without any, the codes stand in."""
    codes = dataset.rows[role].to_numpy()
    known = (dataset.pseudonyms or {}).get(role)
    return combine(codes) if known is None else known[codes]


def row_keys(dataset: Dataset) -> Keys:
    """(rows,) distinct. Two files give a row the same key if it is the same edge in both.

    That is the same person and sample, nodes and time. Where no id says whose the row is, its other
    cells must agree too. Of identical rows in one file, each has a key of its own.
    """
    rows = dataset.rows
    keys = combine(_cell_keys(rows[ENDS[0]]), _cell_keys(rows[ENDS[1]]), _time_keys(dataset))
    anonymous: Mask = np.ones(len(rows), bool)
    for role in dataset.ids:
        ids = id_keys(dataset, role)
        keys, anonymous = combine(keys, ids), anonymous & (ids == NO_ONE)
    if anonymous.any():
        for name in sorted(rows.select(pl.col(_OTHER_CELLS)).columns):
            cells = _cell_keys(rows[name].filter(anonymous), as_numbers=True)
            keys[anonymous] = combine(keys[anonymous], cells)
    ordered = np.sort(keys)
    repeated = pl.Series(ordered[1:][ordered[1:] == ordered[:-1]])
    if len(repeated):
        copies = pl.Series(keys).is_in(repeated.implode()).to_numpy()
        count = pl.DataFrame({"key": keys[copies]}).select(pl.int_range(pl.len()).over("key"))
        nth = count.to_series().to_numpy()
        keys[copies] = np.where(nth > 0, combine(keys[copies], nth), keys[copies])
    return keys


def _time_keys(dataset: Dataset) -> Keys:
    times = dataset.rows["time"]
    return _bits(times.round(3) if dataset.layout.axis == "calendar" else times)


def _cell_keys(cells: pl.Series, as_numbers: bool = False) -> Keys:
    """With `as_numbers`, 7 and 7.0 have one key."""
    if cells.dtype.is_numeric():
        return _bits(cells.cast(pl.Float64).round(3))
    if not isinstance(cells.dtype, pl.Enum):
        cells = cells.cast(pl.String).cast(pl.Enum(cells.drop_nulls().unique().cast(pl.String)))
    texts = cells.dtype.categories  # type: ignore[attr-defined]
    numbers = texts.cast(pl.Float64, strict=False)
    words = numbers.is_null().to_numpy() | (not as_numbers)
    keys = np.append(_bits(numbers), np.uint64(0))
    keys[:-1][words] = text_keys(texts.filter(words))
    return np.take(keys, cells.to_physical().cast(pl.UInt32).fill_null(len(texts)).to_numpy())


def _bits(numbers: pl.Series) -> Keys:
    return np.asarray(numbers.fill_nan(None).fill_null(np.inf).to_numpy() + 0.0).view(np.uint64)
