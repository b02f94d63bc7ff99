"""Compute every part of the report from real and synthetic rows."""

import polars as pl

from tggan.model.core.arrays import Mask
from tggan.model.core.dataset import Dataset
from tggan.model.evaluation.audit import audit
from tggan.model.evaluation.comparison import compare
from tggan.model.evaluation.fidelity.aspects import Aspects
from tggan.model.evaluation.fidelity.detector import detector
from tggan.model.evaluation.fidelity.flows import coordinates, display_names, flows
from tggan.model.evaluation.fidelity.mmd import discrepancies
from tggan.model.evaluation.fidelity.overlap import distribution
from tggan.model.evaluation.fidelity.whole_graph import whole_graph
from tggan.model.evaluation.report import Report, Size
from tggan.model.evaluation.verdict import verdict


def evaluate_rows(
    dataset: Dataset,
    synthetic: pl.DataFrame,
    *,
    unseen: Mask | None = None,
    private: bool | None = None,
    title: str = "",
    whole: pl.DataFrame | None = None,
) -> Report:
    """`synthetic` has the form of `Dataset.rows`, and its generator never saw the rows `unseen`.

    Where it is only some windows of one long graph, `whole` has an unbroken stretch of them.
    """
    comparison = compare(dataset, synthetic, unseen)
    names = display_names(dataset, comparison.nodes)
    held_out_units = comparison.edges.held_out["unit"].n_unique()
    distributions = [distribution(each, held_out_units) for each in Aspects(comparison, names)]
    detection, leaks = detector(comparison), audit(comparison)
    lasting = whole_graph(dataset, synthetic if whole is None else whole, comparison.timeline)
    return Report(
        title=title,
        verdict=verdict(comparison, distributions, detection, leaks, private, lasting),
        private=private,
        unseen=comparison.unseen,
        words=comparison.words,
        real_edges=comparison.real_edges,
        synthetic_edges=len(synthetic),
        compared=comparison.edges.each(_size),
        distributions=distributions,
        flows=flows(comparison, names, coordinates(dataset, comparison.nodes)),
        measures=discrepancies(comparison),
        detector=detection,
        audit=leaks,
        whole_graph=lasting,
    )


def _size(edges: pl.DataFrame) -> Size:
    nodes = pl.concat([edges["source"], edges["target"]]).n_unique()
    return Size(len(edges), edges["sample"].n_unique(), nodes)
