"""Compute every part of the report from real and synthetic rows."""

from dataclasses import replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Mask
from tggan.model.core.dataset import Dataset
from tggan.model.core.questions import worst
from tggan.model.evaluation.audit import audit
from tggan.model.evaluation.comparison import compare, whole_sides
from tggan.model.evaluation.dropped import dropped
from tggan.model.evaluation.fidelity.aspects import Aspects
from tggan.model.evaluation.fidelity.detector import detector
from tggan.model.evaluation.fidelity.flows import coordinates, display_names, flows
from tggan.model.evaluation.fidelity.mmd import discrepancies
from tggan.model.evaluation.fidelity.overlap import distribution
from tggan.model.evaluation.fidelity.whole_graph import compared_until, overall, whole_graph
from tggan.model.evaluation.questions import ask
from tggan.model.evaluation.report import Answer, Distribution, Report, Size
from tggan.model.evaluation.verdict import Origin, verdict


def evaluate_rows(
    dataset: Dataset,
    synthetic: pl.DataFrame,
    *,
    unseen: Mask | None = None,
    private: bool | None = None,
    title: str = "",
    whole: pl.DataFrame | None = None,
    origin: Origin | None = None,
) -> Report:
    """`synthetic` has the form of `Dataset.rows`, and its generator never saw the rows `unseen`.

    Where it is only some windows of one long graph, `whole` has an unbroken stretch of them.
    """
    comparison = compare(dataset, synthetic, unseen)
    names = display_names(dataset, comparison.nodes)
    held_out_units = comparison.edges.held_out["unit"].n_unique()
    distributions = [distribution(each, held_out_units) for each in Aspects(comparison, names)]
    detection, leaks = detector(comparison), audit(comparison)
    whole, origin = synthetic if whole is None else whole, origin or Origin()
    real_edges = round(comparison.real_edges / origin.real_share)
    if origin.apart and unseen is not None:
        dataset = replace(dataset, rows=dataset.rows.filter(~unseen))
        real_edges = len(dataset.rows)
    lasting = whole_graph(dataset, whole, comparison.timeline)
    until, edges = compared_until(dataset), origin.edges or len(synthetic)
    sides = whole_sides(
        dataset, whole, comparison.timeline, np.inf if until is None else until, origin.other_node
    )
    asked = ask(comparison, sides, edges / real_edges)
    distributions = [_regraded(each, asked.answers) for each in distributions]

    grades = [(each.use, each.grade) for each in asked.answers]
    grades += [(each.use, each.overlap.grade) for each in distributions]
    grades += [(f"Single {comparison.words.edges} that pass for real", detection.grade)]
    if asked.people_detector:
        grades += [(asked.people_detector.title, asked.people_detector.grade)]
    if lasting:
        grades += [("The whole graph: who stays, who meets again, triangles", overall(lasting))]
    lacking = list(dropped(comparison, sides, origin.dropped_columns))
    return Report(
        title=title,
        verdict=verdict(comparison, grades, leaks, private, origin, (real_edges, edges), lacking),
        private=private,
        unseen=comparison.unseen,
        words=comparison.words,
        real_edges=real_edges,
        synthetic_edges=edges,
        compared=comparison.edges.each(_size),
        distributions=distributions,
        flows=flows(comparison, names, coordinates(dataset, comparison.nodes)),
        measures=discrepancies(comparison),
        detector=detection,
        audit=leaks,
        whole_graph=lasting,
        questions=asked.answers,
        trips=asked.summary("trips"),
        people=asked.summary("people"),
        people_detector=asked.people_detector,
    )


def _regraded(shown: Distribution, answers: list[Answer]) -> Distribution:
    """An overlap passes faults in rare dates, nodes and values, so questions have the last word."""
    grades = [each.grade for each in answers if each.use == shown.use]
    return replace(shown, overlap=replace(shown.overlap, grade=worst(grades))) if grades else shown


def _size(edges: pl.DataFrame) -> Size:
    nodes = pl.concat([edges["source"], edges["target"]]).n_unique()
    return Size(len(edges), edges["sample"].n_unique(), nodes)
