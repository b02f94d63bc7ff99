"""Which nodes may be named: those of a public table, or those that many units use."""

import numpy as np
import polars as pl
from scipy.special import ndtr

from tggan.model.core.arrays import Ints
from tggan.model.core.attributes import codes_of
from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.layout import Role
from tggan.model.core.schema import Nodes
from tggan.model.privacy.measurement.curator import Curator, own_counts

LABELS: tuple[Role, ...] = ("source_label", "target_label")
MOST_NODES = 32  # for each unit
FALSE_NODES = 0.03  # the share of the listed nodes that are kept by noise alone


def select_nodes(
    curator: Curator, share: float, dataset: Dataset, unit: Ints
) -> tuple[Nodes, list[float]]:
    """By name, with noisy weights. A label is a row's value too: it is selected with its node."""
    sides = [[each.key for each in dataset.layout.having(role)] for role in LABELS]
    slots = [f"label_{slot}" for slot in range(max(map(len, sides)))]
    listed = dataset.nodes if dataset.nodes_public else None
    share /= 2 if listed is not None and slots else 1
    both, text = np.r_[unit, unit], pl.Categorical(pl.Categories.random())
    ends = pl.concat(
        (
            dataset.rows.select(end, *keys)
            .cast(text)
            .rename(dict(zip((end, *keys), ("node", *slots), strict=False)))
            for end, keys in zip(ENDS, sides, strict=True)
        ),
        how="diagonal",
    )
    found = ends.clear().cast(pl.String)
    if listed is None or slots:
        selected, weights = curator.select("nodes", share, both, ends, MOST_NODES)
        by_weight = selected.with_columns(weight=weights.values).sort("weight", descending=True)
        found = by_weight.group_by("node").agg(
            pl.col(slots).drop_nulls().first(), pl.col("weight").sum()
        )

    names = found
    if listed is not None:
        names = _used(curator, share, listed["node"].sort(), both, ends["node"])
    names = names.sort(pl.col("node").cast(pl.Float64, strict=False), "node", nulls_last=True)

    def by_node(table: pl.DataFrame) -> pl.DataFrame:
        return (
            names.select("node")
            .join(table, on="node", how="left", maintain_order="left")
            .drop("node")
        )

    labels = by_node(found)
    nodes = Nodes(
        names["node"].to_list(),
        {} if listed is None else by_node(listed).to_dict(as_series=False),
        {
            key: labels[slot].to_list()
            for keys in sides
            for key, slot in zip(keys, slots, strict=False)
        },
    )
    return nodes, names["weight"].to_list()


def node_codes(dataset: Dataset, names: list[str]) -> tuple[Ints, Ints]:
    """Of sources and targets. Nodes that are not in `names` get codes after theirs."""
    ends = [dataset.rows[end] for end in ENDS]
    others = pl.concat(end.unique().cast(pl.String) for end in ends).unique()
    everything = [*names, *others.filter(~others.is_in(names))]
    source, target = (codes_of(end, everything) for end in ends)
    return source, target


def _used(
    curator: Curator, share: float, listed: pl.Series, unit: Ints, node: pl.Series
) -> pl.DataFrame:
    from scipy.stats import false_discovery_control  # slow to import, and seldom needed

    code = codes_of(node, listed.to_list())
    known = code < len(listed)
    visitor, visited, _ = own_counts(unit[known], code[known], len(listed))
    users = curator.count("listed nodes", share, visitor, visited, (len(listed),))
    weighed = listed.to_frame().with_columns(weight=users.values)
    return weighed.filter(false_discovery_control(ndtr(-users.values / users.sigma)) < FALSE_NODES)
