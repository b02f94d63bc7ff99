"""Sums over rows, in the two forms that add up exactly in any order."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from safetensors.numpy import load, save

# Each is an array of whole numbers, or a frame of distinct keys with a whole `weight` for each.
Sums = dict[str, Any]

_ARRAY, _FRAME = "a", "f"


def by_key(keys: pl.DataFrame) -> pl.DataFrame:
    """The sum of each key's `weight`, or else its rows. Categories become plain text."""
    weight = pl.col("weight").sum() if "weight" in keys else pl.len()
    summed = keys.group_by(pl.exclude("weight")).agg(weight=weight.cast(pl.Int64))
    return summed.cast({pl.Enum: pl.String, pl.Categorical: pl.String})


def added(parts: Iterable[Sums]) -> Sums:
    """Holds only the total and one part at a time."""
    total: Sums = {}
    for part in parts:
        for name, table in part.items():
            if name not in total:
                total[name] = table
            elif isinstance(table, pl.DataFrame):
                total[name] = by_key(pl.concat([total[name], table]))
            else:
                total[name] = total[name] + table
    return total


def to_bytes(sums: Sums) -> bytes:
    frames = {name: each for name, each in sums.items() if isinstance(each, pl.DataFrame)}
    return save(
        {_ARRAY + name: np.ascontiguousarray(sums[name]) for name in sums.keys() - frames.keys()}
        | {
            _FRAME + name: np.frombuffer(frame.write_ipc(None).getvalue(), np.uint8)
            for name, frame in frames.items()
        }
    )


def from_bytes(stored: bytes) -> Sums:
    return {
        name[1:]: pl.read_ipc(array.tobytes()) if name[0] == _FRAME else array
        for name, array in load(stored).items()
    }
