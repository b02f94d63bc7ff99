"""Read Parquet. Numbers and timestamps keep their types, and other cells become text."""

import re
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from tggan.model.reading import limits
from tggan.model.reading.errors import ReadError
from tggan.model.reading.formats.raw_cells import BATCH_CELLS, RawCells, numbered
from tggan.model.reading.values.typed import as_text, keeps_its_type

_PER_SECOND = {None: 1 / 86_400, "ms": 10**3, "us": 10**6, "ns": 10**9}  # None for days
_CALENDAR = (-62_135_596_800, 253_402_300_800)  # seconds, from the year 1 to 9999
_LAST_NANOSECOND = 9.223e9  # seconds, just short of what 64 bits hold


def read_parquet(path: Path) -> RawCells:
    try:
        metadata = pq.read_metadata(path)
        schema = metadata.schema.to_arrow_schema()
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise _damaged() from error
    limits.check_rows(metadata.num_rows)
    limits.check_columns(metadata.num_columns)
    limits.check_cells(metadata.num_rows * metadata.num_columns)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    limits.check_unpacked(sum(group.total_byte_size for group in groups), path.stat().st_size)
    flat = [field for field in schema if not pa.types.is_nested(field.type)]
    zones = [getattr(field.type, "tz", None) for field in flat]
    zone = next((zone for zone in zones if zone and "/" in zone), None)
    return RawCells(_batches(path, len(schema)), schema.names, "row", timezone=zone)


def _batches(path: Path, width: int) -> Iterator[pl.DataFrame]:
    line = 1
    try:
        # As dictionaries, a long text that every row repeats is held once.
        leaves = range(pq.read_metadata(path).num_columns)
        with pq.ParquetFile(path, read_dictionary=list(leaves)) as file:
            for batch in file.iter_batches(BATCH_CELLS // max(width, 1), use_threads=False):
                batch.validate(full=True)
                cells = {str(i): _column(each) for i, each in enumerate(batch.columns)}
                yield numbered(pl.DataFrame(cells), line)
                line += batch.num_rows
    except (pa.ArrowException, pl.exceptions.PolarsError, OSError) as error:
        raise _damaged() from error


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
