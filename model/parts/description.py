"""What is stored about a dataset and about each of its parts, besides the rows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from tggan.model.core.dataset import NodeList, Undecided
from tggan.model.core.layout import Layout
from tggan.model.core.stored import from_json, to_json
from tggan.model.core.timeline import Timeline
from tggan.model.errors import InputError
from tggan.model.options.reading import NodeColumns, ReadOptions
from tggan.model.reading.later_files import Precedent
from tggan.model.time.period import Period

FORMAT = 2
BUCKETS = 1024
DESCRIPTION, NODES = "dataset.json", "nodes.parquet"
ROWS, VOCABULARIES, KEYS = "rows.arrow", "vocabularies.json", "keys.npz"
ROWS_OF_FORMAT_1 = "rows.parquet"  # beside the description, since it has no parts


@dataclass(frozen=True)
class Description:
    """What the first file settled, and whether there is a node table."""

    format: int
    layout: Layout
    options: ReadOptions
    has_nodes: bool
    nodes_public: bool
    undecided: Undecided | None = None
    precedent: Precedent | None = None
    timeline: Timeline | None = None  # by which the summary counts samples
    node_columns: NodeColumns | None = None

    @classmethod
    def parse(cls, stored: bytes) -> Self:
        if json.loads(stored)["format"] > FORMAT:  # first, since its fields may differ
            raise InputError("A later version of tggan stored this dataset. Upgrade to open it.")
        return from_json(cls, stored)

    def write(self, folder: Path, listed: NodeList | None) -> None:
        described = replace(self, has_nodes=False, nodes_public=False, node_columns=None)
        if listed:
            listed.nodes.write_parquet(folder / NODES)
            described = replace(
                self, has_nodes=True, nodes_public=listed.public, node_columns=listed.columns
            )
        (folder / DESCRIPTION).write_bytes(to_json(described))


@dataclass(frozen=True)
class Added:
    """What a part adds to those before it. A row that one of them has too is not counted."""

    edges: int
    self_loops: int
    duplicates: int
    samples: int
    stray_rows: int
    spans: tuple[int, ...]  # edges in each of the part's spans


@dataclass(frozen=True)
class Part:
    """The rows of one file. Its folder is never changed: removing a person makes another."""

    folder: str
    buckets: tuple[int, ...]  # rows in each
    batch_rows: int
    spans: tuple[tuple[float, float], ...]  # the first and last time of each day that has rows
    first: float  # without stray dates
    last: float
    people: int | None
    timezone: str | None
    utc_offset: int
    unsettled: tuple[str, ...]
    added: Added

    @property
    def rows(self) -> int:
        return sum(self.buckets)

    def edges_in(self, period: Period) -> int:
        """Exact for whole days, and otherwise at least as many as there are."""
        first, last = np.array(self.spans).reshape(-1, 2).T
        within = period.overlaps(first, np.nextafter(last, np.inf))
        return int(np.array(self.added.spans)[within].sum())


def layout_over(first: Layout, parts: Sequence[Part]) -> Layout:
    """A later file can show the zone of which the first had only one offset."""
    if not parts:
        return first
    zoned = next((part for part in parts if part.timezone), parts[0])
    unsettled = tuple(dict.fromkeys(each for part in parts for each in part.unsettled))
    return replace(first, timezone=zoned.timezone, utc_offset=zoned.utc_offset, unsettled=unsettled)
