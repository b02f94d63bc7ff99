"""The local times that a change to summer time skips."""

from datetime import datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from tggan.model.core.arrays import Floats, Mask
from tggan.model.core.timeline import DAY

EPOCH = datetime(1970, 1, 1)
QUARTER_HOUR = 900  # clocks change on a quarter of an hour


def skipped(times: Floats, timezone: str) -> Mask:
    """Which wall-clock times do not exist in the zone."""
    days = np.unique((times // DAY).astype(np.int64)).tolist()
    quarters = [quarter for day in days for quarter in _skipped_quarters(timezone, day)]
    return (
        np.isin(times // QUARTER_HOUR, quarters) if quarters else np.zeros(len(times), dtype=bool)
    )


@lru_cache(maxsize=100_000)
def _skipped_quarters(timezone: str, day: int) -> list[int]:
    zone = ZoneInfo(timezone)

    def offset(quarter: int, fold: int) -> timedelta:
        local = (EPOCH + timedelta(seconds=quarter * QUARTER_HOUR)).replace(fold=fold)
        return zone.utcoffset(local) or timedelta()

    quarters = range(day * DAY // QUARTER_HOUR, (day + 1) * DAY // QUARTER_HOUR)
    if offset(quarters[0], 0) == offset(quarters[-1], 1):
        return []
    # In a skipped hour, fold 0 gives the offset before the change and fold 1 the one after.
    return [quarter for quarter in quarters if offset(quarter, 0) < offset(quarter, 1)]
