"""Detect columns derived from the times, such as durations. They are rebuilt, not modelled."""

import numpy as np

from tggan.model.core.arrays import Floats
from tggan.model.core.layout import Role, TimeForm
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.column_names import DURATION, SECONDS, TIME, ColumnName
from tggan.model.reading.table import Table
from tggan.model.reading.times.clocks import split_clock
from tggan.model.reading.times.edge_times import EdgeTimes
from tggan.model.reading.values.numbers import decimals_of, parse_numbers
from tggan.model.time.formatting import format_times

_AGREEMENT = 0.95
_MOST_COMPARED = 2000
_MEASURED = ("number", "clock")
UNITS = ((1, 1), (60, 1), (3600, 1), (86_400, 1), (1, 1000))  # (seconds, per second)
_PARTS = {
    "date": ("%Y-%m-%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%-m/%-d/%Y", "%d.%m.%Y", "%Y-%m"),
    "weekday dow day": ("%A", "%a", "%u", "%w", "%-w"),
    "day": ("%-d", "%d", "%-j", "%Y-%m-%d"),
    "week": ("%-V", "%V"),
    "month": ("%-m", "%m", "%B", "%b", "%Y-%m", "%Y%m"),
    "year": ("%Y",),
    "hour": ("%-H", "%H", "%H:00"),
    "minute": ("%-M", "%M"),
    "time": ("%H:%M:%S", "%H:%M", "%-H:%M"),
}


def duration_form(table: Table, column: int, edge_times: EdgeTimes) -> TimeForm | None:
    """The column's format, if it holds the time from start to end."""
    name = table.name(column)
    if (
        edge_times.ends is None
        or edge_times.axis == "months"
        or table.kinds[column] not in _MEASURED
    ):
        return None
    starts, ends = edge_times.starts[table.sample_rows], edge_times.ends[table.sample_rows]
    lengths = ends - starts
    # Times may be cut to the minute where durations are not, or be taken by another clock.
    on_minutes = edge_times.axis == "calendar" and not np.nan_to_num(starts % 60).any()
    tolerance = 60.0 if on_minutes else 10.0 if edge_times.axis == "calendar" else 0.0
    if table.kinds[column] == "clock":
        clocks = split_clock(table.sample[column])["seconds"].to_numpy()
        with_seconds = table.sample[column].str.contains(":.*:").fill_null(False).to_numpy()
        pattern = "%q:%M" + ":%S" * edge_times.vote.many_have(table.sample_rows[with_seconds])
        return TimeForm("text", pattern, 0) if _agree(clocks, lengths, tolerance) else None
    named = name.has(DURATION | TIME | frozenset(SECONDS))
    known = lengths[np.isfinite(lengths)]
    spread = np.ptp(np.quantile(known, [0.1, 0.9])) if len(known) else 0
    for decimal_comma in (False, True):
        values = parse_numbers(table.sample[column], decimal_comma).to_numpy()
        decimals = decimals_of(values)
        for seconds, per_second in UNITS:
            unit = seconds / per_second
            slack = max(tolerance, unit * 10.0 ** -(9 if decimals is None else decimals))
            conclusive = named or spread > 3 * slack
            if conclusive and _agree(values * unit, lengths, slack) and (values > 0).any():
                return TimeForm("number", decimals=decimals, seconds=seconds, per_second=per_second)
    return None


def may_imply_end(roles: Roles, edge_times: EdgeTimes) -> bool:
    lacking = edge_times.ends is None and "end_time" not in roles.declined
    return lacking and edge_times.axis == "calendar" and roles.place is None


def implied_ends(starts: Floats, lengths: Floats, form: TimeForm) -> Floats:
    return starts + np.where(abs(lengths - 5e7) <= 5e7, lengths * form.seconds, np.nan)


def part_patterns(name: ColumnName) -> list[str]:
    """How a column of this name may spell a part of a time."""
    named = (each for words, each in _PARTS.items() if name.words & set(words.split()))
    return list(dict.fromkeys(pattern for each in named for pattern in each))


def stated_unit(name: ColumnName) -> int | None:
    """The seconds in one unit of a column such as "duration_min"."""
    units = [SECONDS[word] for word in name.words if word in SECONDS]
    plain = name.only(DURATION, frozenset(SECONDS), frozenset({"time", "in"})) and name.has(
        DURATION
    )
    return units[0] if plain and len(units) == 1 else None


def time_part(table: Table, column: int, edge_times: EdgeTimes) -> tuple[Role, TimeForm] | None:
    """The role and format of a column that holds part of a time, such as its weekday."""
    patterns = part_patterns(table.name(column))
    if edge_times.axis != "calendar" or not patterns:
        return None
    cells = table.sample[column][:: table.sample[column].len() // _MOST_COMPARED + 1]
    rows = table.sample_rows[:: len(table.sample_rows) // _MOST_COMPARED + 1]
    sides: dict[Role, Floats | None] = {
        "time_part": edge_times.starts,
        "end_time_part": edge_times.ends,
    }
    for role in reversed(sides) if table.name(column).side == "end" else sides:
        if (times := sides[role]) is None:
            continue
        known = np.isfinite(times[rows])
        for pattern in patterns:
            form = TimeForm("text", pattern, 0)
            spelled = format_times(times[rows][known], form)
            if (spelled == cells.filter(known)).sum() >= 0.99 * len(spelled) > 0:
                return role, form
    return None


def _agree(values: Floats, lengths: Floats, slack: float) -> bool:
    both = np.isfinite(values) & np.isfinite(lengths)
    close = abs(values[both] - lengths[both]) <= slack
    return bool(both.any() and close.mean() >= _AGREEMENT)
