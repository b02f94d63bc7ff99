"""Time zones: their names, their UTC offsets, and the times that a clock change skips."""

from collections.abc import Callable
from datetime import UTC, timedelta
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from tggan.model.core.arrays import Floats, Ints, Mask, distinct
from tggan.model.core.timeline import DAY
from tggan.model.errors import InputError
from tggan.model.time.period import EPOCH

# Python's dates end at the years 1 and 9999, and no zone has rules anywhere near them.
_FIRST, _LAST = -62_000_000_000, 253_000_000_000
_QUARTER = 900  # clocks change on a quarter of an hour

# Many zones keep the same clocks. Of those, these are named first.
_FAMILIAR = (
    "Europe/London",
    "Europe/Berlin",
    "Europe/Helsinki",
    "America/New_York",
    "America/Chicago",
    "America/Denver",
    "America/Los_Angeles",
    "Australia/Sydney",
    "Pacific/Auckland",
)


@cache
def _names() -> dict[str, str]:
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime", "Factory"})}


def zone_name(text: str) -> str:
    """The database's spelling of a zone that a user names."""
    name = _names().get(text.strip().lower().replace(" ", "_"))
    if name is None:
        raise InputError(
            f'There is no timezone "{text[:40]}". Use a name such as Europe/Berlin.', "timezone"
        )
    return name


def offsets_at_local(local: Floats, timezone: str) -> Ints:
    """A time that a clock change repeats or skips takes the offset from before the change."""
    zone = ZoneInfo(timezone)
    return _look_up(local, lambda time: zone.utcoffset(EPOCH + timedelta(seconds=time)))


def offsets_at_instant(instants: Floats, timezone: str) -> Ints:
    zone = ZoneInfo(timezone)
    start = EPOCH.replace(tzinfo=UTC)
    return _look_up(
        instants, lambda time: (start + timedelta(seconds=time)).astimezone(zone).utcoffset()
    )


def zone_with(instants: Floats, offsets: Ints) -> str | None:
    """A zone that has each of these offsets at its instant."""
    few = slice(None, None, max(len(instants) // 4, 1))
    for name in (*_FAMILIAR, *_names().values()):
        if all(
            np.array_equal(offsets_at_instant(instants[part], name), offsets[part])
            for part in (few, slice(None))
        ):
            return name
    return None


def zones_between(winter: int, summer: int) -> list[str]:
    """The zones that have changed between these offsets since 2000. One stands for its likes."""
    days = np.arange(30 * 365, 60 * 365, dtype=float) * DAY
    found: dict[bytes, str] = {}
    for name in (*_FAMILIAR, *_names().values()):
        if {winter, summer} <= set(offsets_at_instant(days[::183], name).tolist()):
            found.setdefault(offsets_at_instant(days[::7], name).tobytes(), name)
    return list(found.values())


def _look_up(times: Floats, offset: Callable[[int], timedelta | None]) -> Ints:
    """Look up two offsets a day, and one each quarter of an hour on days of a clock change."""

    def ask(moments: Ints) -> Ints:
        return np.array(
            [(offset(time) or timedelta()).total_seconds() for time in moments.tolist()], np.int64
        )

    seconds = np.floor(np.nan_to_num(times).clip(_FIRST, _LAST)).astype(np.int64)
    days, day = distinct(seconds // DAY)
    early, late = ask(days * DAY), ask(days * DAY + DAY - 1)
    offsets = early[day]
    changing = np.flatnonzero((early != late)[day])
    quarters, quarter = distinct(seconds[changing] // _QUARTER)
    offsets[changing] = ask(quarters * _QUARTER)[quarter]
    return offsets


def skipped(times: Floats, timezone: str) -> Mask:
    """Which wall-clock times do not exist in the zone."""
    days = np.unique((times // DAY).astype(np.int64)).tolist()
    quarters = [quarter for day in days for quarter in _skipped_quarters(timezone, day)]
    return np.isin(times // _QUARTER, quarters) if quarters else np.zeros(len(times), dtype=bool)


@lru_cache(maxsize=100_000)
def _skipped_quarters(timezone: str, day: int) -> list[int]:
    zone = ZoneInfo(timezone)

    def offset(quarter: int, fold: int) -> timedelta:
        local = (EPOCH + timedelta(seconds=quarter * _QUARTER)).replace(fold=fold)
        return zone.utcoffset(local) or timedelta()

    quarters = range(day * DAY // _QUARTER, (day + 1) * DAY // _QUARTER)
    if offset(quarters[0], 0) == offset(quarters[-1], 1):
        return []
    # In a skipped hour, fold 0 gives the offset before the change and fold 1 the one after.
    return [quarter for quarter in quarters if offset(quarter, 0) < offset(quarter, 1)]
