"""Encode a chunk of rows in an output format.

A CSV chunk is lines with no header, and a Parquet chunk is an Arrow stream. A chunk of a JSON array
has a comma and a line end before each element.
"""

from io import BytesIO

import polars as pl
import polars.selectors as cs

from tggan.model.core.layout import POINTS
from tggan.model.core.schema import Schema
from tggan.model.core.spellings import SPELLINGS
from tggan.model.options.generation import EdgeFormat
from tggan.model.time import restyle
from tggan.model.writing.counts import with_counts
from tggan.model.writing.formats import Format
from tggan.model.writing.graphs import node_link
from tggan.model.writing.numeric import numeric
from tggan.model.writing.safe_csv import csv_header, csv_lines
from tggan.model.writing.typed import typed


def encode(rows: pl.DataFrame, schema: Schema, format: Format) -> bytes:
    """One chunk of whole samples, in the form of `Dataset.rows`. No rows give no bytes."""
    if rows.is_empty():
        return b""
    if format == "numeric":
        return arrow_stream(numeric(rows, schema))
    graphs = format in ("graphs", "graphs_json")
    rows = with_counts(rows, schema, by_sample=graphs)
    if format == "parquet":
        return arrow_stream(typed(rows, schema.layout))
    table = node_link(rows, schema) if graphs else restyle(rows, schema.layout)
    if format == "csv":
        return csv_lines(table)
    table = table if graphs else _with_objects(table, schema)
    return _json_lines(table) if format in ("ndjson", "graphs") else _json_elements(table)


def encode_table(table: pl.DataFrame, format: EdgeFormat) -> bytes:
    """A whole file of any table that fits in memory."""
    if format == "csv":
        return csv_header(table.columns) + csv_lines(table)
    if format == "ndjson":
        return _json_lines(table)
    file = BytesIO()
    (table.write_json if format == "json" else _plain_text(table).write_parquet)(file)
    return file.getvalue()


def arrow_stream(table: pl.DataFrame) -> bytes:
    stream = _plain_text(table).write_ipc_stream(None, compat_level=pl.CompatLevel.oldest())
    return stream.getvalue()


def _with_objects(table: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """A point that is spelled in JSON is nested in JSON, and not quoted."""
    points = [each for each in schema.layout.having(*POINTS) if each.spelling]
    return table.with_columns(
        table[each.name].str.json_decode() for each in points if SPELLINGS[each.spelling].json
    )


def _plain_text(table: pl.DataFrame) -> pl.DataFrame:
    return table.cast({cs.enum() | cs.categorical(): pl.String})


def _json_lines(table: pl.DataFrame) -> bytes:
    lines = BytesIO()
    table.write_ndjson(lines)
    return lines.getvalue()


def _json_elements(table: pl.DataFrame) -> bytes:
    lines = BytesIO()
    lines.write(b"\n")
    table.write_ndjson(lines)
    lines.truncate(lines.tell() - 1)
    # JSON escapes the line ends inside text, so each one here comes before an element.
    return lines.getvalue().replace(b"\n", b",\n")
