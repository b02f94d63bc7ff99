"""What counts are read from: weighted synthetic edges, and the error of each kind of table."""

from dataclasses import dataclass
from io import BytesIO
from typing import Self

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema
from tggan.model.core.stored import from_json, to_json
from tggan.model.core.timeline import DAY, HOUR
from tggan.model.core.variance import Variance
from tggan.model.errors import InputError

FORMAT = 1
NODE_AXES, TIME_AXES = ("source", "target"), ("date", "weekday", "hour")


@dataclass(frozen=True)
class _Header:
    format: int
    levels: dict[str, Variance]


@dataclass(frozen=True)
class Tally:
    """`edges` has `time`, `weight` and a code on each axis. An attribute's axis is its key.

    `levels` has the variance of the counts by no axis, by each one and by each two.
    """

    edges: pl.DataFrame
    levels: dict[str, Variance]

    @classmethod
    def of(cls, edges: pl.DataFrame, weight: Floats, levels: dict[str, Variance]) -> Self:
        weighted = edges.with_columns(weight=weight.astype(np.float32))
        return cls(weighted.sort("time", maintain_order=True), levels)

    def variance(self, axes: set[str]) -> Variance:
        if level_name(axes) in self.levels:
            return self.levels[level_name(axes)]
        axes = set(level_name(axes).split())
        # A finer table inherits the errors of the tables of two of its axes. Its groups are small,
        # so the noise of those reaches each only in part.
        within = {name: each for name, each in self.levels.items() if set(name.split()) <= axes}
        finest = max(len(name.split()) for name in within)
        parts = [each for name, each in within.items() if len(name.split()) == finest]
        return Variance(
            min(each.constant for each in parts),
            max(each.linear for each in parts),
            sum(each.quadratic for each in parts),
        )

    def to_bytes(self) -> bytes:
        file, header = BytesIO(), to_json(_Header(FORMAT, self.levels)).decode()
        self.edges.write_parquet(file, metadata={"tggan": header}, compression_level=1)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        header = from_json(_Header, pl.read_parquet_metadata(BytesIO(data))["tggan"])
        if header.format > FORMAT:
            raise InputError("A later version of tggan stored these counts. Upgrade to use them.")
        return cls(pl.read_parquet(BytesIO(data)), header.levels)


def level_name(axes: set[str]) -> str:
    """A date has one weekday, so that adds nothing to it."""
    return " ".join(sorted(axes - {"weekday"} if "date" in axes else axes))


def time_axes(schema: Schema) -> tuple[str, ...]:
    if schema.layout.axis != "calendar":
        return ()
    return TIME_AXES if schema.spells_clock else TIME_AXES[:2]


def coded(schema: Schema, samples: Samples) -> pl.DataFrame:
    """Each edge's time, and its code on each axis."""
    time: Floats = schema.timeline.time(samples.window[samples.sample], samples.tick)
    day = ((time - schema.timeline.day_starts) // DAY).astype(np.int64)
    clock = {"date": day, "weekday": (day + 3) % 7, "hour": (time // HOUR % 24).astype(np.int64)}
    codes = {"source": samples.source, "target": samples.target}
    codes |= {axis: clock[axis] for axis in time_axes(schema)}
    constant = samples.context[:, len(schema.timeline.kind_sizes) :].T
    for attribute, values in zip(schema.sample_attributes, constant, strict=True):
        codes[attribute.key] = values[samples.sample]
    if samples.values is not None:
        codes |= {a.key: v for a, v in zip(schema.edge_attributes, samples.values.T, strict=True)}
    sums = {each.key for each in schema.attributes if each.sum_of}
    columns = {axis: each.astype(np.int32) for axis, each in codes.items() if axis not in sums}
    return pl.DataFrame({"time": time, **columns})
