"""Parse numeric times: Unix times, a spreadsheet's days, or plain numbers."""

import numpy as np

from tggan.model.core.arrays import Floats, Mask
from tggan.model.core.layout import TimeForm
from tggan.model.core.timeline import DAY
from tggan.model.options.reading import ReadOptions, TimeUnit
from tggan.model.reading.table import Table
from tggan.model.reading.times import TimeColumn
from tggan.model.reading.values.numbers import (
    decimals_of,
    has_decimal_comma,
    read_numbers,
    reads_better_with_comma,
    sample_numbers,
)
from tggan.model.time.restyling import SPREADSHEET_EPOCH

_PER_SECOND: dict[TimeUnit, int] = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_UNIT_NAMES = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
_UNIX = (1e8, 1e10)  # seconds, from 1973 to 2286
_SPREADSHEET = (18_264, 73_051)  # days, from 1950 to 2100
_CALENDAR = (-6.2e10, 2.534e11)  # seconds, from the year 5 to 9999
_COMPACT = r"^(19|20)\d\d(0[1-9]|1[0-2])((0[1-9]|[12]\d|3[01])(([01]\d|2[0-3])([0-5]\d){0,2})?)?$"


def is_compact_date(table: Table, column: int) -> bool:
    """Digits such as 20240506 and 20240506081500 and, if the name says so, months as 202405."""
    cells = table.sample[column].drop_nulls()
    monthly = bool(table.name(column).words & {"month", "date", "period"})
    matches = cells.str.contains(_COMPACT) & ((cells.str.len_bytes() > 6) | monthly)
    return matches.sum() > 0.9 * len(cells)


def is_numeric_time(table: Table, column: int, options: ReadOptions) -> bool:
    numbers = table.kinds[column] == "number"
    return numbers and bool(options.time_unit or not is_compact_date(table, column))


def find_unit(table: Table, column: int) -> TimeUnit:
    """Infer the unit from the magnitude of the column's numbers."""
    numbers = sample_numbers(table.sample[column]).drop_nulls().to_numpy()
    if not len(numbers):
        return "plain"
    shares = {unit: _within(numbers / size, _UNIX).mean() for unit, size in _PER_SECOND.items()}
    # A counter that starts at zero passes through the range of Unix times too.
    if sum(shares.values()) >= 0.5 and _within(numbers, (1e3, _UNIX[0])).mean() < 0.01 + (
        1 / len(numbers) if len(numbers) > 20 else 0
    ):
        return max(shares, key=shares.__getitem__)
    days = numbers[_within(numbers, _SPREADSHEET)]
    if len(days) < 0.9 * len(numbers):
        return "plain"
    on_seconds = (abs(days * DAY - np.rint(days * DAY)) < 0.01).all()
    fine = (days != days.round(3)).any()
    named = table.name(column).words & {"date", "datetime", "at"}
    return "spreadsheet" if named or (on_seconds and fine) else "plain"


def read_numeric_times(
    table: Table, column: int, unit: TimeUnit, options: ReadOptions
) -> TimeColumn:
    comma = options.decimal_comma
    if comma is None:
        comma = has_decimal_comma(table, column)
        if comma != reads_better_with_comma(table.sample[column]):
            table.unsettled.append("the decimal mark of the times (add decimal_comma)")
    numbers = read_numbers(table, column, comma)
    values = numbers.values
    decimals = decimals_of(values)
    if unit == "plain":
        wrong = abs(values) >= 2**63 - 2**11
        values[wrong] = np.nan
        form = TimeForm("number", decimals=decimals)
        return TimeColumn(values, numbers.unreadable | wrong, "a number", "plain", form)
    if unit == "spreadsheet":
        values = _spreadsheet_seconds(values)
        form, expected = TimeForm("spreadsheet", decimals=decimals), "a spreadsheet's date"
        wrong = np.zeros(len(values), bool)
    else:
        size = _PER_SECOND[unit]
        others = [other for other in _PER_SECOND.values() if other != size]
        wrong = np.any([_within(values, (_UNIX[0] * n, _UNIX[1] * n)) for n in others], axis=0)
        if options.time_unit:  # a small number may then be early in 1970
            wrong &= values > _UNIX[1] * size
        values /= size
        decimals = 0 if size > 10**3 else 6 if decimals is None else decimals
        form = TimeForm("unix", decimals=decimals, per_second=size)
        expected = f"a Unix time in {_UNIT_NAMES[unit]}, as the other rows are"
    wrong |= (values < _CALENDAR[0]) | (values >= _CALENDAR[1])
    values[wrong] = np.nan
    offsets = np.broadcast_to(0.0, len(values)) if form.kind == "unix" else None
    return TimeColumn(values, numbers.unreadable | wrong, expected, "calendar", form, offsets)


def _within(numbers: Floats, bounds: tuple[float, float]) -> Mask:
    return (numbers >= bounds[0]) & (numbers < bounds[1])


def _spreadsheet_seconds(days: Floats) -> Floats:
    """Whole seconds, unless a cell is written finely enough to show that there is more.

    Each cell is rounded on its own, so that one person's cannot change the times of the others.
    """
    seconds = (days - SPREADSHEET_EPOCH) * DAY
    tolerance = np.zeros(len(days))
    for decimals in (8, 7, 6, 5):
        tolerance[days.round(decimals) == days] = DAY * 10.0**-decimals
    whole = np.rint(seconds)
    return np.where(abs(seconds - whole) <= tolerance, whole, seconds.round(3))
