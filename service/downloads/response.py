"""A streaming response that breaks on failure, rechecks its key and drops stalled readers."""

import time
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from urllib.parse import quote

import anyio
from anyio import to_thread
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from tggan.service.dependencies import Service
from tggan.service.http.authentication import unauthorized
from tggan.service.http.problems import Problem
from tggan.store.backend.database import Database
from tggan.store.records import keys
from tggan.store.tables import KeyRow

RECHECK_SECONDS = 1.0
SLICE_BYTES = 256 * 1024


def attachment(name: str) -> dict[str, str]:
    """A user's text is escaped, so that it stays a file's name."""
    plain = "".join(c if c.isascii() and (c.isalnum() or c in ".-_") else "_" for c in name)
    exact = "" if plain == name else f"; filename*=UTF-8''{quote(name, safe='')}"
    return {"Content-Disposition": f'attachment; filename="{plain}"{exact}'}


class DownloadResponse(StreamingResponse):
    """The status is sent with the first piece, so a failure before it is a problem document.

    A failure after it breaks the connection. `check` raises once the key may no longer read.
    """

    def __init__(
        self,
        service: Service,
        key: KeyRow,
        pieces: AsyncGenerator[bytes],
        check: Callable[[Database], object],
        media_type: str,
        headers: Mapping[str, str],
        status_code: int = 200,
    ) -> None:
        super().__init__(pieces, status_code, headers, media_type)
        self._service, self._key, self._pieces, self._check = service, key, pieces, check
        self._checked = time.monotonic()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "HEAD":
            await self._start(send)
            await send({"type": "http.response.body"})
            return
        with self._service.streams.hold(self._key.id):
            await super().__call__(scope, receive, send)

    async def stream_response(self, send: Send) -> None:
        async with aclosing(self._pieces) as pieces:
            first = await anext(pieces, b"")
            await self._start(send)
            await self._send(send, first)
            async for piece in pieces:
                await self._send(send, piece)
        await send({"type": "http.response.body"})

    async def _start(self, send: Send) -> None:
        start = {"status": self.status_code, "headers": self.raw_headers}
        await send({"type": "http.response.start", **start})

    async def _send(self, send: Send, piece: bytes) -> None:
        """In slices, to distinguish a slow reader from a stalled one."""
        for at in range(0, len(piece), SLICE_BYTES):
            if time.monotonic() - self._checked > RECHECK_SECONDS:
                await to_thread.run_sync(self._recheck)
            with anyio.move_on_after(self._service.limits.max_stall_seconds) as waiting:
                body = memoryview(piece)[at : at + SLICE_BYTES]
                await send({"type": "http.response.body", "body": body, "more_body": True})
            if waiting.cancelled_caught:
                raise Problem(408, "The client stopped reading.")

    def _recheck(self) -> None:
        with self._service.store.read() as db:
            if not keys.usable(db, self._key.id):
                raise unauthorized("The key expired or was revoked during the download.")
            self._check(db)
        self._checked = time.monotonic()
