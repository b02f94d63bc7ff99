"""Keep objects that are mostly arrays and frames on the local disk, and map them back in."""

import io
import mmap
import os
import pickle
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

import numpy as np
import polars as pl

T = TypeVar("T")
Place = tuple[Any, ...]  # a kind, an offset in the file, and what else it takes to read it
Places = dict[int, tuple[object, Place]]  # by id, which holds as long as the object is held

_POLARS = (pl.DataFrame, pl.Series)
LEAST_BYTES = 1024  # of an array that goes to the file
ALIGNMENT = 64


class Spill(Generic[T]):
    """The file has no name, so its rows are gone when the process is, however that ends.

    It holds only the bytes of arrays and frames. The pickles never leave this process's memory.
    """

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._file: IO[bytes] | None = None
        self._pickles: dict[int, bytes] = {}

    def __del__(self) -> None:
        self._close()

    def open(self, number: int, make: Callable[[int], T]) -> tuple[T, Callable[[], None]]:
        """The object, and a call that keeps it. That writes only what it has gained since."""
        places: Places = {}
        pickled = self._pickles.get(number)
        item = _Unpickler(pickled, places, self._file).load() if pickled else make(number)

        def keep() -> None:
            _Pickler(target := io.BytesIO(), places, self._write).dump(item)
            self._pickles[number] = target.getvalue()

        return item, keep

    def forget(self, number: int) -> None:
        self._pickles.pop(number, None)
        if not self._pickles:
            self._close()

    def _close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None

    def _write(self, part: Any) -> Place:
        file = self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        file.write(bytes(-file.seek(0, os.SEEK_END) % ALIGNMENT))
        start = file.tell()
        if isinstance(part, np.ndarray):
            file.write(np.ascontiguousarray(part).data)
            place: Place = "array", start, part.dtype.str, part.shape
        else:
            size = file.write(pl.DataFrame(part).write_ipc(None).getbuffer())
            place = "frame" if isinstance(part, pl.DataFrame) else "series", start, size
        file.flush()
        return place


class _Pickler(pickle.Pickler):
    def __init__(self, target: IO[bytes], places: Places, write: Callable[[Any], Place]) -> None:
        super().__init__(target)
        self._places, self._write = places, write

    def persistent_id(self, part: Any) -> Place | None:
        array = isinstance(part, np.ndarray) and not part.dtype.hasobject
        if not (array and part.nbytes >= LEAST_BYTES) and not isinstance(part, _POLARS):
            return None
        if id(part) not in self._places:
            self._places[id(part)] = part, self._write(part)
        return self._places[id(part)][1]


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickled: bytes, places: Places, file: IO[bytes] | None) -> None:
        super().__init__(io.BytesIO(pickled))
        # The map lasts as long as any array in it, and only the pages that are read take memory.
        self._mapped: Any = file and mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._places = places

    def persistent_load(self, place: Place) -> object:
        kind, start, *rest = place
        part: Any
        if kind == "array":
            part = np.ndarray(rest[1], rest[0], self._mapped, start)
        else:
            part = pl.read_ipc(self._mapped[start : start + rest[0]])
            part = part.to_series() if kind == "series" else part
        self._places[id(part)] = part, place
        return part
