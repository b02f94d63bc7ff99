"""Which nodes may be named: those of a public table, or those that many units use."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.attributes import codes_of
from tggan.model.core.dataset import ENDS, UnitRows
from tggan.model.core.schema import Nodes
from tggan.model.core.shards import Shards
from tggan.model.marginals.noisy import SURE
from tggan.model.privacy.measurement.curator import Curator, own_counts
from tggan.model.reading.roles.label_columns import label_slots

MOST_NODES = 32  # for each unit
FALSE_NODES = 0.03  # the share of the listed nodes that are kept by noise alone
OTHER = "other"  # the name of the node that stands for all dropped ones

Ends = tuple[Ints, pl.DataFrame]  # of each end of a trip: its unit, and its node with the labels


def select_nodes(
    curator: Curator, shares: dict[str, float], shards: Shards[UnitRows]
) -> tuple[Nodes, Floats]:
    """By name, with weights in proportion to the units that use each.

    A label is a row's value too: it is selected with its node, unless the public table has it.
    """
    dataset = shards.outline.dataset
    sides = label_slots(dataset.layout)
    slots = sorted({slot for side in sides for slot in side.values()})
    listed = dataset.nodes if dataset.nodes_public else None
    ends = shards.beside(_ends, sides)
    if listed is None:
        names = labels = _select(curator, shares["nodes"], ends)
    else:
        names = _used(curator, shares["listed nodes"], listed["node"].sort(), ends)
        labels = _listed_labels(curator, shares["rule"], listed, slots, ends)
        if labels.width <= len(slots):
            labels = _select(curator, shares["nodes"] / 2, ends)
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


def _ends(shard: UnitRows, sides: Sequence[dict[str, str]]) -> Ends:
    text = pl.Categorical(pl.Categories.random())
    each_side = (
        shard.rows.select(end, *keys).cast(text).rename({end: "node"} | keys)
        for end, keys in zip(ENDS, sides, strict=True)
    )
    return np.r_[shard.unit, shard.unit], pl.concat(each_side, how="diagonal")


def _select(curator: Curator, share: float, ends: Shards[Ends]) -> pl.DataFrame:
    selected, weights = curator.select("nodes", share, ends, lambda own: own, MOST_NODES)
    by_weight = selected.with_columns(weight=weights.values).sort("weight", descending=True)
    return by_weight.group_by("node").agg(
        pl.col(selected.columns[1:]).drop_nulls().first(), pl.col("weight").sum()
    )


def _used(curator: Curator, share: float, listed: pl.Series, ends: Shards[Ends]) -> pl.DataFrame:
    names = listed.to_list()

    def visits(own: Ends) -> tuple[Ints, Ints]:
        unit, code = own[0], codes_of(own[1]["node"], names)
        known = code < len(names)
        return own_counts(unit[known], code[known], len(names))[:2]

    users = curator.count("listed nodes", share, ends, visits, (len(listed),))
    weighed = listed.to_frame().with_columns(weight=users.values.clip(users.sigma))
    return weighed.filter(users.discoveries(FALSE_NODES))


def _listed_labels(
    curator: Curator, share: float, listed: pl.DataFrame, slots: list[str], ends: Shards[Ends]
) -> pl.DataFrame:
    """The public table's columns that most units' first rows have as their labels."""
    texts = [name for name in listed.columns if listed[name].dtype == pl.String]

    def choices(slot: str, shard: Ends) -> tuple[Ints, Ints]:
        voters, firsts = np.unique(shard[0], return_index=True)
        own = shard[1][firsts].cast(pl.String)
        public = own.select("node").join(listed, on="node", how="left", maintain_order="left")
        same = [(public[name] == own[slot]).fill_null(False).to_numpy() for name in texts]
        return voters, np.select(same, range(len(texts)), len(texts))

    labels = listed.select("node")
    for slot in slots:
        name, ballots = f"{slot} in the public table", partial(choices, slot)
        votes = curator.vote(name, share / len(slots), ends, ballots, len(texts) + 1)
        best = int(votes.values.argmax())
        if best < len(texts) and votes.values[best] > SURE * votes.sigma:
            labels = labels.with_columns(listed[texts[best]].alias(slot))
    return labels
