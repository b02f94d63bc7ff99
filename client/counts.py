"""One request for counts with their intervals."""

import os
from pathlib import Path
from typing import IO, Literal

from tggan.client.connection import Connection, Json
from tggan.client.files import Format, format_of, whole_file
from tggan.client.tables import RemoteTable

CountsFormat = Literal[Format, "geojson"]


class Counts(RemoteTable):
    """A row for each group, with `count`, and `low` and `high` around the real count."""

    def __init__(self, connection: Connection, model_path: str, fields: Json) -> None:
        self._connection, self._path, self._fields = connection, f"{model_path}/counts", fields

    def write(self, file: IO[bytes], format: CountsFormat = "csv") -> None:
        query = {**self._fields, "format": format}
        file.write(self._connection.send("GET", self._path, params=query).content)

    def save(self, path: str | os.PathLike[str], format: CountsFormat | None = None) -> Path:
        """As .csv, .json, .parquet or .geojson, by default by the name's suffix."""
        path = Path(path)
        format = format or ("geojson" if path.suffix.lower() == ".geojson" else format_of(path))
        with whole_file(path) as file:
            self.write(file, format)
        return path
