"""Parse the Accept and Range headers."""

import re
from collections.abc import Mapping
from typing import TypeVar

from fastapi import Request
from werkzeug.datastructures import MIMEAccept
from werkzeug.http import parse_accept_header

from tggan.service.http.problems import Problem

Choice = TypeVar("Choice", bound=str)

ONE_RANGE = re.compile(r"bytes=(\d{0,20})-(\d{0,20})", re.IGNORECASE | re.ASCII)
# Neither format has one settled media type.
ALIASES = {
    **dict.fromkeys(("application/ndjson", "application/jsonl"), "application/x-ndjson"),
    **dict.fromkeys(
        ("application/parquet", "application/x-parquet"), "application/vnd.apache.parquet"
    ),
}


def choose_format(request: Request, offered: Mapping[str, Choice]) -> Choice:
    """The format that Accept prefers. `offered` is by media type, with the default first."""
    accept = request.headers.get("accept")
    if not accept:
        return next(iter(offered.values()))
    # Java sends "*/*; q=.2" by default, and Werkzeug drops a weight with no digit before its point.
    accept = accept.replace("=.", "=0.")
    wanted = [(_plain(name), quality) for name, quality in parse_accept_header(accept)]
    best = MIMEAccept(wanted).best_match(offered)
    if best is None:
        detail = f"No format fits the Accept header. Accept one of {', '.join(offered)}"
        raise Problem(406, f"{detail}, or add format={next(iter(offered.values()))}.", "format")
    return offered[best]


def _plain(media_type: str) -> str:
    """Without parameters such as a charset, and by the name that the service offers."""
    name = media_type.partition(";")[0].lower()
    return ALIASES.get(name, name)


def byte_range(header: str | None, size: int) -> range | None:
    """The bytes asked for. None means all of them, which RFC 9110 allows for any odd request."""
    match = ONE_RANGE.fullmatch(header or "")
    if match is None or not any(match.groups()):
        return None
    first, last = match.groups()
    if first and last and int(last) < int(first):
        return None
    if first:
        wanted = range(int(first), min(int(last) + 1, size) if last else size)
    else:
        wanted = range(max(size - int(last), 0), size)
    if not wanted:
        detail = f"The file has {size:,} bytes, so that range is empty. Ask for one inside it."
        raise Problem(416, detail, "Range", headers={"Content-Range": f"bytes */{size}"})
    return wanted
