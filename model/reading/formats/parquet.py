"""Read Parquet. Numbers and timestamps keep their types, and other cells become text."""

import re
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from tggan.model.errors import InputError
from tggan.model.reading import limits
from tggan.model.reading.errors import ReadError, quoted
from tggan.model.reading.formats.parquet_batches import batches, used_columns
from tggan.model.reading.formats.raw_cells import RawCells, numbered
from tggan.model.reading.values.typed import as_text, keeps_its_type

_PER_SECOND = {None: 1 / 86_400, "ms": 10**3, "us": 10**6, "ns": 10**9}  # None for days
_CALENDAR = (-62_135_596_800, 253_402_300_800)  # seconds, from the year 1 to 9999
_LAST_NANOSECOND = 9.223e9  # seconds, just short of what 64 bits hold


def read_parquet(path: Path, packed: int) -> RawCells:
    """`packed` is the size of the upload, which may have been this file in an archive."""
    try:
        with pq.ParquetFile(path) as file:
            metadata, schema = file.metadata, file.schema_arrow
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise _damaged() from error
    limits.check_rows(metadata.num_rows)
    limits.check_columns(metadata.num_columns)
    limits.check_cells(metadata.num_rows * metadata.num_columns)
    flat = [field for field in schema if not pa.types.is_nested(field.type)]
    zones = [getattr(field.type, "tz", None) for field in flat]
    zone = next((zone for zone in zones if zone and "/" in zone), None)
    return RawCells(_frames(path, metadata, schema, packed), schema.names, "row", timezone=zone)


def _frames(
    path: Path, metadata: pq.FileMetaData, schema: pa.Schema, packed: int
) -> Iterator[pl.DataFrame]:
    line, used = 1, used_columns(schema)
    try:
        for batch in batches(path, metadata, used, packed):
            empty = pl.Series([], dtype=pl.String).extend_constant(None, len(batch))
            cells = {str(place): empty for place in range(len(schema))}
            for place, column in zip(used, batch.columns, strict=True):
                cells[str(place)] = _named_column(column.combine_chunks(), schema.names[place])
            yield numbered(pl.DataFrame(cells), line)
            line += len(batch)
    except (InputError, MemoryError):  # each may also be one of the errors below
        raise
    except (pa.ArrowException, pl.exceptions.PolarsError, OSError, ValueError) as error:
        raise _damaged() from error


def _named_column(array: pa.Array, name: str) -> pl.Series:
    try:
        return _column(array.cast(pa.string()) if pa.types.is_decimal256(array.type) else array)
    except pl.exceptions.PanicException as error:
        raise ReadError(
            f"Column {quoted(name)} has values of the type {quoted(str(array.type))} that cannot "
            "be read. Export it as text, or leave it out."
        ) from error


def _column(array: pa.Array) -> pl.Series:
    """Polars knows no zone such as +05:30."""
    if not (fixed := re.fullmatch(r"([+-])(\d\d):?(\d\d)", getattr(array.type, "tz", "") or "")):
        return _cells(pl.Series(array))
    sign, hours, minutes = fixed.groups()
    shift = timedelta(hours=int(hours), minutes=int(minutes)) * int(f"{sign}1")
    cells = pl.Series(array.cast(pa.timestamp(array.type.unit)))
    beyond = _beyond_calendar(cells)
    local = as_text(cells.set(beyond, None) + shift)
    return (local + f"{sign}{hours}:{minutes}").set(beyond, "infinity")


def _beyond_calendar(cells: pl.Series) -> pl.Series:
    """Databases write infinity for no end. It stays a cell that cannot be read."""
    unit = getattr(cells.dtype, "time_unit", None)
    seconds = cells.to_physical().cast(pl.Float64) / _PER_SECOND[unit]
    bounds = (-_LAST_NANOSECOND, _LAST_NANOSECOND) if unit == "ns" else _CALENDAR
    return ~seconds.is_between(*bounds).fill_null(True)


def _cells(cells: pl.Series) -> pl.Series:
    if isinstance(cells.dtype, pl.Datetime | pl.Date) and (beyond := _beyond_calendar(cells)).any():
        return as_text(cells.set(beyond, None)).set(beyond, "infinity")
    if cells.dtype == pl.Float64:
        return cells.fill_nan(None)
    return cells if keeps_its_type(cells) else as_text(cells)


def _damaged() -> ReadError:
    return ReadError(
        "The Parquet file is damaged or cut short. Upload it again; with curl, send it with "
        "--data-binary @FILE."
    )
