"""A table that the service sends, as a file, a data frame or Arrow batches."""

import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

from tggan.client.files import Format, format_of, whole_file

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa


class RemoteTable(ABC):
    """Each method downloads it anew."""

    @abstractmethod
    def write(self, file: IO[bytes], format: Format = "csv") -> None:
        """Into an open file."""

    def save(self, path: str | os.PathLike[str], format: Format | None = None) -> Path:
        """By default in the format of the name's suffix. The file appears only when it is whole."""
        path = Path(path)
        format = format_of(path, format)
        with whole_file(path) as file:
            self.write(file, format)
        return path

    def to_polars(self) -> "pl.DataFrame":
        import polars as pl

        with self._parquet() as file:
            return pl.read_parquet(file)

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        with self._parquet() as file:
            return pd.read_parquet(file)

    def batches(self, rows: int = 65_536) -> Iterator["pa.RecordBatch"]:
        """The data waits in a temporary file, so memory does not grow with it."""
        import pyarrow.parquet as pq

        with self._parquet() as file:
            yield from pq.ParquetFile(file).iter_batches(rows)

    @contextmanager
    def _parquet(self, format: Format = "parquet") -> Iterator[IO[bytes]]:
        with tempfile.TemporaryFile() as file:
            self.write(file, format)
            file.seek(0)
            yield file
