"""Samples as networkx node-link graphs."""

from collections.abc import Iterable

import polars as pl

from tggan.model.layout import Role
from tggan.model.schema import Nodes, Schema
from tggan.model.times import restyle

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

    graphs = (
        pl.DataFrame(
            {
                "sample": rows["sample"],
                "graph": pl.DataFrame(about).to_struct(),
                "edges": pl.DataFrame([source, target, *rest]).to_struct(),
            }
        )
        .group_by("sample", maintain_order=True)
        .agg(pl.first("graph"), "edges")
    )
    return graphs.select(
        directed=pl.lit(schema.layout.directed),
        multigraph=pl.lit(True),
        graph="graph",
        nodes=_nodes_of_samples(rows["sample"], source, target, schema.nodes),
        edges="edges",
    )


def _nodes_of_samples(
    sample: pl.Series, source: pl.Series, target: pl.Series, nodes: Nodes
) -> pl.Series:
    """For each sample, in order, the nodes that it uses, with their attributes."""
    used = pl.DataFrame(
        {"sample": pl.concat([sample, sample]), "id": pl.concat([source, target])}
    ).unique(maintain_order=True)
    described = used.select("id")
    if nodes.attributes:
        attributes = (
            pl.Series(name, values, strict=False) for name, values in nodes.attributes.items()
        )
        known = pl.DataFrame([pl.Series("id", nodes.names), *_renamed(attributes, NODE_KEYS)])
        described = described.join(known, on="id", how="left", maintain_order="left")
    by_sample = used.select("sample", nodes=described.to_struct())
    return by_sample.group_by("sample", maintain_order=True).agg("nodes")["nodes"]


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
