"""Journeys, the unit that the leak audit matches: three consecutive edges, or a shorter sample."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints, Mask

EDGES = 3


@dataclass(frozen=True)
class Journeys:
    """A shorter journey repeats its first edge, to fill the three columns."""

    unit: Ints  # (journeys,)
    edges: Ints  # (journeys,) from 1 to 3
    window: Ints  # (journeys,)
    duration: Ints  # (journeys, 3) in ticks; -1 where unknown
    source: Ints
    target: Ints
    tick: Ints

    @classmethod
    def of(cls, edges: pl.DataFrame, step: float) -> Self:
        def column(name: str) -> Ints:
            return edges[name].to_numpy()

        place = column("place")
        last = np.flatnonzero(place >= np.minimum(column("length"), EDGES) - 1)
        rows = last[:, None] - np.minimum(np.arange(EDGES)[::-1], place[last, None])
        lasted = edges.get_column("duration", default=edges["time"].clear(len(edges)))
        return cls(
            column("unit")[last],
            np.minimum(place[last] + 1, EDGES),
            column("window")[last],
            (lasted / step).round().fill_null(-1).to_numpy().astype(np.int64)[rows],
            *(column(name)[rows] for name in ("source", "target", "tick")),
        )

    def __len__(self) -> int:
        return len(self.unit)

    def keep(self, kept: Mask) -> Self:
        return type(self)(*(getattr(self, each.name)[kept] for each in fields(self)))

    @cached_property
    def route(self) -> Ints:
        return key_of(self.edges, self.source, self.target)

    @cached_property
    def last_pair(self) -> Ints:
        return key_of(self.source[:, -1], self.target[:, -1])


def key_of(*parts: Ints) -> Ints:
    """(rows,) equal where all the parts are. Each part is (rows,) or (rows, columns)."""
    table = pl.from_numpy(np.column_stack(parts), orient="row")
    return table.hash_rows().reinterpret(signed=True).to_numpy()


def is_among(keys: Ints, others: Ints) -> Mask:
    """As `np.isin`, by hashing and not sorting."""
    return pl.Series(keys).is_in(pl.Series(others).implode()).to_numpy()
