"""Upload a file or a data frame."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase, RawIOBase
from pathlib import Path
from typing import IO, Any, Protocol
from urllib.parse import quote

import httpx

from tggan.client.connection import Connection, Json
from tggan.client.errors import UsageError
from tggan.client.progress import bytes_bar

PIECE_BYTES = 1024 * 1024
LONGEST_NAME = 100


class PolarsFrame(Protocol):
    def write_parquet(self, file: Any, /) -> Any: ...


class PandasFrame(Protocol):
    def to_parquet(self, path: Any, /) -> Any: ...


Table = str | os.PathLike[str] | IO[bytes] | PolarsFrame | PandasFrame


def send_table(connection: Connection, method: str, path: str, table: Table, params: Json) -> Json:
    return dict(table_response(connection, method, path, table, params).json())


def table_response(
    connection: Connection, method: str, path: str, table: Table, params: Json
) -> httpx.Response:
    with _opened(table) as file:
        size = file.seek(0, os.SEEK_END)
        with bytes_bar("Uploading", size, connection.progress) as show:
            headers = {"Content-Type": "application/octet-stream", "Content-Length": str(size)}
            if name := name_of(table):
                headers["Content-Disposition"] = f'attachment; filename="{quote(name)}"'
            body = _Body(file, show)
            return connection.send(method, path, params=params, headers=headers, content=body)


@contextmanager
def _opened(table: Table) -> Iterator[IO[bytes]]:
    """A file that can be read more than once. A frame or a pipe is copied to one."""
    if isinstance(table, str | os.PathLike) and Path(table).is_file():
        with Path(table).open("rb") as file:
            yield file
        return
    with tempfile.TemporaryFile() as copy:
        if isinstance(table, str | os.PathLike):
            with Path(table).open("rb") as pipe:
                shutil.copyfileobj(pipe, copy)
        elif hasattr(table, "write_parquet"):
            table.write_parquet(copy)
        elif hasattr(table, "to_parquet"):
            _with_index_as_columns(table).to_parquet(copy, index=False)
        elif isinstance(table, RawIOBase | BufferedIOBase):
            shutil.copyfileobj(table, copy)
        else:
            raise UsageError(
                "Give a path, a binary file, or a pandas or Polars frame, not "
                f"{type(table).__name__}."
            )
        yield copy


def _with_index_as_columns(frame: Any) -> Any:
    """A named index is data, often the time. An unnamed one is only the rows' numbers."""
    return frame.reset_index(drop=not any(frame.index.names)).rename(columns=str)


class _Body:
    """Each pass starts at the beginning, so that a request can be sent again."""

    def __init__(self, file: IO[bytes], show: Callable[[int], None]) -> None:
        self._file, self._show = file, show

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(0)
        while piece := self._file.read(PIECE_BYTES):
            yield piece
            self._show(self._file.tell())


def name_of(table: Table) -> str | None:
    """Of a path, without its suffixes."""
    if not isinstance(table, str | os.PathLike):
        return None
    stem = Path(table).name.partition(".")[0][:LONGEST_NAME]
    return "".join(c if c.isprintable() and c != "@" else "_" for c in stem).strip() or None
