"""The calendar years of trips that a measurement is charged to, and what each year has cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

import numpy as np

from tggan.model.core.layout import Axis
from tggan.model.privacy.accounting.cost import Cost
from tggan.model.time.period import EPOCH, Period

_MOST_LISTED = 50  # of the years between a measurement's first and last


@dataclass(frozen=True)
class Years:
    """Both are included. None where no date was declared."""

    first: int | None = None
    last: int | None = None

    @classmethod
    def of(cls, periods: Sequence[Period], axis: Axis, day_starts: int) -> Self:
        """Of the times that lie in all the periods. A year begins when its first day does."""
        if axis == "plain":
            return cls()

        def year(time: float) -> int | None:
            if not math.isfinite(time):
                return None
            if axis == "months":
                return EPOCH.year + int(time // 12)
            moment = np.datetime64(math.floor(time - day_starts), "s")
            return EPOCH.year + int(moment.astype("datetime64[Y]").astype(int))

        start = max(period.start for period in periods)
        return cls(year(start), year(min(each.end - (not each.includes_end) for each in periods)))

    @property
    def declared(self) -> bool:
        return self.first is not None and self.last is not None


@dataclass(frozen=True)
class Spending:
    """A cost, and the years that bear it. Without a `first`, every year up to `last` does."""

    cost: Cost
    first: int | None
    last: int

    @classmethod
    def of(cls, cost: Cost, years: Years, measured: datetime) -> Self:
        """With no last date, it may hold trips up to when it was measured, in any time zone."""
        today = (measured + timedelta(days=1)).year
        return cls(cost, years.first, years.last or max(today, years.first or today))

    def touches(self, year: int) -> bool:
        return (self.first is None or self.first <= year) and year <= self.last


def by_year(spendings: Sequence[Spending], within: Spending | None = None) -> dict[int, Cost]:
    """The totals of the years that they name, among which is the one that has cost most."""
    years: set[int] = set()
    for each in [*spendings, *filter(None, [within])]:
        first = each.last if each.first is None else each.first
        years |= {each.last, *range(first, min(each.last, first + _MOST_LISTED))}
    return {
        year: Cost.total(each.cost for each in spendings if each.touches(year))
        for year in sorted(years)
        if within is None or within.touches(year)
    }
