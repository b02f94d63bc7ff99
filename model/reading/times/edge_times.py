"""Read each edge's start and end in local time, from whichever columns hold them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.layout import Axis, TimeForm
from tggan.model.core.timeline import DAY
from tggan.model.options.reading import ReadOptions
from tggan.model.reading.bad_rows import BadRows
from tggan.model.reading.errors import counted, quoted
from tggan.model.reading.roles import Roles
from tggan.model.reading.table import Table
from tggan.model.reading.times import TimeColumn
from tggan.model.reading.times.clocks import read_clocks
from tggan.model.reading.times.date_format import choose_date_order, read_text_times
from tggan.model.reading.times.format_vote import FormatVote
from tggan.model.reading.times.numeric import find_unit, is_numeric_time, read_numeric_times
from tggan.model.reading.times.time_zone import LocalTime, local_time
from tggan.model.time.window_options import day_start


@dataclass(frozen=True)
class EdgeTimes:
    starts: Floats  # NaN where the row is faulty
    ends: Floats | None  # NaN where unknown
    axis: Axis
    local: LocalTime
    forms: dict[int, TimeForm]  # by column
    vote: FormatVote
    patterns: dict[int, pl.Series]  # by column of text: each row's own
    # Where the zone is inferred from the cells: the start and any end, as each cell states them.
    own: list[TimeColumn]


def read_edge_times(
    table: Table, roles: Roles, options: ReadOptions, bad_rows: BadRows, vote: FormatVote
) -> EdgeTimes:
    read = _read_columns(table, list(dict.fromkeys([*roles.time, *roles.end_time])), options, vote)
    for column, parsed in read.items():
        bad_rows.unreadable(column, parsed.unreadable, parsed.expected)
        if column in roles.time:
            bad_rows.empty(column, np.isnan(parsed.values) & ~parsed.unreadable)
    start = _joined(table, roles.time, read, "time")
    end = _end(table, roles, read, start) if roles.end_time else None
    timed = {roles.time[-1]: start} | ({roles.end_time[-1]: end} if end else {})
    local = local_time(table, timed, options, bad_rows, vote)
    starts = local.of(start)
    ends = _checked_ends(table, roles, starts, local.of(end)) if end else None
    forms = _with_service_day(read, roles, day_start(options))
    patterns = {c: each.patterns for c, each in read.items() if each.patterns is not None}
    inferred = start.axis == "calendar" and not local.stated and bool(patterns)
    own = [start, *([end] if end else [])] if inferred else []
    return EdgeTimes(starts, ends, start.axis, local, forms, vote, patterns, own)


def _read_columns(
    table: Table, columns: list[int], options: ReadOptions, vote: FormatVote
) -> dict[int, TimeColumn]:
    numeric = []
    for column in columns:
        kind, cells = table.kinds[column], table.sample[column].drop_nulls()
        if kind == "text":
            raise table.refusal(
                f"{table.title(column)} holds no times: it starts with {quoted(cells[0])}. Name "
                "another, or write times as in 2024-05-06 08:15:00.",
                "time" if column == columns[0] else "end_time",
            )
        if is_numeric_time(table, column, options):
            numeric.append(column)
    clocks = {
        column: read_clocks(table, column, vote) for column in columns if column not in numeric
    }
    order = choose_date_order(table, clocks, options.day_first)
    read = {column: read_text_times(table, each, order, vote) for column, each in clocks.items()}
    for column in numeric:
        unit = options.time_unit or find_unit(table, column)
        if not options.time_unit and unit in ("plain", "spreadsheet"):  # an end is like its start
            unit = first if (first := find_unit(table, numeric[0])) == "spreadsheet" else "plain"
        read[column] = read_numeric_times(table, column, unit, options)
    return read


def _joined(
    table: Table, columns: tuple[int, ...], read: dict[int, TimeColumn], option: str
) -> TimeColumn:
    """One column as it is, or a date column with its clock times."""
    if len(columns) == 1:
        return read[columns[0]]
    day, clock = (read[column] for column in columns)
    if day.axis != "calendar" or not clock.clock_only:
        raise table.refusal(
            f"Two columns for {option} must be a date and a clock time such as 08:15.", option
        )
    return replace(clock, values=day.values // DAY * DAY + clock.values, axis="calendar")


def _end(table: Table, roles: Roles, read: dict[int, TimeColumn], start: TimeColumn) -> TimeColumn:
    end = _joined(table, roles.end_time, read, "end_time")
    if len(roles.end_time) == 1 and end.clock_only and (start.clock_only or start.axis != "plain"):
        day = read[roles.time[0]].values // DAY * DAY if start.axis == "calendar" else 0
        values = day + end.values
        # Far before its start, an end is on the next day. Slightly before, it is an error.
        values += DAY * (values < start.values - DAY / 12)
        return replace(end, values=values, axis=start.axis)
    if end.axis != start.axis or table.kinds[roles.end_time[0]] == "empty":
        raise table.refusal(
            f"{table.title(roles.end_time[0])} does not hold the same kind of time as "
            f"{quoted(table.names[roles.time[0]])}. Name another end_time, or add end_time=none.",
            options={"end_time": "none"},
        )
    return end


def _checked_ends(table: Table, roles: Roles, starts: Floats, ends: Floats) -> Floats:
    """An end before its start is unknown. That happens when clocks go back, so the row stays."""
    early = np.flatnonzero(ends < starts)
    if len(early) > max(int((ends >= starts).sum()), 2):
        swapped = {
            "time": ",".join(map(table.option, roles.end_time)),
            "end_time": ",".join(map(table.option, roles.time)),
        }
        raise table.refusal(
            f"Most edges end before they start, as on {table.line_list(early)}. Swap time and "
            "end_time, or add end_time=none.",
            options=swapped,
            others=[{"end_time": "none"}],
        )
    if len(early):
        ends[early] = np.nan
        table.notes.append(
            f"The end is before the start in {counted(len(early), 'row')} "
            f"({table.line_list(early)}). Those rows are kept, with the end unknown."
        )
    return ends


def _with_service_day(
    read: dict[int, TimeColumn], roles: Roles, day_starts: int
) -> dict[int, TimeForm]:
    """Where hours pass 24, a date column names the service day, which ends when the next starts."""
    forms = {column: parsed.form for column, parsed in read.items()}
    bare = [column for column, parsed in read.items() if parsed.clock_only]
    if len(roles.time) == 1 or not any("q" in forms[column].pattern for column in bare):
        return forms
    # An end with its own date in one cell is an ordinary timestamp.
    columns = [*roles.time, *(c for c in roles.end_time if len(roles.end_time) == 2 or c in bare)]
    return forms | {
        c: replace(forms[c], pattern=forms[c].pattern.replace("H", "q"), rollover=day_starts)
        for c in columns
    }
