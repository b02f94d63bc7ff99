"""The output formats, with their media types and file suffixes."""

from typing import Literal

from tggan.model.options.generation import EdgeFormat

# `graphs` has one node-link graph on each line, and `graphs_json` has them in one array.
# `numeric` is Parquet with numbers for nodes, times and categories.
Format = Literal[EdgeFormat, "numeric", "graphs", "graphs_json"]

MEDIA_TYPES: dict[Format, str] = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "ndjson": "application/x-ndjson",
    "parquet": "application/vnd.apache.parquet",
    "numeric": "application/vnd.apache.parquet",
    "graphs": "application/x-ndjson",
    "graphs_json": "application/json",
}

SUFFIXES: dict[Format, str] = {
    "csv": ".csv",
    "json": ".json",
    "ndjson": ".ndjson",
    "parquet": ".parquet",
    "numeric": ".parquet",
    "graphs": ".ndjson",
    "graphs_json": ".json",
}
