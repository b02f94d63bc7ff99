"""Data for the report's flow plots: node names, the origin-destination matrix, map and arcs."""

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.dataset import Dataset
from tggan.model.core.schema import Nodes
from tggan.model.evaluation.comparison import Comparison
from tggan.model.evaluation.fidelity.density import density
from tggan.model.evaluation.fidelity.overlap import overlap, shares_of
from tggan.model.evaluation.report import Flow, Flows
from tggan.model.measures.snapshots import SNAPSHOTS

DRAWN_NODES, MAPPED_NODES = 20, 300
MAPPED_FLOWS, ARCS_IN_SNAPSHOT = 150, 40

NAME_COLUMNS = ("name", "stop_name", "station_name", "label")
DISTINCT_NAMES = 0.8  # for each node


def flows(comparison: Comparison, names: list[str], coordinates: Floats | None) -> Flows:
    """`coordinates` is (nodes, 2), with NaN where unknown."""
    edges, ticks = comparison.edges, comparison.timeline.ticks
    drawn, snapshots = min(DRAWN_NODES, len(names)), min(SNAPSHOTS, ticks)
    places = np.full((drawn, 2), np.nan) if coordinates is None else coordinates[:MAPPED_NODES]
    # Exports write 0, 0 for an unknown position.
    located = np.asarray((np.abs(places) <= [90, 180]).all(1) & places.any(1))
    among_drawn = pl.max_horizontal("source", "target") < drawn
    source, target = (pl.col(end).is_in(np.flatnonzero(located)) for end in ("source", "target"))

    def matrix(side: pl.DataFrame) -> list[list[float]]:
        cells = side.filter(among_drawn).select(pl.col("source") * drawn + pl.col("target"))
        counts = np.bincount(cells.to_series().to_numpy(), minlength=drawn * drawn)
        shares: list[list[float]] = (
            (counts / max(len(side), 1)).round(6).reshape(drawn, -1).tolist()
        )
        return shares

    def mapped(side: pl.DataFrame) -> list[Flow]:
        between = side.filter(source & target & (pl.col("source") != pl.col("target")))
        return _commonest(between, len(side), MAPPED_FLOWS)

    def arcs(side: pl.DataFrame) -> list[list[Flow]]:
        snapshot = pl.col("tick") * snapshots // ticks
        met = side.filter(among_drawn).select("sample", "source", "target", snapshot).unique()
        samples = side["sample"].n_unique()
        return [
            _commonest(met.filter(tick=each), samples, ARCS_IN_SNAPSHOT)
            for each in range(snapshots)
        ]

    real = pl.concat([edges.real["pair"], edges.held_out["pair"]]).to_numpy()
    pairs, codes = np.unique(np.r_[real, edges.synthetic["pair"].to_numpy()], return_inverse=True)
    return Flows(
        nodes=names[: len(places)],
        coordinates=[
            (latitude, longitude) if known else None
            for (latitude, longitude), known in zip(places.tolist(), located, strict=True)
        ],
        directed=comparison.layout.directed,
        overlap=overlap(*(shares_of(part, len(pairs)) for part in np.split(codes, [len(real)]))),
        matrix=edges.each(matrix),
        mapped=edges.each(mapped),
        arcs=edges.each(arcs),
        density=density(comparison),
    )


def _commonest(edges: pl.DataFrame, total: int, most: int) -> list[Flow]:
    counts = edges.group_by("source", "target").len()
    top = counts.sort("len", "source", "target", descending=[True, False, False]).head(most)
    return [Flow(source, target, round(count / total, 6)) for source, target, count in top.rows()]


def display_names(dataset: Dataset, nodes: list[str]) -> list[str]:
    """A station's name, from the node table or a column of labels. Failing those, its id."""
    pairs = _listed_names(dataset)
    pairs = _label_names(dataset) if pairs is None else pairs
    names = {} if pairs is None else dict(pairs.cast(pl.String).drop_nulls().rows())
    return [names.get(node, node) for node in nodes]


def _listed_names(dataset: Dataset) -> pl.DataFrame | None:
    if (table := dataset.nodes) is None:
        return None
    named = [column for column in table.columns if column.strip().lower() in NAME_COLUMNS]
    if dataset.node_columns:  # a dataset of format 1 has none
        named = [column for column in table.columns[1:] if column == dataset.node_columns.name]
    return table.select("node", named[0]) if named else None


def _label_names(dataset: Dataset) -> pl.DataFrame | None:
    """The first label that tells nodes apart in words, as a district or a latitude does not."""
    labels = dataset.layout.having("source_label", "target_label")
    for label in sorted(labels, key=lambda each: "name" not in each.name.lower()):
        end = label.role.removesuffix("_label")
        pairs = dataset.rows.select(node=end, name=label.key).drop_nulls()
        pairs = pairs.unique("node", keep="last").cast(pl.String)
        worded = pairs["name"].filter(pairs["name"].str.contains(r"\pL"))
        if worded.n_unique() > DISTINCT_NAMES * len(pairs):
            return pairs
    return None


def coordinates(dataset: Dataset, nodes: list[str]) -> Floats | None:
    if dataset.nodes is None:
        return None
    wanted = pl.DataFrame({"node": nodes})
    table = wanted.join(dataset.nodes, on="node", how="left", maintain_order="left")
    return Nodes(nodes, table.drop("node").to_dict(as_series=False)).coordinates()
