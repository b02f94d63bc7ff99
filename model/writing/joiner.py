"""Join encoded chunks into one streamed file."""

from io import BytesIO

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from tggan.model.core.dataset import POINT_KEYS
from tggan.model.core.schema import Schema
from tggan.model.generation.rows import to_rows
from tggan.model.time import restyle
from tggan.model.writing.encoders import arrow_stream
from tggan.model.writing.formats import Format
from tggan.model.writing.numeric import numeric
from tggan.model.writing.safe_csv import csv_header
from tggan.model.writing.typed import typed

# Room for thousands of node names, while Parquet soon gives up on a column of ids or times.
DICTIONARY_BYTES = 2**17


class Joiner:
    """The file is what `add` returns for each chunk in order, then what `finish` returns."""

    def __init__(self, schema: Schema, format: Format) -> None:
        self._file: _Lines | _Array | _Parquet
        if format == "csv":
            self._file = _Lines(csv_header(restyle(_no_rows(schema), schema.layout).columns))
        elif format == "parquet":
            self._file = _Parquet(typed(_no_rows(schema), schema.layout))
        elif format == "numeric":
            self._file = _Parquet(numeric(_no_rows(schema), schema))
        elif format in ("json", "graphs_json"):
            self._file = _Array()
        else:
            self._file = _Lines(b"")

    def add(self, chunk: bytes) -> bytes:
        return self._file.add(chunk) if chunk else b""

    def finish(self) -> bytes:
        return self._file.finish()


class _Lines:
    def __init__(self, header: bytes) -> None:
        self._unsent = header

    def add(self, chunk: bytes) -> bytes:
        header, self._unsent = self._unsent, b""
        return header + chunk

    def finish(self) -> bytes:
        return self._unsent


class _Array:
    def __init__(self) -> None:
        self._open = False

    def add(self, chunk: bytes) -> bytes:
        was_open, self._open = self._open, True
        return chunk if was_open else b"[" + chunk.removeprefix(b",")

    def finish(self) -> bytes:
        return b"\n]\n" if self._open else b"[]\n"


class _Parquet:
    """Each chunk is a row group."""

    def __init__(self, empty: pl.DataFrame) -> None:
        self._empty = empty
        self._unsent = BytesIO()
        self._writer: pq.ParquetWriter | None = None

    def add(self, chunk: bytes) -> bytes:
        table = pa.ipc.open_stream(chunk).read_all()
        if self._writer is None:
            self._writer = pq.ParquetWriter(
                self._unsent, table.schema, dictionary_pagesize_limit=DICTIONARY_BYTES
            )
        self._writer.write_table(table)
        return self._drain()

    def finish(self) -> bytes:
        start = b"" if self._writer else self.add(arrow_stream(self._empty))
        assert self._writer is not None
        self._writer.close()
        return start + self._drain()

    def _drain(self) -> bytes:
        written = self._unsent.getvalue()
        self._unsent.seek(0)
        self._unsent.truncate()
        return written


def _no_rows(schema: Schema) -> pl.DataFrame:
    rows = to_rows(schema, schema.no_samples(), np.random.default_rng(0))
    if schema.places is None:
        return rows
    kinds: dict[str, type[pl.DataType]] = dict.fromkeys(POINT_KEYS, pl.Float64)
    stations = schema.layout.having("source_station", "target_station")
    kinds |= {each.key: pl.String for each in stations}
    if detours := schema.places.detours:
        kinds["distance"] = pl.Float64 if detours.decimals else pl.Int64
    return rows.with_columns(pl.Series(key, dtype=kind) for key, kind in kinds.items())
