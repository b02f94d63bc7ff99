"""Read the headers of a Parquet file's pages, which pyarrow does not show.

They say what the reader will unpack, whatever the footer claims. Each is a Thrift struct in the
compact protocol, whose fields are numbered in parquet.thrift.
"""

import os
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import pyarrow.parquet as pq

_UNPACKED, _PACKED, _DATA, _DICTIONARY, _DATA_V2 = 2, 3, 5, 7, 8  # of a PageHeader
_VALUES, _ENCODING, _ENCODING_V2 = 1, 2, 4  # of its part on data
_DELTA_LENGTHS, _DELTA_PREFIXES = 6, 7  # DELTA_LENGTH_BYTE_ARRAY and DELTA_BYTE_ARRAY
_BOOLEANS, _INTEGERS, _BINARY, _STRUCT = (1, 2), (4, 5, 6), 8, 12
_DEEPEST = 4


class Page(NamedTuple):
    column: int
    size: int  # unpacked
    delta_text: bool
    shared: bool  # whether many cells can repeat its bytes


def pages(file: BinaryIO, metadata: pq.FileMetaData, columns: list[int]) -> Iterator[Page]:
    """ValueError if the file is damaged."""
    left = file.seek(0, os.SEEK_END)
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for column in columns:
            chunk = group.column(column)
            at, values = chunk.data_page_offset, chunk.num_values
            at = min(chunk.dictionary_page_offset or at, at)
            while values > 0:
                file.seek(at)
                header = _struct(file, _DEEPEST)
                try:
                    size, end = +header[_UNPACKED], file.tell() + header[_PACKED]
                    data = header.get(_DATA) or header.get(_DATA_V2) or {_VALUES: 0}
                    values -= data[_VALUES]
                    encoding = data.get(_ENCODING if _DATA in header else _ENCODING_V2)
                except (KeyError, TypeError) as error:
                    raise ValueError("A page's header lacks a field.") from error
                left -= end - at
                if size < 0 or end < file.tell() or left < 0:
                    raise ValueError("The pages do not fit the file.")
                shared = _DICTIONARY in header or encoding == _DELTA_PREFIXES
                yield Page(column, size, encoding in (_DELTA_LENGTHS, _DELTA_PREFIXES), shared)
                at = end


def _struct(file: BinaryIO, depth: int) -> dict[int, Any]:
    """Its integers and structs, by their fields' numbers."""
    fields: dict[int, Any] = {}
    number = 0
    while start := _byte(file):
        step, kind = divmod(start, 16)
        number = number + step if step else _integer(file)
        if kind in _INTEGERS:
            fields[number] = _integer(file)
        elif kind == _STRUCT and depth:
            fields[number] = _struct(file, depth - 1)
        elif kind == _BINARY:
            file.seek(_varint(file), os.SEEK_CUR)
        elif kind not in _BOOLEANS:
            raise ValueError("A page's header has a field of no known type.")
    return fields


def _integer(file: BinaryIO) -> int:
    zigzag = _varint(file)
    return (zigzag >> 1) ^ -(zigzag & 1)


def _varint(file: BinaryIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        byte = _byte(file)
        number |= (byte & 127) << shift
        if byte < 128:
            return number
    raise ValueError("A number is too long.")


def _byte(file: BinaryIO) -> int:
    if not (byte := file.read(1)):
        raise ValueError("The file ends within a page's header.")
    return byte[0]
