"""The errors to expect of a private model on the report's questions, found without a real row.

A plausible version stands for the real data, and a plain draw for a download.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import polars as pl

from tggan.model.core.dataset import Dataset
from tggan.model.core.questions import QUESTIONS
from tggan.model.core.schema import Schema
from tggan.model.evaluation.comparison import MOST_REAL, Comparison, whole_sides
from tggan.model.evaluation.questions import ask
from tggan.model.evaluation.report import Answer, Sides
from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.privacy.release.guarantee import Expectation, Guarantee
from tggan.model.synthesizer import Synthesizer

# A version differs only in what the model has, so real data is further off, by these factors: for
# what a table counts, for what follows from several, and for what none shows.
COUNTED, IMPLIED, UNSEEN = 1.1, 1.75, 3.5
FACTORS = dict.fromkeys(
    ("hours", "weekdays", "dates", "nodes", "arrivals", "pairs", "durations", "lengths", "active"),
    COUNTED,
) | dict.fromkeys(
    (
        *("worst_date", "nodes_each", "weekends", "attribute_by_duration", "attribute_pairs"),
        *("node_link", "hour_link", "duration_link", "attribute_link"),
    ),
    UNSEEN,
)
TOTAL_SCORE = 1.645  # standard deviations: a total is one number, whose errors do not average out
DROPPED_SIZE = 0.05  # of a dropped node, against a usual one
OF_NODES = ("nodes", "nodes_in_time", "balance", "pairs", "pairs_in_time", "travel_times")
OF_CHAINS = ("length", "chains")


def expectations(model: Synthesizer, guarantee: Guarantee) -> tuple[Expectation, ...]:
    """For a model with versions. A network has none, since its versions lack its own error."""
    if model.network:
        return ()
    schema = model.schema
    answers = _answers(schema, _rows(model, True), _rows(model, False), guarantee)
    return tuple(
        _expectation(use, [(each, _error(each, schema, guarantee)) for each in alike])
        for use, alike in groupby(sorted(answers, key=_by_use), key=lambda each: each.use)
    )


def _rows(model: Synthesizer, plausible: bool) -> pl.DataFrame:
    edges = max(Plan(model.schema, GenerationOptions(0)).edges, 1)
    options = GenerationOptions(
        int(plausible), scale=min(MOST_REAL / edges, 1), plausible=plausible
    )
    plan = Plan(model.schema, options)
    return pl.concat(model.rows(plan, chunk) for chunk in range(plan.chunks))


def _answers(
    schema: Schema, truth: pl.DataFrame, drawn: pl.DataFrame, guarantee: Guarantee
) -> Iterator[Answer]:
    """But for what the model does not hold at all, on which its versions would agree with it."""
    layout, timeline = schema.layout, schema.timeline
    rows = truth if layout.having("sample") else truth.drop("sample")
    dataset = Dataset(rows, layout, ReadOptions())
    whole = whole_sides(dataset, drawn, timeline, np.inf, guarantee.accuracy.other_node)
    edges = Sides(whole.real, whole.real.clear(), whole.synthetic)
    comparison = Comparison(edges, whole.nodes, layout, timeline, False, len(truth))
    for answer in ask(comparison, whole, 1.0, brief=True).answers:
        unchained = guarantee.unit == "row" and QUESTIONS[answer.name].use in OF_CHAINS
        if not unchained and (schema.people_last or answer.group != "people"):
            yield answer


def _error(answer: Answer, schema: Schema, guarantee: Guarantee) -> float:
    dropped, nodes = guarantee.accuracy.dropped_share or 0, schema.nodes
    if answer.name == "volume" and schema.spreads:
        return TOTAL_SCORE * schema.spreads.total
    if answer.name == "missing_nodes":
        faint = len(nodes.faint) / (len(nodes.faint) + len(nodes.names))
        return max(answer.error, faint, dropped / (dropped + DROPPED_SIZE))
    error = answer.error * FACTORS.get(answer.name, IMPLIED)
    return error + dropped * (QUESTIONS[answer.name].use in OF_NODES)


def _expectation(use: str, errors: list[tuple[Answer, float]]) -> Expectation:
    """The question that is nearest to its limit, or furthest past it, speaks for the use."""
    answer, error = max(errors, key=lambda each: each[1] / QUESTIONS[each[0].name].good)
    fit = QUESTIONS[answer.name].grade(error) == "good"
    return Expectation(use, answer.title if len(errors) > 1 else None, round(error, 3), fit)


def _by_use(answer: Answer) -> tuple[int, str]:
    uses = [each.use for each in QUESTIONS.values()]
    return uses.index(QUESTIONS[answer.name].use), answer.use
