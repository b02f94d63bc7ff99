"""Parse the date, AM or PM, and UTC offset that stand around a cell's clock time.

A column has few distinct ones, however long it is, so they are parsed one by one.
"""

import re
from dataclasses import dataclass
from datetime import date
from typing import Literal

DateOrder = Literal["dmy", "mdy", "ymd"]

CLOCK = "\0"  # in a pattern, where the clock time goes

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_NAMES = {
    **{name: ("%B", number) for number, name in enumerate(_MONTHS.split(), 1)},
    **{name[:3]: ("%b", number) for number, name in enumerate(_MONTHS.split(), 1)},
    "sept": ("%b", 9),
    **dict.fromkeys(_WEEKDAYS.split(), ("%A", 0)),
    **{name[:3]: ("%a", 0) for name in _WEEKDAYS.split()},
}
_ORDINALS = ("st", "nd", "rd", "th")
_BETWEEN = {*" -/.,_年月日년월일", "t", "at", "of", CLOCK}
_TOKEN = re.compile(r"[0-9]+|[A-Za-z]+|.", re.DOTALL)
_AFTER = re.compile(
    r"(?:(?P<gap> ?)(?P<half>[AaPp])\.? ?[Mm]\b\.?)?"
    r"(?:(?P<space> ?)(?=[-+ZUG])(?P<utc>Z|UTC|GMT)?"
    r"(?:(?P<sign>[-+])(?P<hours>[01]?\d)(?P<colon>:?)(?P<minutes>[0-5]\d)?)?)?"
    r"(?: [A-Z]{1,3}T\b| UTC| ?\[[\w/+-]+\]| \([\w ]+\))?(?P<rest>(?:,? .*)?)"
)


@dataclass(frozen=True)
class DatePart:
    pattern: str
    day: date | None  # None if the cell has only a clock time
    whole_month: bool = False
    afternoon: bool | None = None  # None on a 24-hour clock
    offset: int | None = None


def looks_like_date(before: str, after: str) -> bool:
    return any(parse_date_part(before, after, order) for order in ("dmy", "mdy"))


def parse_date_part(before: str, after: str, order: DateOrder) -> DatePart | None:
    """`order` applies only where neither a month's name nor a leading year settles it."""
    found = _AFTER.fullmatch(after.replace("\u202f", " ").replace("\u00a0", " "))
    if found is None or CLOCK in before + after:
        return None
    read = _read_date(before.replace("\u00a0", " ") + CLOCK + found["rest"], order)
    if read is None:
        return None
    pattern, day, whole_month = read
    suffix, afternoon, offset = "", None, None
    if found["half"]:
        suffix = found["gap"] + ("%p" if found["half"].isupper() else "%P")
        afternoon = found["half"] in "Pp"
    if found["sign"]:
        offset = int(found["sign"] + "60") * (int(found["hours"]) * 60 + int(found["minutes"] or 0))
        bare = found["minutes"] and not found["colon"]
        suffix += found["space"] + (found["utc"] or "") + ("%z" if bare else "%:z")
    elif found["utc"]:
        suffix, offset = suffix + found["space"] + found["utc"], 0
    return DatePart(pattern.replace(CLOCK, CLOCK + suffix), day, whole_month, afternoon, offset)


def _read_date(text: str, order: DateOrder) -> tuple[str, date | None, bool] | None:
    if text == CLOCK:
        return text, None, False
    tokens = _TOKEN.findall(text)
    digits = [token for token in tokens if token.isascii() and token.isdigit()]
    months = [_NAMES[name][1] for token in tokens if (name := token.lower()) in _NAMES]
    months = [month for month in months if month]
    if len(digits) == 1 and len(digits[0]) in (6, 8) and not months:
        return _read_compact(text, digits[0])
    fields = _fields(digits, bool(months), order)
    if fields is None or len(months) > 1:
        return None
    numbers = dict(zip(fields, digits, strict=True))
    if len(numbers["y"]) not in (2, 4) or any(len(numbers.get(part, "")) > 2 for part in "md"):
        return None
    year = int(numbers["y"])
    if len(numbers["y"]) == 2:
        year += 2000 if year < 69 else 1900
    day = _valid(year, months[0] if months else int(numbers["m"]), int(numbers.get("d", 1)))
    pattern = _pattern(tokens, fields)
    return (pattern, day, "d" not in numbers) if day and pattern else None


def _read_compact(text: str, digits: str) -> tuple[str, date | None, bool] | None:
    day = _valid(int(digits[:4]), int(digits[4:6]), int(digits[6:] or 1))
    if day is None or text.removeprefix(digits).strip(" T_") != CLOCK:
        return None
    return text.replace(digits, "%Y%m%d"[: len(digits) - 2]), day, len(digits) == 6


def _fields(digits: list[str], named_month: bool, order: DateOrder) -> str | None:
    """Which of day, month and year each number is."""
    year_first = bool(digits) and len(digits[0]) == 4
    if named_month:
        return {1: "y", 2: "yd" if year_first else "dy"}.get(len(digits))
    if len(digits) == 2 and 4 in map(len, digits):
        return "ym" if year_first else "my"
    return None if len(digits) != 3 else "ymd" if year_first else order


def _pattern(tokens: list[str], fields: str) -> str | None:
    parts = iter(fields)
    pattern = ""
    for token in tokens:
        name = token.lower()
        if token.isascii() and token.isdigit():
            part = next(parts)
            year = "%Y" if len(token) == 4 else "%y"
            pattern += year if part == "y" else f"%{'-' * (len(token) == 1)}{part}"
        elif name in _NAMES:
            pattern += _NAMES[name][0]
        elif name in _BETWEEN:
            pattern += token
        elif name not in _ORDINALS:
            return None
    return pattern


def _valid(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None
