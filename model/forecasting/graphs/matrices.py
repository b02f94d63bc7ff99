"""Row operations on sparse matrices that scipy lacks."""

import math

import numpy as np
from scipy import sparse

from tggan.model.core.arrays import Ints, places_in_runs
from tggan.model.forecasting.graphs.snapshots import Matrix, Singles

DENSE_SHARE = 0.05  # of the cells; from here on, filling all of them is quicker than sorting


def rows_of(matrix: Matrix) -> Ints:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def columns_in(matrix: Matrix, row: int) -> np.ndarray:
    """The columns of one row's stored entries."""
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def strongest(matrix: Matrix, count: int) -> Matrix:
    """Each row's largest entries. None may be negative."""
    lengths = np.diff(matrix.indptr).astype(np.int64)
    if lengths.max(initial=0) <= count:
        return matrix
    # The bits of a float that is not negative sort as the float does.
    bits = matrix.data.astype(np.float32).view(np.int32)
    kept = np.argsort((rows_of(matrix) << 32) - bits)[places_in_runs(lengths) < count]
    kept.sort()
    starts = np.r_[0, lengths.clip(max=count).cumsum()]
    return Matrix((matrix.data[kept], matrix.indices[kept], starts), matrix.shape)


def shares(matrix: Matrix) -> Matrix:
    """Normalise each row to sum to 1."""
    scale = 1 / matrix.sum(1).clip(1e-30)
    return Matrix(sparse.diags_array(scale.astype(np.float32)) @ matrix)


def outside(matrix: Matrix, ones: Matrix) -> Matrix:
    """The entries where `ones` has none."""
    return Matrix(matrix - matrix.multiply(ones))


def entries(matrix: Matrix, row: Ints, column: Ints) -> Singles:
    """The values of the given cells."""
    if not len(row):
        return np.zeros(0, np.float32)
    if matrix.nnz > DENSE_SHARE * math.prod(matrix.shape):
        return np.asarray(matrix.toarray()[row, column], np.float32)
    matrix.sum_duplicates()  # sorts the rows, which turns each look-up into a bisection
    return np.asarray(matrix[row, column], np.float32)
