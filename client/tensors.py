"""Edges in the `numeric` format as PyTorch Geometric's `TemporalData`."""

from typing import IO

import pyarrow.parquet as pq
import torch
from torch_geometric.data import TemporalData


def read_temporal_data(file: IO[bytes]) -> TemporalData:
    """`t` is in whole numbers if all times are, and `msg` has a column for each attribute."""
    table = pq.read_table(file).sort_by("time")
    source, target, time, sample, *attributes = (
        torch.tensor(column.to_numpy()) for column in table.columns
    )
    return TemporalData(
        src=source,
        dst=target,
        t=time if time.frac().any() else time.long(),
        msg=torch.column_stack([torch.empty(len(time), 0), *attributes]).float(),
        sample=sample,
    )
