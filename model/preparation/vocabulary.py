"""The nodes, labels and categories that real rows have."""

import itertools

import polars as pl

from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.schema import Nodes
from tggan.model.core.totals import Sums, by_key


def vocabulary_of(dataset: Dataset) -> Sums:
    """The rows with each node, label and value. Of numbers it says only whether a cell is empty."""
    rows, layout = dataset.rows, dataset.layout
    found = {end: rows.select(node=end) for end in ENDS if not layout.has_points}
    for each in layout.having("source_label", "target_label"):
        found[each.key] = rows.select(node=each.role.removesuffix("_label"), label=each.key)
    for each in layout.having("attribute"):
        cells, numeric = pl.col(each.key), rows[each.key].dtype.is_numeric()
        found[each.key] = rows.select(
            value=pl.when(cells.is_not_null()).then(0) if numeric else cells
        )
    return {key: by_key(keys) for key, keys in found.items()}


def nodes_of(dataset: Dataset, vocabulary: Sums) -> Nodes:
    """In natural order: numbers by value, then other names."""
    table, found = dataset.nodes, [vocabulary[end]["node"] for end in ENDS]
    names = pl.concat(found if table is None else [*found, table["node"]]).unique().alias("node")
    value = pl.col("node").cast(pl.Float64, strict=False)
    frame = names.to_frame().sort(value, "node", nulls_last=True)

    def by_node(pairs: pl.DataFrame) -> pl.DataFrame:
        return frame.join(pairs, on="node", how="left", maintain_order="left").drop("node")

    def usual_labels(key: str) -> list[str | None]:
        pairs = vocabulary[key].drop_nulls().cast({"label": pl.String}).sort("weight", "label")
        return by_node(pairs.unique("node", keep="last"))["label"].to_list()

    labels = {
        each.key: usual_labels(each.key)
        for each in dataset.layout.having("source_label", "target_label")
    }
    # A node that real edges only leave may be a synthetic target: it keeps its name there too.
    sides = (dataset.layout.having(role) for role in ("source_label", "target_label"))
    for one, other in itertools.product(*sides):
        both = list(zip(labels[one.key], labels[other.key], strict=True))
        agree = [a == b for a, b in both if a and b]
        if 2 * sum(agree) > len(agree):
            labels[one.key], labels[other.key] = (
                [a or b for a, b in both],
                [b or a for a, b in both],
            )
    described = {} if table is None else by_node(table).to_dict(as_series=False)
    return Nodes(frame["node"].to_list(), described, labels)
