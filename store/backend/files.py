"""File storage with atomic writes, in a folder or an S3-compatible store."""

import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from io import BytesIO, RawIOBase
from pathlib import Path
from typing import Any, BinaryIO, cast
from urllib.parse import urlsplit
from urllib.request import url2pathname

import obstore
from obstore.store import LocalStore, S3Store

from tggan.store.backend import s3
from tggan.store.backend.outages import storage_errors
from tggan.store.errors import DiskFullError
from tggan.store.settings import Settings

MARKERS = "installations"  # holds an empty file for each database that uses this storage
RESERVED_BYTES = 64 << 20
PIECE_BYTES = 1 << 20
PARTS_AT_ONCE = 2
LEAST_RANGE_BYTES, MOST_READ_AHEAD = 64 << 10, 8 << 20


def free_bytes(folder: Path, reserves: int = 1) -> int:
    """On the folder's disk, less so many times what is kept free."""
    disk = shutil.disk_usage(folder)
    return disk.free - reserves * min(RESERVED_BYTES, disk.total // 10)


class _Ranges(RawIOBase):
    """A file in the object store, read with range requests that double while it is read in order.

    A BufferedReader would not do: Arrow seeks to the end before each of its many small reads.
    """

    def __init__(self, store: LocalStore | S3Store, name: str, size: int) -> None:
        self._store, self._name, self._size, self._at = store, name, size, 0
        self._held, self._held_at = memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def readall(self) -> bytes:
        return self.read(max(self._size - self._at, 0)) or b""

    def readinto(self, buffer: Any) -> int:
        size = max(min(len(buffer), self._size - self._at), 0)
        if size:
            buffer[:size] = self._ahead(size)[:size]
        self._at += size
        return size

    def _ahead(self, least: int) -> memoryview:
        into, held = self._at - self._held_at, len(self._held)
        if 0 <= into <= held - least:
            return self._held[into:]
        in_order = 0 <= into <= 2 * held
        length = max(least, LEAST_RANGE_BYTES, min(2 * held * in_order, MOST_READ_AHEAD))
        with storage_errors():
            found = self._store.get_range(
                self._name, start=self._at, end=min(self._at + length, self._size)
            )
        self._held, self._held_at = memoryview(found), self._at
        return self._held


class Files:
    """A name is a path with slashes. Reading one that is missing raises FileNotFoundError."""

    def __init__(self, settings: Settings) -> None:
        url = settings.storage_url or str(settings.home / "files")
        self._root: Path | None = None
        self._s3: s3.Clients | None = None
        self._store: LocalStore | S3Store
        self._reader: LocalStore | S3Store
        if url.startswith("s3://"):
            self._s3 = s3.Clients(url)
            self._store, self._reader = self._s3.sending(0), self._s3.reader
        else:
            path = url2pathname(urlsplit(url).path) if url.startswith("file://") else url
            self._root = Path(path).expanduser().absolute()
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._store = self._reader = LocalStore(self._root)

    def put(self, name: str, content: bytes | Path, durable: bool = True) -> None:
        """A durable file survives a power cut from the moment that this returns."""
        with storage_errors():
            size = content.stat().st_size if isinstance(content, Path) else len(content)
            self.require_space(size)
            part = self._part_bytes(size)
            # A folder takes bytes in one write. Parts would each be copied first.
            whole = size <= part or (self._root is not None and not isinstance(content, Path))
            self._writer(min(size, part)).put(
                name,
                content,
                use_multipart=not whole,
                chunk_size=part,
                max_concurrency=PARTS_AT_ONCE,
            )
            if durable:
                self._flush(name)

    def put_pieces(self, name: str, pieces: Iterable[bytes], most: int) -> int:
        """Write a file of at most about `most` bytes, a few parts at a time, and give its size."""
        size, part = 0, self._part_bytes(most)
        writer = obstore.open_writer(
            self._writer(part), name, buffer_size=part, max_concurrency=PARTS_AT_ONCE
        )
        for piece in pieces:
            size += len(piece)
            with storage_errors():
                self.require_space(len(piece))
                writer.write(piece)
        with storage_errors():
            writer.close()
            self._flush(name)
        return size

    def get(self, name: str) -> bytes:
        with storage_errors():
            return self._reader.get(name).bytes().to_bytes()

    def size(self, name: str) -> int:
        with storage_errors():
            return self._store.head(name)["size"]

    def open(self, name: str) -> BinaryIO:
        """It can be read to its end, however slowly, even if it is deleted meanwhile."""
        with storage_errors():
            return (self._root / name).open("rb") if self._root else BytesIO(self.get(name))

    def seekable(self, name: str) -> BinaryIO:
        """Little more than the bytes that are read is fetched."""
        with storage_errors():
            if self._root:
                return (self._root / name).open("rb")
            return cast(BinaryIO, _Ranges(self._reader, name, self.size(name)))

    def pieces(self, name: str, start: int, stop: int) -> Iterator[bytes]:
        """The bytes from `start` up to `stop`. No connection stays open for a slow reader."""
        for at in range(start, stop, PIECE_BYTES):
            with storage_errors():
                piece = self._reader.get_range(name, start=at, end=min(at + PIECE_BYTES, stop))
            yield piece.to_bytes()

    def put_folder(self, folder: str, source: Path) -> None:
        for path in source.iterdir():
            self.put(f"{folder}/{path.name}", path)

    def names(self, folder: str) -> list[str]:
        """Every file under a folder, at any depth."""
        return sorted(self._written(folder))

    def last_written(self, folder: str) -> float:
        """When anything under a folder was, finished or not."""
        if self._root and (self._root / folder).exists():
            inside = (self._root / folder).rglob("*")
            return max(path.stat().st_mtime for path in (self._root / folder, *inside))
        return max(self._written(folder).values(), default=time.time())

    def folders(self, folder: str) -> list[str]:
        with storage_errors():
            return list(self._store.list_with_delimiter(folder)["common_prefixes"])

    def delete(self, name: str) -> None:
        with storage_errors():
            self._store.delete(name)

    def delete_folder(self, folder: str) -> None:
        if self._root:
            # This also takes the half-written files of a killed process, which no listing shows.
            shutil.rmtree(self._root / folder, ignore_errors=True)
        elif names := self.names(folder):
            with storage_errors():
                self._store.delete(names)

    def require_space(self, size: int) -> None:
        """Files stop short of a full disk, so that a database beside them can record why."""
        if (free := self.free_bytes()) is not None and free < size:
            raise DiskFullError

    def free_bytes(self, reserves: int = 1) -> int | None:
        """None for an object store, which has no end."""
        return free_bytes(self._root, reserves) if self._root else None

    def _part_bytes(self, size: int) -> int:
        return s3.part_bytes(size if self._s3 else 0)

    def _writer(self, request_bytes: int) -> LocalStore | S3Store:
        return self._s3.sending(request_bytes) if self._s3 else self._store

    def _written(self, folder: str) -> dict[str, float]:
        with storage_errors():
            listed = self._store.list(folder).collect()
        return {file["path"]: file["last_modified"].timestamp() for file in listed}

    def _flush(self, name: str) -> None:
        if self._root:
            # Windows opens no folder, and flushes only a file that is open for writing.
            windows = sys.platform == "win32"
            for path in (Path(name), *(() if windows else Path(name).parents)):
                descriptor = os.open(self._root / path, os.O_RDWR if windows else os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)
