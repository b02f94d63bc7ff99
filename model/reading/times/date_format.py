"""Parse times written as text, and choose their date order and format."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Mask, distinct
from tggan.model.core.attributes import texts
from tggan.model.core.layout import Axis, TimeForm
from tggan.model.core.timeline import DAY, HOUR
from tggan.model.reading.errors import ReadError, quoted
from tggan.model.reading.table import Table
from tggan.model.reading.times import TimeColumn
from tggan.model.reading.times.clocks import ClockFormat, Clocks
from tggan.model.reading.times.date_parts import CLOCK, DateOrder, DatePart, parse_date_part
from tggan.model.reading.times.format_vote import FormatVote

_EPOCH = date(1970, 1, 1)
_NOON = 12 * HOUR
_LATEST_HOUR = 72  # of a service day

Readings = list[DatePart | None]


def choose_date_order(
    table: Table, columns: dict[int, Clocks], day_first: bool | None
) -> DateOrder:
    """Whether the day or the month comes first, judged by every date in the columns."""
    if day_first is not None:
        return "dmy" if day_first else "mdy"
    found = {
        around: column for column, clocks in columns.items() for around in clocks.around if around
    }
    days = {order: [_day(text, order) for text in found] for order in ("dmy", "mdy", "ymd")}
    pairs = list(zip(found, days["dmy"], days["mdy"], strict=True))
    only_day_first = [text for text, dmy, mdy in pairs if dmy and not mdy]
    only_month_first = [text for text, dmy, mdy in pairs if mdy and not dmy]
    either = [text for text, dmy, mdy in pairs if dmy and mdy and dmy != mdy]
    order: DateOrder = "dmy" if len(only_day_first) > len(only_month_first) else "mdy"

    def shown(text: tuple[str, str]) -> str:
        return quoted("".join(text).strip(" T,"))

    if only_day_first and only_month_first:
        one, other = only_day_first[0], only_month_first[0]
        raise ReadError(
            f"{table.title(found[one])} has dates with the day first, such as {shown(one)}, and "
            f"dates with the month first, such as {shown(other)}. Mend the file, or add "
            "day_first=true or day_first=false to see the lines.",
            "day_first",
        )
    if either and not only_day_first and not only_month_first:
        text = either[0]
        # The reading that keeps the dates closer together is proposed first.
        likelier = _span(days["dmy"]) <= _span(days["mdy"])
        readings = [_day(text, "dmy"), _day(text, "mdy")][:: 1 if likelier else -1]
        raise ReadError(
            f"{table.title(found[text])} has dates such as {shown(text)} that read as "
            f"{_day(text, 'mdy'):%B} or as {_day(text, 'dmy'):%B}. Add day_first=true or "
            "day_first=false.",
            options={"day_first": str(likelier).lower()},
            others=[{"day_first": str(not likelier).lower()}],
            meanings=[f"{day.day} {day:%B %Y}" for day in readings if day],
        )
    if days["ymd"].count(None) <= days[order].count(None) and (
        10 * _span(days["ymd"]) < _span(days[order])
    ):
        text = next(text for text in found if _day(text, order))
        raise ReadError(
            f"{table.title(found[text])} has dates such as {shown(text)} that may start or end "
            "with the year. Write years with four digits or, if the year is last, add "
            f"day_first={str(order == 'dmy').lower()}",
            "day_first",
        )
    return order


def read_text_times(table: Table, clocks: Clocks, order: DateOrder, vote: FormatVote) -> TimeColumn:
    readings = [around and parse_date_part(*around, order) for around in clocks.around]
    votes = vote.tally(clocks.place, len(readings))
    usual = _most_voted(readings, votes, _date_kind)
    kinds = np.array([each and _date_kind(each) for each in readings])
    others = [votes[kinds == kind].sum() for kind in {*kinds} - {usual, None}]
    if others and votes[kinds == usual].sum() - max(others) < 1.5:
        table.unsettled.append("whether the times are days, months or clock times (write one kind)")
    readings = [each if each and _date_kind(each) == usual else None for each in readings]

    def for_rows(value: Callable[[DatePart], float | None]) -> Floats:
        return np.array([each and value(each) for each in readings], float)[clocks.place]

    values = clocks.seconds
    if any(each and each.afternoon is not None for each in readings):
        afternoon = for_rows(lambda each: each.afternoon)
        halves = np.where(values < _NOON + HOUR, values % _NOON + afternoon * _NOON, np.nan)
        values = np.where(np.isnan(afternoon), values, halves)
    late = (values >= DAY) & (usual == "clock")
    if usual == "day":
        values[values >= _LATEST_HOUR * HOUR] = np.nan
    elif usual == "month":
        values[clocks.present] = np.nan
    values += for_rows(_position)
    empty = np.array([around is None for around in clocks.around])[clocks.place]
    zoned = any(each and each.offset is not None for each in readings)
    axis: Axis = "calendar" if usual == "day" else "months" if usual == "month" else "plain"
    return TimeColumn(
        values,
        np.isnan(values) & ~empty,
        {"month": "a month", "clock": "a clock time"}.get(usual or "", "a date or time"),
        axis,
        _form(clocks, readings, votes, vote, vote.many_have(late)),
        for_rows(lambda each: each.offset) if zoned else None,
        clock_only=usual == "clock",
        patterns=_own_patterns(clocks, readings, late),
    )


def _day(text: tuple[str, str], order: DateOrder) -> date | None:
    read = parse_date_part(*text, order)
    return read.day if read else None


def _span(days: list[date | None]) -> int:
    numbers = [day.toordinal() for day in days if day] or [0]
    return max(numbers) - min(numbers)


def _date_kind(read: DatePart) -> str:
    return "clock" if read.day is None else "month" if read.whole_month else "day"


def _position(read: DatePart) -> float:
    if read.day is None:
        return 0
    if read.whole_month:
        return (read.day.year - _EPOCH.year) * 12 + read.day.month - 1
    return (read.day - _EPOCH).days * DAY


def _most_voted(readings: Readings, votes: Floats, key: Callable[[DatePart], str]) -> str | None:
    counts: dict[str, float] = defaultdict(float)
    for read, count in zip(readings, votes.tolist(), strict=True):
        if read:
            counts[key(read)] += count
    return min(counts, key=lambda each: (-round(counts[each], 6), -len(each), each), default=None)


def _form(
    clocks: Clocks, readings: Readings, votes: Floats, vote: FormatVote, past_24: bool
) -> TimeForm:
    """The format that most people use. Only some dates show that leading zeros are left out."""

    def many_write(shown: list[bool]) -> bool:
        return any(shown) and vote.many_have(np.array(shown)[clocks.place])

    pattern = (
        _most_voted(readings, votes, lambda read: read.pattern.replace("%-", "%"))
        or "%Y-%m-%d" + CLOCK
    )
    for short in ("%-d", "%-m"):
        if many_write([read is not None and short in read.pattern for read in readings]):
            pattern = pattern.replace(short.replace("-", ""), short)
    if pattern.endswith("Z") and many_write([bool(read and read.offset) for read in readings]):
        pattern = pattern.removesuffix("Z") + "%:z"
    if not vote.many_have(clocks.present):
        return TimeForm("text", pattern.replace(CLOCK, ""), 0)
    return TimeForm("text", _with_clock(pattern, clocks.form, past_24), clocks.form.decimals)


def _with_clock(pattern: str, clock: ClockFormat, past_24: bool) -> str:
    if not clock.fields:
        return pattern.replace(CLOCK, "")
    if clock.mark != ":":
        pattern = pattern.replace("_", "")
    elif pattern.endswith(CLOCK) and pattern[-3:-1].startswith("%"):  # most rows are midnights
        pattern = pattern.replace(CLOCK, f" {CLOCK}")
    hours = "I" if "%p" in pattern.lower() else "q" if past_24 else "H"
    return pattern.replace(CLOCK, clock.pattern(hours))


def _own_patterns(clocks: Clocks, readings: Readings, late: Mask) -> pl.Series:
    """The pattern of each row, which is null where the row has no time."""
    dates = list(dict.fromkeys(read.pattern if read else "" for read in readings))
    number = {each: 16 * place for place, each in enumerate(dates)}
    codes = np.array([number[read.pattern if read else ""] for read in readings])[clocks.place]
    codes += 4 * clocks.fields + 2 * clocks.short.view(np.uint8) + late
    found, places = distinct(codes)

    def pattern(code: int) -> str | None:
        clock = replace(clocks.form, fields=code // 4 % 4, short_hours=bool(code & 2))
        around = dates[code // 16]
        return _with_clock(around, clock, bool(code & 1)) if around else None

    return texts([pattern(code) for code in found.tolist()], places)
