"""Find a column of numbers that is the sum of others, such as a fare's total."""

import numpy as np

from tggan.model.core.arrays import Floats, Ints

MOST_COLUMNS = 10
BATCH_CELLS = 2**22
TOLERANCE = 1e-6


def possible_sums(columns: int) -> Ints:
    """(sums, columns): -1 marks the total and 1 its parts. Those with the most parts come first."""
    subsets = np.arange(2**columns)[:, None] >> np.arange(columns) & 1
    subsets = subsets[np.argsort(-subsets.sum(1), kind="stable")]
    subset, total = np.nonzero((subsets == 0) & (subsets.sum(1, keepdims=True) >= 2))
    return np.asarray(subsets[subset] - np.eye(columns, dtype=np.int64)[total])


def first_sum(numbers: Floats, sums: Ints) -> Ints:
    """For each row, the first of `sums` that holds with a total that is not 0, or `len(sums)`.

    An empty cell counts as 0.
    """
    numbers, total = np.nan_to_num(numbers, posinf=0, neginf=0), sums.argmin(1)
    found = [np.zeros(0, np.int64)]
    for rows in np.array_split(numbers, len(numbers) * len(sums) // BATCH_CELLS + 1):
        size = np.abs(rows[:, total])
        holds = np.abs(rows @ sums.T) < TOLERANCE * size
        found.append(np.where(holds.any(1), holds.argmax(1), len(sums)))
    return np.concatenate(found)
