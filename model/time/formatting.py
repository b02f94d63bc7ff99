"""Format times by a strftime pattern. Each distinct day and clock time is formatted once."""

import re
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from tggan.model.core.arrays import Floats, Ints, distinct
from tggan.model.core.layout import TimeForm
from tggan.model.core.timeline import DAY, HOUR

HOURS_PAST_24 = re.compile(r"%-?q")
MANY_ROWS = 1000

_DIRECTIVE = re.compile(r"(%[-:]?[A-Za-z%])")
_KINDS = {"q": "hours", "z": "offset"} | dict.fromkeys("HIMSpP", "clock")


class _Texts:
    """The spellings of one piece of a time."""

    def __init__(self, texts: pl.Series) -> None:
        self.texts = texts

    @cached_property
    def fixed(self) -> NDArray[Any] | None:
        """Their bytes, if they all have as many."""
        widths = self.texts.str.len_bytes().unique()
        if len(widths) != 1 or not widths[0]:
            return None
        return np.frombuffer(self.texts.str.join().item().encode(), f"V{widths[0]}")


_Piece = tuple[_Texts, Ints]  # and the position of each row's


def format_times(
    times: Floats, form: TimeForm, offsets: Ints | None = None, days: Ints | None = None
) -> pl.Series:
    """`times` are wall-clock seconds. Hours past 24 count from the midnights of `days`."""
    places = min(6 if form.decimals is None else form.decimals, 6)
    exact = np.rint(times * 10**places).astype(np.int64)
    seconds = exact // 10**places
    if days is None:
        days = (seconds - form.rollover) // DAY
    pieces = []
    for kind, pattern in _runs(form.pattern):
        if kind == "day":
            pieces.append(_days(days, pattern))
        elif kind == "clock":
            pieces.append((_clock_times(pattern), seconds - seconds // DAY * DAY))
        elif kind == "hours":
            pieces.append(_hours(seconds - days * DAY, pattern))
        elif kind == "offset":
            pieces.append(_offsets(np.zeros_like(days) if offsets is None else offsets, pattern))
        elif places:
            pieces.append(_fractions(exact - seconds * 10**places, places, form.decimals))
    return _joined(pieces)


def _joined(pieces: list[_Piece]) -> pl.Series:
    """Pieces of fixed widths are copied side by side, which is several times faster."""
    rows = len(pieces[0][1])
    if rows < MANY_ROWS or any(each.fixed is None for each, _ in pieces):
        texts = [each.texts.gather(places) for each, places in pieces]
        return pl.select(pl.concat_str(texts)).to_series() if len(texts) > 1 else texts[0]
    columns = [each.fixed.take(places) for each, places in pieces if each.fixed is not None]
    joined = np.rec.fromarrays(columns)
    offsets = np.arange(rows + 1) * joined.itemsize
    buffers = pa.py_buffer(offsets), pa.py_buffer(joined.view(np.uint8))
    return pl.Series(pa.LargeStringArray.from_buffers(rows, *buffers))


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


def _days(days: Ints, pattern: str) -> _Piece:
    found, places = distinct(days)
    if pattern == "%-w":
        return _Texts(pl.Series((found + 3) % 7).cast(pl.String)), places
    midnights = pl.Series(found * DAY * 1000).cast(pl.Datetime("ms"))
    return _Texts(midnights.dt.to_string(pattern)), places


@lru_cache(maxsize=16)
def _clock_times(pattern: str) -> _Texts:
    """Every second of a day."""
    return _Texts(pl.Series(np.arange(DAY) * 1000).cast(pl.Datetime("ms")).dt.to_string(pattern))


def _hours(seconds: Ints, pattern: str) -> _Piece:
    found, places = distinct(seconds // HOUR)
    return _Texts(pl.Series(found).cast(pl.String).str.zfill(1 if "-" in pattern else 2)), places


def _offsets(offsets: Ints, pattern: str) -> _Piece:
    found, places = distinct(offsets // 60)
    colon = ":" * (":" in pattern)
    spelled = [
        f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}{colon}{abs(minutes) % 60:02}"
        for minutes in found.tolist()
    ]
    return _Texts(pl.Series(spelled, dtype=pl.String)), places


def _fractions(fraction: Ints, places: int, decimals: int | None) -> _Piece:
    found, where = distinct(fraction)
    digits = "." + pl.Series(found).cast(pl.String).str.zfill(places)
    if decimals is None:
        return _Texts(digits.str.strip_chars_end("0").str.strip_suffix(".")), where
    return _Texts(digits.str.pad_end(decimals + 1, "0")), where
