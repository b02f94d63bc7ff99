"""An edge list as it was read, before it is cut into samples."""

from dataclasses import dataclass

import polars as pl

from tggan.model.layout import Layout
from tggan.model.options.reading import ReadOptions


@dataclass(frozen=True)
class Dataset:
    """`rows` has the file's order, and these columns, each under its `Column.key`:

    - `source`, `target`: Categorical or Enum, never null.
    - `time`: Float64 on the layout's axis, never null.
    - `end_time`, if any: Float64 on the same axis, null where unknown.
    - `person`, `sample`, if any: whole-number codes, never null. The real ids are not kept.
    - attributes: Float64 if numeric, else Categorical or Enum; null where empty.
    - labels: Categorical or Enum.

    Synthetic rows have the same form, and always a `sample`.

    `nodes` is the optional table of all nodes: a String column `node`, then String or Float64
    attributes. Coordinates are the columns `Nodes.coordinates` finds.
    """

    rows: pl.DataFrame
    layout: Layout
    options: ReadOptions
    nodes: pl.DataFrame | None = None
    nodes_public: bool = False
