"""Write one file's rows as a part.

- `rows.arrow`: an Arrow IPC file in batches of equal length. `row` is the place in the file, and
  `key` the row's key. People and samples are pseudonyms, and categories are codes.
- `vocabularies.json`: the texts of those codes.
- `keys.npz`: the distinct people, samples and nodes, so that counting them reads no rows.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from tggan.model.core.arrays import Floats
from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.hashing import Keys, combine
from tggan.model.core.pseudonyms import NO_ONE, id_keys, row_keys, text_keys
from tggan.model.core.timeline import DAY
from tggan.model.parts.description import BUCKETS, KEYS, ROWS, VOCABULARIES, Added, Part
from tggan.model.reading.votes.own_cells import own_times
from tggan.model.time.strays import strays
from tggan.model.time.window_options import day_start, public_windows

_LEAST_BATCH_ROWS = 8192
_BATCHES_AT_ONCE = 64
_PLAIN_SPANS = 1000
_UNCOUNTED = Added(0, 0, 0, 0, 0, ())


def write_part(dataset: Dataset, target: Path, folder: str) -> Part:
    """Write the files into `target`, to be stored under `folder`. What it adds is not counted."""
    dataset = _with_own_pseudonyms(dataset)
    rows, keys = dataset.rows, row_keys(dataset)
    bucket = (_unit_keys(dataset, keys) % BUCKETS).astype(np.uint16)
    columns = {cells.name: _as_enum(cells) for cells in rows}
    vocabularies = {
        name: cells.dtype.categories.to_list()
        for name, cells in columns.items()
        if isinstance(cells.dtype, pl.Enum)
    }
    (target / VOCABULARIES).write_text(json.dumps(vocabularies))
    coded = pl.DataFrame([cells.to_physical() for cells in columns.values()])
    batch_rows = max(len(rows) // BUCKETS, _LEAST_BATCH_ROWS)
    order = np.argsort(bucket, kind="stable").astype(np.uint32)

    def table(places: NDArray[np.uint32]) -> pa.Table:
        some = replace(dataset, rows=coded[places])
        ids = {role: pl.Series(id_keys(some, role)) for role in dataset.ids}
        stored = some.rows.with_columns(**ids, row=pl.Series(places), key=pl.Series(keys[places]))
        return stored.to_arrow(compat_level=pl.CompatLevel.oldest())

    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_file(str(target / ROWS), table(order[:0]).schema, options=options) as file:
        for start in range(0, len(order), step := batch_rows * _BATCHES_AT_ONCE):
            file.write_table(table(order[start : start + step]).combine_chunks(), batch_rows)
    distinct = _distinct_keys(dataset)
    np.savez(target / KEYS, allow_pickle=False, **distinct)
    usual = rows["time"].to_numpy()[~strays(dataset)]
    return Part(
        folder,
        tuple(np.bincount(bucket, minlength=BUCKETS).tolist()),
        batch_rows,
        _spans(dataset, own_times(rows)),
        float(usual.min()),
        float(usual.max()),
        len(distinct["people"]) if "people" in distinct else None,
        dataset.layout.timezone,
        dataset.layout.utc_offset,
        dataset.layout.unsettled,
        _UNCOUNTED,
    )


def _with_own_pseudonyms(dataset: Dataset) -> Dataset:
    """A row that is protected alone is a person whose pseudonym follows from its cells."""
    known = dataset.pseudonyms or {}
    if "person" not in known or not (known["person"] == NO_ONE).any():
        return dataset
    alone = id_keys(dataset, "person") == NO_ONE
    some = replace(dataset, rows=dataset.rows.filter(alone))
    people = known["person"].copy()
    people[some.rows["person"].to_numpy()] = row_keys(some)
    return replace(dataset, pseudonyms=known | {"person": people})


def _unit_keys(dataset: Dataset, keys: Keys) -> Keys:
    """The same for all the rows of a unit."""
    by_sample = dataset.options.unit == "sample"
    if dataset.ids:
        return id_keys(dataset, dataset.ids[0 if by_sample else -1])
    if by_sample:
        return combine(public_windows(dataset).to_numpy().astype(np.int64))
    return keys


def _as_enum(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.Categorical:
        return cells
    return cells.cast(pl.String).cast(pl.Enum(cells.unique().drop_nulls().cast(pl.String).sort()))


def _distinct_keys(dataset: Dataset) -> dict[str, Keys]:
    rows = dataset.rows
    nodes = pl.concat([rows[end].unique().cast(pl.String) for end in ENDS]).unique()
    keys = {"nodes": text_keys(nodes)}
    if "person" in rows:
        keys["people"] = id_keys(replace(dataset, rows=rows.select("person").unique()), "person")
    if "sample" in rows:
        some = replace(dataset, rows=rows.select(dataset.ids).unique())
        keys["samples"] = combine(*(id_keys(some, role) for role in dataset.ids))
    return {name: np.sort(each) for name, each in keys.items()}


def _spans(dataset: Dataset, times: Floats) -> tuple[tuple[float, float], ...]:
    if dataset.layout.axis == "calendar":
        span = (times - day_start(dataset.options)) // DAY
    else:
        span = (times - times.min()) // (np.ptp(times) / _PLAIN_SPANS or 1)
    each = pl.DataFrame({"span": span, "time": times}).group_by("span")
    ends = each.agg(first=pl.col("time").min(), last=pl.col("time").max()).sort("first")
    return tuple(ends.select("first", "last").rows())
