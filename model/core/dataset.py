"""An edge list as it was read, before it is cut into samples."""

import math
from dataclasses import dataclass, replace

import polars as pl

from tggan.model.core.arrays import Ints, Mask
from tggan.model.core.hashing import Keys
from tggan.model.core.layout import Layout
from tggan.model.options.reading import NodeColumns, ReadOptions

ENDS = ("source", "target")
POINT_KEYS = ("source_lat", "source_lon", "target_lat", "target_lon")
GEOMETRY = "geometry"  # the column of a node table that holds a zone's outline, as WKT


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
class NodeList:
    """A dataset's table of nodes, apart from its rows."""

    nodes: pl.DataFrame
    public: bool
    columns: NodeColumns | None


@dataclass(frozen=True)
class Dataset:
    """`rows` has the file's order, and these columns, each under its `Column.key`:

    - `source`, `target`: Categorical or Enum, never null.
    - `time`: Float64 on the layout's axis, never null.
    - `end_time`, if any: Float64 on the same axis, null where unknown.
    - `person`, `sample`, if any: whole-number codes, never null. The real ids are not kept.
    - attributes: Float64 if numeric, else Categorical or Enum; null where empty.
    - labels and stations: Categorical or Enum.
    - `POINT_KEYS`, where the places are coordinates: Float64 degrees, never null. The source and
      the target are then their cells. `distance`, if any: Float64; null where empty.

    An upload's rows and layout follow from exact counts. With `undecided`, the rows also have
    columns that start with `own_`: what each says by itself, from which noisy votes choose the
    layout of a private model. `reading/votes/own_cells.py` lists them. Format 1 has none.

    `pseudonyms` has, for `person` and `sample`, the keyed hash of the id behind each code. A
    dataset that is not to be stored has None, and so has one of format 1.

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
    pseudonyms: dict[str, Keys] | None = None
    node_columns: NodeColumns | None = None  # as the node table's file names them
    # The times from which, and before which, a training asked for the rows.
    asked: tuple[float, float] = (-math.inf, math.inf)

    @property
    def node_list(self) -> NodeList | None:
        if self.nodes is None:
            return None
        return NodeList(self.nodes, self.nodes_public, self.node_columns)

    @property
    def ids(self) -> list[str]:
        """Whichever of `sample` and `person` the rows have, in that order."""
        return [key for key in ("sample", "person") if key in self.rows]

    @property
    def zones(self) -> pl.DataFrame | None:
        """Where the places are coordinates, the node table holds the owner's zones."""
        return self.nodes if self.layout.has_points else None


@dataclass(frozen=True)
class UnitRows:
    """Some units with all their rows. `unit` says only which rows belong together."""

    dataset: Dataset
    unit: Ints

    @property
    def rows(self) -> pl.DataFrame:
        return self.dataset.rows

    def having(self, rows: pl.DataFrame) -> "UnitRows":
        """The same rows with other columns."""
        return UnitRows(replace(self.dataset, rows=rows), self.unit)

    def only(self, kept: Mask) -> "UnitRows":
        if kept.all():
            return self
        return UnitRows(replace(self.dataset, rows=self.rows.filter(kept)), self.unit[kept])
