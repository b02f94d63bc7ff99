"""Receive a JSON body, a raw file or a multipart file, within limits and in flat memory."""

from codecs import BOM_UTF8
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import anyio
from anyio import to_thread
from fastapi import Request
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.types import Message

from tggan.service.http.problems import Problem
from tggan.service.http.validation import quote
from tggan.service.limits import MAX_JSON_BYTES, Limits, too_large

FORM = b"application/x-www-form-urlencoded"
SEND_FILE = "Send the file with curl --data-binary @trips.csv, or with -F file=@trips.csv."
BINARY = {"type": "string", "format": "binary"}

HEAD_BYTES = 64 * 1024


def file_body(example: str) -> dict[str, Any]:
    """The `openapi_extra` of a route that calls `receive_file`."""
    form = {"type": "object", "properties": {"file": BINARY}, "required": ["file"]}
    content = {
        "multipart/form-data": {"schema": form},
        "application/octet-stream": {"schema": BINARY},
        "text/csv": {"schema": {"type": "string"}, "example": example},
    }
    return {"requestBody": {"required": True, "content": content}}


def bounded(request: Request, limit: int, fix: str, stall_seconds: float) -> Request:
    """The same request, whose body may neither pass `limit` nor stall."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large(limit, fix)
    received = 0

    async def receive() -> Message:
        nonlocal received
        with anyio.move_on_after(stall_seconds):
            message = await request.receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise too_large(limit, fix)
            return message
        raise Problem(408, f"No byte came for {stall_seconds:g} seconds. Send the request again.")

    return Request(request.scope, receive)


def as_json(request: Request, limits: Limits) -> Request:
    """Take the body as JSON whatever its label, since `curl -d` labels JSON as a form."""
    others = [header for header in request.scope["headers"] if header[0] != b"content-type"]
    request.scope["headers"] = [*others, (b"content-type", b"application/json")]
    fix = "This call takes a small JSON object. Files go to POST /v1/datasets."
    return bounded(request, MAX_JSON_BYTES, fix, limits.max_stall_seconds)


async def receive_file(request: Request, path: Path, limits: Limits) -> str | None:
    """Write the body, or its multipart field `file`, to `path`. Gives the file's name, if sent."""
    fix = "Compress the file with gzip, or ask the operator to raise TGGAN_MAX_UPLOAD_BYTES."
    body = bounded(request, limits.max_upload_bytes, fix, limits.max_stall_seconds).stream()
    kind, parameters = parse_options_header(request.headers.get("content-type"))
    _, disposition = parse_options_header(request.headers.get("content-disposition"))
    name: str | None = unquote(disposition.get(b"filename", b"")) or None
    with path.open("w+b") as file:
        if kind.lower() == b"multipart/form-data":
            name = await _FilePart(file).receive(body, parameters.get(b"boundary", b""))
        else:
            async for piece in body:
                await to_thread.run_sync(file.write, piece)
        file.seek(0)
        head = file.read(HEAD_BYTES)
    if not head:
        raise Problem(422, f"The file is empty. {SEND_FILE}", "file")
    if kind == FORM and _lacks_line_ends(head):
        cause = "The file has no line ends, which is what curl -d does to it."
        raise Problem(422, f"{cause} {SEND_FILE}", "file")
    return name


def _lacks_line_ends(head: bytes) -> bool:
    """`curl -d @file` drops these three bytes, and only JSON can do without all of them."""
    is_json = head.removeprefix(BOM_UTF8).lstrip().startswith((b"[", b"{"))
    return not is_json and not any(byte in head for byte in b"\r\n\0")


class _FilePart:
    """Writes a multipart body's one part straight to a file.

    Starlette would spool a second copy, and `FormParser` holds a part with no file name in memory.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._header = self._value = b""
        self._disposition: dict[bytes, bytes] = {}
        self._parts = 0
        self._ended = False

    async def receive(self, body: AsyncIterator[bytes], boundary: bytes) -> str | None:
        try:
            parser = MultipartParser(
                boundary,
                {
                    "on_header_field": self._on_header,
                    "on_header_value": self._on_value,
                    "on_header_end": self._on_header_end,
                    "on_headers_finished": self._on_part,
                    "on_part_data": self._on_data,
                    "on_end": self._on_end,
                },
            )
            async for piece in body:
                await to_thread.run_sync(parser.write, piece)
        except FormParserError:
            raise Problem(400, f"The multipart body is malformed. {SEND_FILE}", "file") from None
        if not self._ended:
            raise Problem(400, f"The multipart body is cut short. {SEND_FILE}", "file")
        return self._disposition.get(b"filename", b"").decode(errors="replace") or None

    def _on_header(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def _on_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]

    def _on_header_end(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._disposition = parse_options_header(self._value)[1]
        self._header = self._value = b""

    def _on_part(self) -> None:
        field = self._disposition.get(b"name", b"").decode(errors="replace")
        if field != "file":
            raise Problem(
                422,
                f"The form has a field {quote(field)}. Send the file as the field file, and put "
                "options in the query, as in /v1/datasets?person=card_id.",
                field or "file",
            )
        self._parts += 1
        if self._parts > 1:
            raise Problem(422, "The form has several files. Send one in each call.", "file")

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        self._file.write(data[start:end])

    def _on_end(self) -> None:
        self._ended = True
