"""Tell the period that a dataset covers from stray dates around it."""

import numpy as np

from tggan.model.core.arrays import Floats, Ints, Mask, distinct
from tggan.model.core.dataset import Dataset
from tggan.model.core.timeline import DAY

ERA_DAYS, ERA_SHARE = 3653, 0.25  # so far off, even many rows are placeholders, as 1970 is
MOST_SHARE = 0.1  # of the rows, in the thin stretch on one side
THIN = 0.05  # of the usual rate
WEEK_DAYS, LONG_GAP_DAYS = 7, 60
FEWEST_MISSED = 100  # rows that a stretch must lack before it shows anything


def strays(dataset: Dataset) -> Mask:
    """Rows with a faulty date, or from before an export by end date begins.

    Only placeholders count on a side where the owner has given the period's bound.
    """
    times = dataset.rows["time"].to_numpy()
    if dataset.layout.axis != "calendar" or np.ptp(times) < WEEK_DAYS * DAY:
        return np.zeros(len(times), dtype=bool)
    days, day = distinct((times // DAY).astype(np.int64))
    counts = np.bincount(day).astype(float)
    era = np.cumsum(np.diff(days, prepend=days[0]) >= ERA_DAYS)
    sizes = np.bincount(era, counts)
    stray: Mask = ((sizes <= ERA_SHARE * len(times)) & (sizes < sizes.max()))[era]
    rest = np.flatnonzero(~stray)
    if dataset.options.start is None:
        stray[rest[: _leading_strays(days[rest], counts[rest])]] = True
    if dataset.options.end is None:
        rest = rest[::-1]
        stray[rest[: _leading_strays(-days[rest], counts[rest])]] = True
    return stray[day]


def dense_part(positions: Ints, counts: Floats) -> slice:
    """Without the thin stretches at either end. `positions` ascend, and count days or windows."""
    until = np.cumsum(counts)
    # The run that most exceeds a thin rate (the maximum subarray).
    cost = THIN * _usual_rate(positions, counts) * (positions - positions[0])
    before = until - counts - cost
    last = int((until - cost - np.minimum.accumulate(before)).argmax())
    first = int(before[: last + 1].argmin())
    most = MOST_SHARE * until[-1]
    return slice(
        first if until[first] - counts[first] <= most else 0,
        last + 1 if until[-1] - until[last] <= most else len(counts),
    )


def _usual_rate(positions: Ints, counts: Floats) -> float:
    until = np.cumsum(counts)
    first, last = np.searchsorted(until, np.array([0.15, 0.85]) * until[-1])
    return float(counts[first : last + 1].sum() / (positions[last] - positions[first] + 1))


def _leading_strays(days: Ints, counts: Floats) -> int:
    """How many of the first days are stray. A network that starts slowly has none."""
    dense, rate = dense_part(days, counts), _usual_rate(days, counts)
    first, span = dense.start, days[dense.start] - days[0]
    if rate * span < FEWEST_MISSED:
        return 0
    opening = counts[(days >= days[first]) & (days < days[first] + WEEK_DAYS)].sum() / WEEK_DAYS
    daily = len(days[dense]) > np.ptp(days[dense]) / 2
    # A quiet week has some rows on most days.
    thin = THIN if first < 0.75 * span else THIN / 10
    abrupt = opening >= min(np.ptp(days[dense]) / WEEK_DAYS, 1) * rate / 3
    if daily and abrupt and span >= 2 * WEEK_DAYS and counts[:first].sum() <= thin * rate * span:
        return int(first)
    gap = max(LONG_GAP_DAYS, np.ptp(days[dense]) / 2, 10 * np.diff(days[dense]).max(initial=0))
    return int(np.flatnonzero(np.r_[True, np.diff(days[: first + 1]) >= gap])[-1])
