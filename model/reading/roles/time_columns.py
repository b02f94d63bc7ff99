"""Find the start and end time columns by their names and values."""

from tggan.model.reading.errors import ReadError, call, listed, quoted
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.column_names import DURATION, END, PERSONAL, START
from tggan.model.reading.table import Table
from tggan.model.reading.times.colonless_clocks import (
    HOUR,
    colonless_clock_by_values,
    find_colonless_clock,
)
from tggan.model.reading.times.numeric import find_unit, is_compact_date
from tggan.model.reading.values.column_types import TEMPORAL
from tggan.model.reading.values.numbers import sample_numbers

# From the column that says most about when an edge was, to the one that says least.
_TIME_KINDS = ("timestamp", "date", "clock", "number", "period")


def find_times(table: Table, roles: Roles) -> None:
    mark_given_clocks(table, roles)
    _mark_colonless_clocks(table, roles)
    time_kinds = {
        c: time_kind
        for c in table.columns
        if c not in roles.taken and (time_kind := _time_kind(table, c))
    }
    ends = {column for column in time_kinds if _is_end(table, column, time_kinds)}
    if not roles.time:
        starts = {
            column: time_kind for column, time_kind in time_kinds.items() if column not in ends
        }
        named = [c for c in table.columns if c not in roles.taken and table.name(c).is_time]
        roles.time = _choose(table, starts or time_kinds, "time") or tuple(named[:1])
        _check_days(table, roles)
        _check_clocks(table, roles)
    elif [table.kinds[column] for column in roles.time] == ["clock"]:
        dates = {
            c: time_kind
            for c, time_kind in time_kinds.items()
            if time_kind == "date" and c not in ends
        }
        roles.time = (*_choose(table, dates, "time"), *roles.time)
    if (
        roles.time
        and not roles.end_time
        and roles.place is None
        and "end_time" not in roles.declined
    ):
        fine = any(_time_kind(table, column) in ("timestamp", "clock") for column in roles.time)
        like_start = {table.name(column).sideless for column in roles.time}
        left = {
            column: time_kinds[column]
            for column in sorted(ends - set(roles.time))
            if _is_plain_name(table, column) or table.name(column).sideless in like_start
        }
        end = _choose(table, left, "end_time")
        # A date alone, beside times of day, is the end of something else, such as a pass.
        if end and not (fine and left[end[-1]] in ("date", "number", "period")):
            roles.end_time = end


def mark_given_clocks(table: Table, roles: Roles) -> None:
    """The owner's word makes 7 or 815 a time of day beside a date, whatever its column's name."""
    for role in ("time", "end_time"):
        if len(pair := getattr(roles, role)) == 2:
            day, clock = sorted(pair, key=lambda column: not _holds_dates(table, column))
            if table.kinds[clock] != "clock" and colonless_clock_by_values(table.sample[clock]):
                table.kinds[clock] = "clock"
                setattr(roles, role, (day, clock))


def _holds_dates(table: Table, column: int) -> bool:
    kind = table.kinds[column]
    return kind in ("date", "timestamp") or (kind == "number" and is_compact_date(table, column))


def _mark_colonless_clocks(table: Table, roles: Roles) -> None:
    """Read 815 as a time of day only if there is a date column and no timestamp."""
    others = roles.taken - ({*roles.time, *roles.end_time} if len(roles.time) == 2 else set())
    bare = [c for c in table.columns if c not in others and find_colonless_clock(table, c)]
    time_kinds = {_time_kind(table, column) for column in table.columns if column not in bare}
    if "date" in time_kinds and not time_kinds & {"timestamp", "clock"}:
        for column in bare:
            table.kinds[column] = "clock"


def _check_clocks(table: Table, roles: Roles) -> None:
    """Refuse clock times in an unknown format, which would leave every edge at midnight."""
    if [_time_kind(table, column) for column in roles.time] != ["date"]:
        return
    for column in sorted(set(table.columns) - roles.taken):
        name, cells = table.name(column), table.sample[column].drop_nulls()
        named = name.has(HOUR | {"time"}) and _is_plain_name(table, column)
        if named and table.kinds[column] not in TEMPORAL and cells.n_unique() > 1:
            proposal = {"time": table.option(roles.time[0])}
            raise table.refusal(
                f"{table.title(column)} has times such as {quoted(cells[0])}. Write them as in "
                f"08:15 or, if the dates are enough, add {call(**proposal)} to the call.",
                options=proposal,
            )


