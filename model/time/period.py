"""The `start` and `end` of a period."""

import math
from datetime import datetime

from tggan.model.core.layout import Axis
from tggan.model.errors import InputError

EPOCH = datetime(1970, 1, 1)

_EXPECTED = {
    "calendar": "a date such as 2024-05-01, or a local time such as 2024-05-01T08:00",
    "months": "a month such as 2024-05",
    "plain": "a number, since this data's times are plain numbers",
}


def parse_bound(text: str, axis: Axis, field: str | None = None) -> float:
    """A place on the axis. A date stands for its midnight."""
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
