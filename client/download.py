"""Download bytes, and resume after a broken connection."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import IO

import httpx

from tggan.client.connection import Connection, pause
from tggan.client.errors import UnreachableError
from tggan.client.progress import bytes_bar

CHANGED = (
    "The download broke off, and the service then sent different data. Remove any .part file, and "
    "start again."
)


class Download:
    """A stored result is asked for from where it broke off.

    A stream has no ranges, but its seed gives the same bytes. So it is asked for again, and the
    part that was already passed on is checked and dropped.
    """

    def __init__(
        self,
        connection: Connection,
        request: Callable[[dict[str, str]], httpx.Response],
        start: int = 0,
    ) -> None:
        """`request` takes headers, and opens a response with the same content each time."""
        self._connection, self._request, self._position = connection, request, start
        self._checksum = 0

    def __iter__(self) -> Iterator[bytes]:
        failures = 0
        while True:
            before = self._position
            try:
                yield from self._attempt()
                return
            except httpx.TransportError as error:
                failures = 0 if self._position > before else failures + 1
                if failures >= self._connection.retries:
                    raise UnreachableError(
                        f"The download broke off after {self._position:,} bytes and could not go "
                        f"on ({error}). The service's log may say why."
                    ) from error
                pause(failures)

    def write(self, file: IO[bytes], size: int | None = None) -> None:
        with bytes_bar("Downloading", size, self._connection.progress) as show:
            for piece in self:
                file.write(piece)
                show(self._position)

    def _attempt(self) -> Iterator[bytes]:
        headers = {"Accept-Encoding": "identity"}
        if self._position:
            headers["Range"] = f"bytes={self._position}-"
        with closing(self._request(headers)) as response:
            pieces = response.iter_bytes()
            if response.status_code != httpx.codes.PARTIAL_CONTENT and self._position:
                pieces = self._skip_received(pieces)
            for piece in pieces:
                self._checksum = zlib.crc32(piece, self._checksum)
                self._position += len(piece)
                yield piece

    def _skip_received(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        left, checksum, rest = self._position, 0, b""
        for piece in pieces:
            again, rest = piece[:left], piece[left:]
            left, checksum = left - len(again), zlib.crc32(again, checksum)
            if not left:
                break
        if left or checksum != self._checksum:
            raise UnreachableError(CHANGED)
        yield rest
        yield from pieces
