"""Sort rows by several keys. This is not in `arrays`, since engines must not import polars."""

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints


def order_by(*keys: Ints | Floats) -> Ints:
    """The positions of the rows by the first key, then the second. Ties keep their order."""
    # One key at a time, from the last, is several times faster than comparing whole rows.
    order = np.arange(len(keys[0]))
    for key in reversed(keys):
        by_key = pl.DataFrame({"key": key[order]}).select(
            pl.arg_sort_by("key", maintain_order=True)
        )
        order = order[by_key.to_series().to_numpy()]
    return order


def firsts_of_runs(*keys: Ints) -> Ints:
    """The rows in which any key differs from the row before, and the first row."""
    first = np.arange(len(keys[0])) == 0
    for key in keys:
        first[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(first)
