"""Reading a second file the way the real one was read."""

from pathlib import Path

import polars as pl

from tggan.model.dataset import Dataset
from tggan.model.reading import read


def read_like(real: Dataset, path: Path) -> pl.DataFrame:
    """Its rows, under the real dataset's keys."""
    other, _ = read(path, real.options)
    return other.rows
