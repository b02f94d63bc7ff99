"""Format times by a strftime pattern. Each distinct day and clock time is formatted once."""

import re
from functools import lru_cache

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints, distinct
from tggan.model.core.layout import TimeForm
from tggan.model.core.timeline import DAY, HOUR

HOURS_PAST_24 = re.compile(r"%-?q")

_DIRECTIVE = re.compile(r"(%[-:]?[A-Za-z%])")
_KINDS = {"q": "hours", "z": "offset"} | dict.fromkeys("HIMSpP", "clock")


def format_times(
    times: Floats, form: TimeForm, offsets: Ints | None = None, days: Ints | None = None
) -> pl.Series:
    """`times` are wall-clock seconds. Hours past 24 count from the midnights of `days`."""
    places = min(6 if form.decimals is None else form.decimals, 6)
    seconds, fraction = np.divmod(np.rint(times * 10**places).astype(np.int64), 10**places)
    if days is None:
        days = (seconds - form.rollover) // DAY
    pieces = []
    for kind, pattern in _runs(form.pattern):
        if kind == "day":
            pieces.append(_days(days, pattern))
        elif kind == "clock":
            pieces.append(_clock_times(pattern).gather(seconds % DAY))
        elif kind == "hours":
            pieces.append(_hours(seconds - days * DAY, pattern))
        elif kind == "offset":
            pieces.append(_offsets(np.zeros_like(days) if offsets is None else offsets, pattern))
        elif places:
            pieces.append(_fractions(fraction, places, form.decimals))
    return pl.select(pl.concat_str(pieces)).to_series() if len(pieces) > 1 else pieces[0]


@lru_cache(maxsize=64)
def _runs(pattern: str) -> list[tuple[str, str]]:
    """Cut a pattern into runs that each depend on one thing, such as the day or the clock."""
    runs: list[tuple[str, str]] = []
    for token in filter(None, _DIRECTIVE.split(pattern)):
        last = runs[-1][0] if runs else None
        if _DIRECTIVE.fullmatch(token):
            kind = _KINDS.get(token[-1], "day")
        else:
            kind = "day" if last == "day" else "clock"
        if kind == last:
            runs[-1] = (kind, runs[-1][1] + token)
        else:
            runs.append((kind, token))
        if token == "%S":
            runs.append(("fraction", ""))
    return runs


def _days(days: Ints, pattern: str) -> pl.Series:
    found, places = distinct(days)
    if pattern == "%-w":
        return pl.Series((found + 3) % 7).cast(pl.String).gather(places)
    midnights = pl.Series(found * DAY * 1000).cast(pl.Datetime("ms"))
    return midnights.dt.to_string(pattern).gather(places)


@lru_cache(maxsize=16)
def _clock_times(pattern: str) -> pl.Series:
    """Every second of a day."""
    return pl.Series(np.arange(DAY) * 1000).cast(pl.Datetime("ms")).dt.to_string(pattern)


def _hours(seconds: Ints, pattern: str) -> pl.Series:
    found, places = distinct(seconds // HOUR)
    return pl.Series(found).cast(pl.String).str.zfill(1 if "-" in pattern else 2).gather(places)


def _offsets(offsets: Ints, pattern: str) -> pl.Series:
    found, places = distinct(offsets // 60)
    colon = ":" * (":" in pattern)
    spelled = [
        f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}{colon}{abs(minutes) % 60:02}"
        for minutes in found.tolist()
    ]
    return pl.Series(spelled, dtype=pl.String).gather(places)


def _fractions(fraction: Ints, places: int, decimals: int | None) -> pl.Series:
    found, where = distinct(fraction)
    digits = "." + pl.Series(found).cast(pl.String).str.zfill(places)
    if decimals is None:
        return digits.str.strip_chars_end("0").str.strip_suffix(".").gather(where)
    return digits.str.pad_end(decimals + 1, "0").gather(where)
