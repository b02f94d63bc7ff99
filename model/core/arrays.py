"""Array types, and helpers that numpy lacks."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]


def run_starts(lengths: Ints) -> Ints:
    """Where each of several runs starts, when they are laid end to end."""
    return np.cumsum(lengths) - lengths


def places_in_runs(lengths: Ints) -> Ints:
    """0, 1, ... within each run."""
    return np.arange(lengths.sum()) - np.repeat(run_starts(lengths), lengths)


def sum_by(group: NDArray[Any], values: NDArray[Any] | None, groups: int = 0) -> Floats:
    """Of each group's values, or else its size."""
    return np.bincount(group, values, groups).astype(np.float64, copy=False)


def sum_by_cell(cells: NDArray[Any], values: NDArray[Any] | None, shape: tuple[int, ...]) -> Floats:
    """As `sum_by`, into a table. `cells` are positions in its flattened form, or -1 for none."""
    return sum_by(cells + 1, values, math.prod(shape) + 1)[1:].reshape(shape)


def distinct(values: Ints) -> tuple[Ints, Ints]:
    """Like `np.unique` with its inverse, and faster for values in a narrow range."""
    if len(values) and np.ptp(values) < len(values):
        low = values.min()
        present = np.bincount(values - low) > 0
        return np.flatnonzero(present) + low, (np.cumsum(present) - 1)[values - low]
    found, places = np.unique(values, return_inverse=True)
    return found, places


def with_prefix(prefix: str, arrays: Arrays) -> Arrays:
    """Ready to be stored beside others."""
    return {f"{prefix}/{name}": np.ascontiguousarray(each) for name, each in arrays.items()}


def part_of(prefix: str, arrays: Arrays) -> Arrays:
    """Those that `with_prefix` named, in the order of their names."""
    mine = sorted(name for name in arrays if name.startswith(f"{prefix}/"))
    return {name[len(prefix) + 1 :]: arrays[name] for name in mine}
