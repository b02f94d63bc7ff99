"""An edge list as it was read, before it is cut into samples."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from tggan.model.core.layout import Layout
from tggan.model.core.stored import from_json, to_json
from tggan.model.errors import InputError
from tggan.model.options.reading import ReadOptions

FORMAT = 2
ENDS = ("source", "target")


@dataclass(frozen=True)
class Undecided:
    """What the votes on a private model's layout need to know, besides the rows."""

    keyed: bool  # whether the names of the columns are the keys of records, and not a header
    attributes: tuple[str, ...] | None  # the names that the owner gave, if any
    separator: str | None
    zone_named: bool  # by the owner or by the file's schema
    taps: bool
    may_imply_end: bool  # whether a duration with a unit in its name stands for an end time


@dataclass(frozen=True)
class _Description:
    format: int
    layout: Layout
    options: ReadOptions
    has_nodes: bool
    nodes_public: bool
    undecided: Undecided | None = None


@dataclass(frozen=True)
class Dataset:
    """`rows` has the file's order, and these columns, each under its `Column.key`:

    - `source`, `target`: Categorical or Enum, never null.
    - `time`: Float64 on the layout's axis, never null.
    - `end_time`, if any: Float64 on the same axis, null where unknown.
    - `person`, `sample`, if any: whole-number codes, never null. The real ids are not kept.
    - attributes: Float64 if numeric, else Categorical or Enum; null where empty.
    - labels: Categorical or Enum.

    An upload's rows and layout follow from exact counts. With `undecided`, the rows also have
    columns that start with `own_`: what each says by itself, from which noisy votes choose the
    layout of a private model. `reading/votes/own_cells.py` lists them. Format 1 has none.

    Synthetic rows have the same form, and always a `sample`.

    `nodes` is the optional table of all nodes: a String column `node`, then String or Float64
    attributes. Coordinates are the columns `Nodes.coordinates` finds.
    """

    rows: pl.DataFrame
    layout: Layout
    options: ReadOptions
    nodes: pl.DataFrame | None = None
    nodes_public: bool = False
    undecided: Undecided | None = None

    @property
    def ids(self) -> list[str]:
        """Whichever of `sample` and `person` the rows have, in that order."""
        return [key for key in ("sample", "person") if key in self.rows]

    def save(self, folder: Path) -> None:
        """Write `dataset.json`, `rows.parquet` and, with a node table, `nodes.parquet`."""
        folder.mkdir(parents=True, exist_ok=True)
        self.rows.write_parquet(folder / "rows.parquet", compression="lz4", statistics=False)
        if self.nodes is not None:
            self.nodes.write_parquet(folder / "nodes.parquet")
        has_nodes = self.nodes is not None
        description = _Description(
            FORMAT, self.layout, self.options, has_nodes, self.nodes_public, self.undecided
        )
        (folder / "dataset.json").write_bytes(to_json(description))

    @classmethod
    def load(cls, folder: Path) -> Self:
        description = (folder / "dataset.json").read_bytes()
        if json.loads(description)["format"] > FORMAT:  # first, since its fields may differ
            raise InputError("A later version of tggan stored this dataset. Upgrade to open it.")
        stored = from_json(_Description, description)
        rows = pl.read_parquet(folder / "rows.parquet", glob=False)
        nodes = pl.read_parquet(folder / "nodes.parquet", glob=False) if stored.has_nodes else None
        return cls(
            rows, stored.layout, stored.options, nodes, stored.nodes_public, stored.undecided
        )
