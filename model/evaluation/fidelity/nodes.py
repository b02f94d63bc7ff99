"""What the report calls each node, and where it draws it."""

import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.dataset import Dataset
from tggan.model.core.schema import Nodes

NAME_COLUMNS = ("name", "stop_name", "station_name", "label")


def display_names(dataset: Dataset, nodes: list[str]) -> list[str]:
    """A station's name, from the node table or a column of labels. Failing those, its id."""
    table, labels = dataset.nodes, dataset.layout.having("source_label", "target_label")
    columns = [] if table is None else table.columns
    named = [column for column in columns if column.strip().lower() in NAME_COLUMNS]
    if table is not None and named:
        pairs = table.select("node", named[0])
    elif labels:
        end = labels[0].role.removesuffix("_label")
        pairs = dataset.rows.select(end, labels[0].key).unique(maintain_order=True)
    else:
        return nodes
    names = dict(pairs.cast(pl.String).drop_nulls().rows())
    return [names.get(node, node) for node in nodes]


def coordinates(dataset: Dataset, nodes: list[str]) -> Floats | None:
    if dataset.nodes is None:
        return None
    wanted = pl.DataFrame({"node": nodes})
    table = wanted.join(dataset.nodes, on="node", how="left", maintain_order="left")
    return Nodes(nodes, table.drop("node").to_dict(as_series=False)).coordinates()
