"""Read Parquet. Numbers and timestamps keep their types, and other cells become text."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from tggan.model.reading import limits
from tggan.model.reading.errors import ReadError
from tggan.model.reading.formats.raw_cells import BATCH_CELLS, RawCells, numbered
from tggan.model.reading.values.typed import as_text, keeps_its_type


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
                cells = {str(i): _cells(pl.Series(each)) for i, each in enumerate(batch.columns)}
                yield numbered(pl.DataFrame(cells), line)
                line += batch.num_rows
    except (pa.ArrowException, pl.exceptions.PolarsError, OSError) as error:
        raise _damaged() from error


def _cells(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Float64:
        return cells.fill_nan(None)
    return cells if keeps_its_type(cells) else as_text(cells)


def _damaged() -> ReadError:
    return ReadError(
        "The Parquet file is damaged or cut short. Upload it again; with curl, send it with "
        "--data-binary @FILE."
    )
