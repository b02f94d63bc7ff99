"""Write samples as networkx node-link graphs."""

from collections.abc import Iterable

import numpy as np
import polars as pl
import pyarrow as pa

from tggan.model.core.arrays import Ints
from tggan.model.core.blocks import block_names, node_codes
from tggan.model.core.layout import Role
from tggan.model.core.schema import Nodes, Schema
from tggan.model.time import restyle

# The keys that node-link data keeps for itself, and the parameters that networkx passes them by.
EDGE_KEYS = ("source", "target", "key", "u_for_edge", "v_for_edge", "self")
NODE_KEYS = ("id", "node_for_adding", "self")


def node_link(rows: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """One row for each sample, which is its graph when written as JSON.

    The graph holds the sample's number and its person, and each edge the remaining columns.
    """
    table = restyle(rows, schema.layout)

    def columns(*roles: Role) -> list[pl.Series]:
        return [table[column.name] for column in schema.layout.having(*roles) if column.written]

    source, target = rows["source"].cast(pl.String), rows["target"].cast(pl.String)
    about = columns("sample") or [rows["sample"]]
    about += _renamed(columns("person"), [column.name for column in about])
    placed = {column.name for column in columns("source", "target", "sample", "person")}
    rest = _renamed((column for column in table if column.name not in placed), EDGE_KEYS)

    sample = rows["sample"].rle_id().to_numpy().astype(np.int64)
    return pl.select(
        directed=pl.lit(schema.layout.directed),
        multigraph=pl.lit(True),
        graph=pl.DataFrame(about)[_bounds(sample)[:-1]].to_struct(),
        nodes=_nodes_of_samples(rows, sample, schema.nodes),
        edges=_lists(pl.DataFrame([source, target, *rest]), sample),
    )


def _nodes_of_samples(rows: pl.DataFrame, sample: Ints, nodes: Nodes) -> pl.Series:
    """For each sample, the nodes that it uses, with their attributes."""
    uses = [sample << 32 | codes for codes in node_codes(rows, nodes.names).values()]
    ordered = np.sort(np.concatenate(uses))
    user, node = np.divmod(ordered[_bounds(ordered)[:-1]], 1 << 32)
    attributes = (
        pl.Series(name, values, strict=False) for name, values in nodes.attributes.items()
    )
    known = pl.DataFrame([pl.Series("id", nodes.names), *_renamed(attributes, NODE_KEYS)])
    used = known[node % len(known)]
    if node.max() >= len(known):
        used = used.with_columns(id=block_names(nodes.names, node))
    return _lists(used, user)


def _lists(table: pl.DataFrame, sample: Ints) -> pl.Series:
    """Each sample's rows as one list. They lie together, so nothing is grouped or copied."""
    records = table.to_struct().to_arrow(compat_level=pl.CompatLevel.newest())
    return pl.Series(pa.LargeListArray.from_arrays(_bounds(sample), records))


def _bounds(values: Ints) -> Ints:
    """Where each run of equal values starts, and where the last one ends."""
    return np.flatnonzero(np.r_[True, values[1:] != values[:-1], True])


def _renamed(columns: Iterable[pl.Series], reserved: Iterable[str]) -> list[pl.Series]:
    """A column with a reserved name gains underscores until its name is free."""
    kept, reserved = list(columns), set(reserved)
    taken = reserved | {column.name for column in kept}
    for place, column in enumerate(kept):
        if column.name in reserved:
            name = column.name
            while name in taken:
                name += "_"
            kept[place] = column.alias(name)
    return kept
