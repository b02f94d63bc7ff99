"""Choose a file's format by its suffix, and write the file atomically."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

from tggan.client.errors import UsageError

TableFormat = Literal["csv", "json", "ndjson", "parquet"]
# `graphs` has one node-link graph on each line, and `graphs_json` has them in one array.
# `numeric` is Parquet with numbers for nodes, times and categories.
Format = Literal[TableFormat, "numeric", "graphs", "graphs_json"]

_FORMATS: dict[str, TableFormat] = {
    "": "csv",
    ".csv": "csv",
    ".txt": "csv",
    ".json": "json",
    ".ndjson": "ndjson",
    ".jsonl": "ndjson",
    ".parquet": "parquet",
}


def format_of(path: Path, asked: Format | None = None) -> Format:
    """The format to write. Graphs in a .json file are one array, so that it is JSON."""
    if asked == "graphs" and path.suffix.lower() == ".json":
        return "graphs_json"
    return asked or table_format(path)


def check_suffix(path: Path, format: Format) -> None:
    """Refuse a name that promises another format than the one that a file already has."""
    own = {"numeric": "parquet", "graphs": "ndjson", "graphs_json": "json"}.get(format, format)
    if path.suffix.lower() not in ("", ".txt") and _FORMATS.get(path.suffix.lower(), own) != own:
        raise UsageError(
            f"The stored result's format is {format}, which does not fit the name {path.name}. "
            f"End the name with .{own}, or store it in the other format."
        )


def table_format(path: Path) -> TableFormat:
    if path.suffix.lower() not in _FORMATS:
        raise UsageError(
            f"No {path.suffix} file can be written. Use .csv, .json, .ndjson or .parquet."
        )
    return _FORMATS[path.suffix.lower()]


@contextmanager
def whole_file(path: Path, resume: str | None = None) -> Iterator[BinaryIO]:
    """A file that takes the name `path` only once all of it is written.

    After a failure the part is removed. With `resume`, a name for the content, it stays instead,
    and the next call with that name is placed at its end.
    """
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        with path.open("wb") as device:
            yield device
        return
    path = path.resolve()
    partial = path.with_name(f"{path.name[:40]}.{resume or secrets.token_hex(4)}.part")
    try:
        with partial.open("ab") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        if partial.exists() and (resume is None or partial.stat().st_size == 0):
            partial.unlink()