def _check_days(table: Table, roles: Roles) -> None:
    """Refuse times of day without dates, which would merge all days into one."""
    if len(roles.time) != 1 or roles.sample is not None:
        return
    time = roles.time[0]
    for column in sorted(set(table.columns) - roles.taken):
        if table.name(column).words & {"day", "date", "weekday"} and _restarts_each_day(
            table, time, column
        ):
            proposal = {"sample": table.option(column)}
            raise table.refusal(
                f"{table.title(column)} holds no dates to go with the times of day. To make each "
                f"of its values a sample, add {call(**proposal)} to the call.",
                options=proposal,
                others=[{"time": table.option(time)}],
            )


def _restarts_each_day(table: Table, time: int, day: int) -> bool:
    if _time_kind(table, time) != "number":
        return table.kinds[time] == "clock"
    days = table.sample[day].gather(sample_numbers(table.sample[time]).arg_sort())
    return table.name(day).words == {"day"} and days.rle().len() > 2 * days.n_unique()


def _time_kind(table: Table, column: int) -> str | None:
    name, kind = table.name(column), table.kinds[column]
    if name.has(PERSONAL) or name.has(DURATION):
        return None
    if kind in TEMPORAL:
        return kind
    if kind != "number" or not (name.is_time or name.is_period or name.only(START, END)):
        return None
    cells = table.sample[column].drop_nulls()
    if is_compact_date(table, column):
        return "timestamp" if len(cells[0]) > len("20240506") else "date"
    unit = find_unit(table, column)
    if unit == "spreadsheet" and not cells.str.contains(r"[.,]\d*[1-9]").any():
        return "date"
    return "timestamp" if unit != "plain" else "period" if name.is_period else "number"


def _is_end(table: Table, column: int, time_kinds: dict[int, str]) -> bool:
    """Beside "starttime", "stoptime" is an end."""
    name = table.name(column)
    started = any(table.name(other).side == "start" for other in time_kinds)
    return name.side == "end" or (name.side is None and "stop" in name.words and started)


def _is_plain_name(table: Table, column: int) -> bool:
    name = table.name(column)
    return name.is_time or name.is_period or name.only(START, END)


def _choose(table: Table, time_kinds: dict[int, str], option: str) -> tuple[int, ...]:
    found = {
        time_kind: _preferred(
            table, [column for column in time_kinds if time_kinds[column] == time_kind]
        )
        for time_kind in _TIME_KINDS
    }
    stamps, dates, clocks, numbers, periods = found.values()
    minutes = [column for column in periods if "minute" in table.name(column).words]
    if dates and minutes and not stamps and all(table.name(c).has(HOUR) for c in clocks):
        raise _spread_error(table, [*dates, *clocks, *minutes], option)
    if dates and clocks and not any(_is_plain_name(table, column) for column in stamps):
        if len(dates) > 1 or len(clocks) > 1:
            pair = {option: f"{table.option(dates[0])},{table.option(clocks[0])}"}
            raise table.refusal(
                f"Several dates and clock times may be the {option}. For the first of each, add "
                f"{call(**pair)} to the call.",
                options=pair,
            )
        return dates[0], clocks[0]
    if len(periods) > 1 and not (stamps or dates or clocks or numbers):
        raise _spread_error(table, periods, option)
    best = stamps or dates or clocks or numbers or periods
    if not best:
        return ()
    if not stamps and numbers and best is not numbers:
        raise table.choice(best + numbers, option)
    if not _is_plain_name(table, best[0]) and (candidates := [*dates, *clocks, *numbers, *periods]):
        candidates = [c for c in candidates if c not in best and _is_plain_name(table, c)]
        if candidates:
            raise table.choice(candidates + best, option)
    return (_only(table, best, option),)


def _spread_error(table: Table, columns: list[int], option: str) -> ReadError:
    return table.refusal(
        f"The {option} is spread over {listed(table.names[column] for column in columns)}. "
        "Join them into one column, or name the one that is enough.",
        option,
    )


def _preferred(table: Table, columns: list[int]) -> list[int]:
    """Plain names such as "time" before others, and "start time" before "time"."""
    plain = [column for column in columns if _is_plain_name(table, column)] or columns
    return [column for column in plain if table.name(column).side] or plain


def _only(table: Table, columns: list[int], option: str) -> int:
    if len(columns) > 1:
        raise table.choice(columns, option)
    return columns[0]
