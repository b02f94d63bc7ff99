"""The maximum mean discrepancy between two sets of observations."""

import numpy as np

from tggan.model.core.arrays import Floats

MOST_ROWS = 1000


def mmd(real: Floats, synthetic: Floats, bandwidth: float | None = None) -> float | None:
    """The unbiased estimate of the squared MMD under a Gaussian kernel. It can be negative.

    Each side is (observations, width), and the narrower is padded with zeros. Rows that hold NaN
    are left out, and of more than `MOST_ROWS` an evenly spaced choice is used. None means that a
    side has fewer than two rows.

    The default bandwidth is the root mean square distance between real rows. So the result has no
    unit, and results against one real side can be compared.
    """
    width = max(real.shape[1], synthetic.shape[1])
    x, y = _usable(real, width), _usable(synthetic, width)
    if min(len(x), len(y)) < 2:
        return None
    x, y = x - x[0], y - x[0]  # keeps small differences between large values exact
    if bandwidth is None:
        bandwidth = _spread(x) or _spread(np.vstack([x, y])) or 1.0
    x, y = x / bandwidth, y / bandwidth
    return _mean_within(x) + _mean_within(y) - 2 * float(_kernel(x, y).mean())


def _usable(rows: Floats, width: int) -> Floats:
    rows = rows[~np.isnan(rows).any(1)]
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), MOST_ROWS)).astype(np.int64)]
    return np.pad(rows, ((0, 0), (0, width - rows.shape[1])))


def _spread(rows: Floats) -> float:
    """Zero where the rows differ by rounding alone."""
    spread = float(np.sqrt(2 * rows.var(0, ddof=1).sum()))
    return spread if spread > 1e-12 else 0.0


def _kernel(x: Floats, y: Floats) -> Floats:
    squared = (x * x).sum(1)[:, None] + (y * y).sum(1) - 2 * x @ y.T
    return np.asarray(np.exp(-np.maximum(squared, 0) / 2))


def _mean_within(rows: Floats) -> float:
    kernel = _kernel(rows, rows)
    return float(kernel.sum() - kernel.trace()) / (len(rows) * (len(rows) - 1))
