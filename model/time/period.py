"""A period from `start` to `end`, with its end date included."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from tggan.model.core.arrays import Floats, Mask
from tggan.model.core.layout import Axis
from tggan.model.core.timeline import DAY
from tggan.model.errors import InputError

EPOCH = datetime(1970, 1, 1)

_EXPECTED = {
    "calendar": "a date such as 2024-05-01, or a local time such as 2024-05-01T08:00",
    "months": "a month such as 2024-05",
    "plain": "a number, since this data's times are plain numbers",
}


@dataclass(frozen=True)
class Period:
    """Times on the layout's axis. A bound that was left out is infinite."""

    start: float
    end: float
    includes_end: bool  # False where the end was a date: `end` is then the start of the next day

    @classmethod
    def parse(cls, start: str | None, end: str | None, axis: Axis, day_starts: int) -> Self:
        """A date stands for its whole day, which starts `day_starts` seconds after midnight."""

        def is_date(text: str) -> bool:
            return axis == "calendar" and len(text.strip()) <= len("2024-05-06")

        first, last, includes_end = -math.inf, math.inf, True
        if start is not None:
            first = parse_bound(start, axis, "start") + (day_starts if is_date(start) else 0)
        if end is not None:
            includes_end = not is_date(end)
            last = parse_bound(end, axis, "end") + (0 if includes_end else day_starts + DAY)
        return cls(first, last, includes_end)

    @classmethod
    def always(cls) -> Self:
        return cls(-math.inf, math.inf, True)

    @property
    def half_open(self) -> tuple[float, float]:
        return self.start, math.nextafter(self.end, math.inf) if self.includes_end else self.end

    def contains(self, times: Floats) -> Mask:
        return (times >= self.start) & self._not_past_end(times)

    def overlaps(self, starts: Floats, stops: Floats) -> Mask:
        """Which intervals, each without its stop, share a time with the period."""
        return (stops > self.start) & self._not_past_end(starts)

    def _not_past_end(self, times: Floats) -> Mask:
        return times <= self.end if self.includes_end else times < self.end


def parse_bound(text: str, axis: Axis, field: str | None = None) -> float:
    """A time on the axis. A date stands for its midnight."""
    try:
        return _parse(text.strip(), axis)
    except ValueError:
        raise InputError(f'"{text[:40]}" is not {_EXPECTED[axis]}.', field) from None


def _parse(text: str, axis: Axis) -> float:
    if axis == "plain":
        if not math.isfinite(number := float(text)):
            raise ValueError(text)
        return number
    if axis == "months":
        month = datetime.fromisoformat(f"{text}-01" if len(text) == len("2024-05") else text)
        return float((month.year - EPOCH.year) * 12 + month.month - 1)
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is not None:
        raise ValueError(text)
    return (moment - EPOCH).total_seconds()
