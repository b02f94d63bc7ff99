"""Turn validation errors into plain sentences."""

import difflib
from collections.abc import Collection, Mapping
from typing import Any

from tggan.service.http.problems import Fault

MOST_FAULTS = 20
LONGEST_QUOTE = 60

SEND_JSON = """Send a JSON object as the body, such as -d '{"name": "city"}'."""


def quote(value: object) -> str:
    text = str(value).encode(errors="replace").decode()
    return f'"{text[:LONGEST_QUOTE]}..."' if len(text) > LONGEST_QUOTE else f'"{text}"'


def nearest(name: str, known: Collection[str]) -> str | None:
    close = difflib.get_close_matches(name[:LONGEST_QUOTE].lower(), known, n=1)
    return close[0] if close else None


def unknown(kind: str, name: str, known: Collection[str]) -> str:
    """Refuse a name, and propose the nearest right one."""
    refusal = f"There is no {kind} {quote(name)}."
    if match := nearest(name, known):
        return f"{refusal} Did you mean {quote(match)}?"
    return f"{refusal} Use one of: {', '.join(known)}." if known else f"{refusal} Leave it out."


def describe(error: Mapping[str, Any]) -> Fault:
    """One of pydantic's errors. Its location starts with body, query, path or header."""
    field = ".".join(str(part) for part in error["loc"][1:])
    if error["type"] == "json_invalid":
        place = f"{error['ctx']['error']} at character {field}"
        return Fault(field=None, detail=f"The body is not JSON: {place}. {SEND_JSON}")
    if error["type"] == "explained":
        return Fault(field=field or None, detail=error["ctx"]["detail"])
    if not field:
        return Fault(field=None, detail=SEND_JSON)
    if error["type"] == "missing":
        return Fault(field=field, detail=f"{field} is missing. Add it to the {error['loc'][0]}.")
    rule = error["msg"].removeprefix("Value error, ").rstrip(".")
    subject, should, demand = rule.partition(" should ")
    if should and " " not in subject:
        return Fault(field=field, detail=f"{field} should {demand}.")
    return Fault(field=field, detail=f"{field}: {rule}.")
