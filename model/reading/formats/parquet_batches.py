"""Unpack a Parquet file in batches of bounded size, within the limits on unpacked bytes.

A few bytes of a dictionary, a run or a shared prefix can stand for gigabytes. So cells are measured
before they are spelled out, and lists and maps, which no role can use, are never unpacked.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tggan.model.core.arrays import Ints
from tggan.model.reading import limits
from tggan.model.reading.formats.parquet_pages import pages
from tggan.model.reading.formats.raw_cells import BATCH_CELLS

BATCH_BYTES = 16 * 2**20
UNMEASURED_BYTES = 128 * 2**20  # the most that cells may take which must be read to be measured


def used_columns(schema: pa.Schema) -> dict[int, range]:
    """The places of the columns that are read, each with those of its leaves in the file."""
    used, first = {}, 0
    for place, kind in enumerate(schema.types):
        leaves = range(first, first := first + _leaves(kind))
        position = pa.types.is_struct(kind) and all(pa.types.is_floating(f.type) for f in kind)
        opaque = pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType)
        if position or kind == pa.uuid() or not opaque:
            used[place] = leaves
    return used


def batches(
    path: Path, metadata: pq.FileMetaData, used: dict[int, range], packed: int
) -> Iterator[pa.Table]:
    """`packed` is the size of the upload, which may have been this file in an archive."""
    leaves = [leaf for each in used.values() for leaf in each]
    largest, delta_text, unpacked = dict.fromkeys(leaves, 0), set(), 0
    with path.open("rb") as file:
        for page in pages(file, metadata, leaves):
            limits.check_unpacked(unpacked := unpacked + page.size, packed)
            largest[page.column] = max(largest[page.column], page.size * page.shared)
            delta_text |= {page.column} if page.delta_text else set()
    # As dictionaries, a long text that every row repeats is held once.
    as_dictionaries = [leaf for leaf in leaves if leaf not in delta_text]
    with pq.ParquetFile(path, metadata=metadata, read_dictionary=as_dictionaries) as file:
        kinds, widest = file.schema_arrow.types, 1
        for place, its in used.items():
            if _is_text(kinds[place]):
                # No cell is longer than its page. Those of other pages are counted already.
                widest += largest[its[0]]
            elif pa.types.is_fixed_size_binary(kinds[place]):
                widest += kinds[place].byte_width
        most_rows = BATCH_CELLS // max(len(kinds), 1)
        rows = max(min(most_rows, UNMEASURED_BYTES // widest), 1)
        groups = range(metadata.num_row_groups)
        read = file.reader.iter_batches(rows, groups, leaves, use_threads=False)
        yield from _regrouped(_measured(read, packed), most_rows)


def _measured(read: Iterable[pa.RecordBatch], packed: int) -> Iterator[tuple[pa.RecordBatch, int]]:
    """Slices with their dictionaries spelled out, and the bytes of each."""
    unpacked = 0
    for batch in read:
        batch.validate(full=True)
        until = np.cumsum(sum(map(_cell_bytes, batch.columns), np.zeros(len(batch), np.int64)))
        if not len(until):
            continue
        limits.check_unpacked(unpacked := unpacked + int(until[-1]), packed)
        starts = np.flatnonzero(np.diff(until // BATCH_BYTES, prepend=-1))
        for start, stop in zip(starts, [*starts[1:], len(batch)], strict=True):
            columns = [_spelled_out(each[start:stop]) for each in batch.columns]
            size = until[stop - 1] - (until[start - 1] if start else 0)
            yield pa.record_batch(columns, names=batch.schema.names), int(size)


def _regrouped(slices: Iterable[tuple[pa.RecordBatch, int]], most_rows: int) -> Iterator[pa.Table]:
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch, its_size in slices:
        held.append(batch)
        rows, size = rows + len(batch), size + its_size
        if 2 * rows > most_rows or 2 * size > BATCH_BYTES:
            yield pa.Table.from_batches(held)
            held, rows, size = [], 0, 0
    if held:
        yield pa.Table.from_batches(held)


def _cell_bytes(cells: pa.Array) -> Ints | int:
    """An empty cell has one, as its separator in a text file would."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        lengths = pa.array(np.broadcast_to(_cell_bytes(cells.dictionary), len(cells.dictionary)))
        return np.asarray(lengths.take(cells.indices).fill_null(1))
    if _is_text(kind):
        return np.asarray(pc.add(pc.binary_length(cells.cast(pa.large_binary())).fill_null(0), 1))
    if pa.types.is_null(kind):
        return 1
    # A position is spelled with the names of its fields.
    width = sum(len(f.name) + 8 for f in kind) if pa.types.is_struct(kind) else kind.bit_width // 8
    return np.where(cells.is_valid(), width + 1, 1) if cells.null_count else int(width) + 1


def _spelled_out(cells: pa.Array) -> pa.Array:
    return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells


def _is_text(kind: pa.DataType) -> bool:
    binary = pa.binary(), pa.large_binary(), pa.binary_view()
    return kind in (pa.string(), pa.large_string(), pa.string_view(), *binary)


def _leaves(kind: pa.DataType) -> int:
    kind = getattr(kind, "storage_type", kind)
    return sum(_leaves(kind.field(each).type) for each in range(kind.num_fields)) or 1
