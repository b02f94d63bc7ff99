"""Which nodes may be named: those of a public table, or those that many units use."""

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.attributes import codes_of
from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.schema import Nodes
from tggan.model.marginals.noisy import SURE
from tggan.model.privacy.measurement.curator import Curator, own_counts
from tggan.model.reading.roles.label_columns import label_slots

MOST_NODES = 32  # for each unit
FALSE_NODES = 0.03  # the share of the listed nodes that are kept by noise alone
OTHER = "other"  # the name of the node that stands for all dropped ones


def select_nodes(
    curator: Curator, shares: dict[str, float], dataset: Dataset, unit: Ints
) -> tuple[Nodes, Floats]:
    """By name, with weights in proportion to the units that use each.

    A label is a row's value too: it is selected with its node, unless the public table has it.
    """
    sides = label_slots(dataset.layout)
    slots = sorted({slot for side in sides for slot in side.values()})
    listed = dataset.nodes if dataset.nodes_public else None
    both, text = np.r_[unit, unit], pl.Categorical(pl.Categories.random())
    ends = pl.concat(
        (
            dataset.rows.select(end, *keys).cast(text).rename({end: "node"} | keys)
            for end, keys in zip(ENDS, sides, strict=True)
        ),
        how="diagonal",
    )
    if listed is None:
        names = labels = _select(curator, shares["nodes"], ends, both)
    else:
        names = _used(curator, shares["listed nodes"], listed["node"].sort(), both, ends["node"])
        labels = _listed_labels(curator, shares["rule"], listed, ends, both)
        if labels.width <= len(slots):
            labels = _select(curator, shares["nodes"] / 2, ends, both)
    names = names.sort(pl.col("node").cast(pl.Float64, strict=False), "node", nulls_last=True)

    def by_node(table: pl.DataFrame) -> pl.DataFrame:
        joined = names.select("node").join(table, on="node", how="left", maintain_order="left")
        return joined.drop("node")

    found = by_node(labels)
    nodes = Nodes(
        names["node"].to_list(),
        {} if listed is None else by_node(listed).to_dict(as_series=False),
        {key: found[slot].to_list() for side in sides for key, slot in side.items()},
        [] if listed is None else sorted({*listed["node"]} - {*names["node"]}),
    )
    return nodes, names["weight"].to_numpy()


def with_other(nodes: Nodes) -> Nodes:
    """With a last node that stands for all dropped ones."""
    name = OTHER
    while name in nodes.names:
        name += "_"
    return Nodes(
        [*nodes.names, name],
        {key: [*values, None] for key, values in nodes.attributes.items()},
        {key: [*labels, None] for key, labels in nodes.labels.items()},
        nodes.faint,
    )


def _select(curator: Curator, share: float, ends: pl.DataFrame, unit: Ints) -> pl.DataFrame:
    selected, weights = curator.select("nodes", share, unit, ends, MOST_NODES)
    by_weight = selected.with_columns(weight=weights.values).sort("weight", descending=True)
    return by_weight.group_by("node").agg(
        pl.col(ends.columns[1:]).drop_nulls().first(), pl.col("weight").sum()
    )


def _used(
    curator: Curator, share: float, listed: pl.Series, unit: Ints, node: pl.Series
) -> pl.DataFrame:
    code = codes_of(node, listed.to_list())
    known = code < len(listed)
    visitor, visited, _ = own_counts(unit[known], code[known], len(listed))
    users = curator.count("listed nodes", share, visitor, visited, (len(listed),))
    weighed = listed.to_frame().with_columns(weight=users.values.clip(users.sigma))
    return weighed.filter(users.discoveries(FALSE_NODES))


def _listed_labels(
    curator: Curator, share: float, listed: pl.DataFrame, ends: pl.DataFrame, unit: Ints
) -> pl.DataFrame:
    """The public table's columns that most units' first rows have as their labels."""
    texts = [name for name in listed.columns if listed[name].dtype == pl.String]
    voters, firsts = np.unique(unit, return_index=True)
    own, labels = ends[firsts].cast(pl.String), listed.select("node")
    public = own.select("node").join(listed, on="node", how="left", maintain_order="left")
    for slot in ends.columns[1:]:
        same = [(public[name] == own[slot]).fill_null(False).to_numpy() for name in texts]
        choice = np.select(same, range(len(texts)), len(texts))
        votes = curator.vote(
            f"{slot} in the public table", share / (ends.width - 1), voters, choice, len(texts) + 1
        )
        if (best := int(votes.values.argmax())) < len(texts) and votes.values[
            best
        ] > SURE * votes.sigma:
            labels = labels.with_columns(listed[texts[best]].alias(slot))
    return labels
