"""The errors to expect of a private model on the report's questions, found without a real row.

A plausible version stands for the real data, and a plain draw for a download. That shows what noise
does. What the model itself gets wrong shows in its misfit to the noisy tables.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np
import polars as pl

from tggan.model.core.dataset import Dataset
from tggan.model.core.progress import Watcher
from tggan.model.core.questions import QUESTIONS
from tggan.model.core.schema import Schema
from tggan.model.evaluation.comparison import MOST_REAL, Comparison, whole_sides
from tggan.model.evaluation.questions import ask
from tggan.model.evaluation.report import Answer, Sides
from tggan.model.generation.plan import Plan
from tggan.model.marginals.exact import trips_of
from tggan.model.marginals.noisy import BOUNDING
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.privacy.describing import guarantee_of
from tggan.model.privacy.release.guarantee import Expectation, Guarantee
from tggan.model.privacy.tables import Tables
from tggan.model.synthesizer import Synthesizer
from tggan.model.uncertainty.drawing import Drawer
from tggan.model.uncertainty.misfit import MEAN_ERROR, misfits, share_errors
from tggan.model.uncertainty.replaying import aligned
from tggan.model.uncertainty.versions import with_versions

VERSIONS = 2
# A version differs only in what the model has, so real data is further off. These multiply its
# error. They are near 1 where a table counts just what is asked.
IMPLIED = 1.6
FACTORS = {
    # Several tables count these, and versions draw on only some of them.
    **dict.fromkeys(("nodes", "arrivals", "attribute", "attribute_variety", "long_trips"), 0.85),
    **dict.fromkeys(("dates", "worst_date", "pairs", "chains", "durations"), 1.0),
    **dict.fromkeys(("hours", "morning_balance", "nodes_by_month", "attribute_by_node"), 1.15),
    **dict.fromkeys(("weekdays", "lengths", "attribute_by_hour", "balance", "pairs_by_hour"), 1.35),
    # Much of a weak link is the chance of who the real people are, which no version has.
    **dict.fromkeys(("hour_link", "duration_link"), 2.6),
}
# The error that neither versions nor tables show, as a share of the limit for good.
UNSEEN = {
    **dict.fromkeys(("lengths", "chains", "loops", "attribute"), 0.3),
    **dict.fromkeys(("weekly_caps", "active", "retention"), 0.4),
    **dict.fromkeys(("travel_times", "node_link", "hour_link", "duration_link"), 0.5),
    "attribute_link": 0.9,
}
# A total is one number, whose errors do not average out. It is fit if this many times its expected
# error is still good.
TOTAL_MARGIN = 2.1
DROPPED_SIZE = 0.05  # of a dropped node, against a usual one
OF_NODES = ("nodes", "nodes_in_time", "balance", "pairs", "pairs_in_time", "travel_times")
OF_CHAINS = ("length", "chains")


def assessed(
    model: Synthesizer, tables: Tables, watcher: Watcher | None = None
) -> tuple[Synthesizer, Guarantee]:
    """The model with its plausible versions, and its guarantee with the errors to expect."""
    drawer, guarantee = Drawer(model, watcher or Watcher()), guarantee_of(tables)
    drawn = drawer.draw(model)
    model = with_versions(model, tables, drawer, drawn)
    if model.network:  # whose versions lack its own error
        return model, guarantee
    trips = trips_of(model.schema, drawn, guarantee.unit != "row")
    marginals = aligned(tables.marginals, model.schema)
    names = {column.key: column.name for column in model.schema.layout.columns}
    seen = misfits(marginals, trips) | {
        QUESTIONS["attribute"].title.format(attribute=names[key]): error
        for key, error in share_errors(marginals, trips)
    }
    return model, replace(guarantee, expected=_expectations(model, guarantee, seen))


def _expectations(
    model: Synthesizer, guarantee: Guarantee, seen: dict[str, float]
) -> tuple[Expectation, ...]:
    """`seen` has the misfits by a question's name or, for one attribute's, by its title."""
    schema, drawn = model.schema, _rows(model, 0)
    answers = [
        answer
        for seed in range(1, VERSIONS + 1)
        for answer in _answers(schema, _rows(model, seed), drawn, guarantee)
    ]
    errors: dict[str, list[tuple[Answer, float]]] = {}
    for _, alike in groupby(sorted(answers, key=_order), key=_order):
        answer, *others = alike
        mean = float(np.sqrt(np.mean([each.error**2 for each in (answer, *others)])))
        misfit = seen.get(answer.title, seen.get(answer.name, 0))
        error = _error(answer.name, mean, misfit, schema, guarantee)
        errors.setdefault(answer.use, []).append((answer, error))
    return tuple(_expectation(use, each) for use, each in errors.items())


def _rows(model: Synthesizer, seed: int) -> pl.DataFrame:
    """A plain draw for seed 0, and a plausible version for any other."""
    edges = max(Plan(model.schema, GenerationOptions(0)).edges, 1)
    options = GenerationOptions(seed, scale=min(MOST_REAL / edges, 1), plausible=seed > 0)
    return model.all_rows(Plan(model.schema, options))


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


def _error(name: str, error: float, misfit: float, schema: Schema, guarantee: Guarantee) -> float:
    """From that of the versions, and the `misfit` to the tables."""
    accuracy, nodes, question = guarantee.accuracy, schema.nodes, QUESTIONS[name]
    dropped = accuracy.dropped_share or 0
    if name == "volume" and schema.spreads:
        return float(MEAN_ERROR * schema.spreads.total)
    if name == "missing_nodes":
        faint = len(nodes.faint) / (len(nodes.faint) + len(nodes.names))
        return max(error, faint, dropped / (dropped + DROPPED_SIZE))
    error = max(error * FACTORS.get(name, IMPLIED), misfit)
    if name == "weekdays":  # seven numbers, which versions may get right by luck
        noise = accuracy.volume_noise / accuracy.volume * (7 / len({*schema.volumes.window})) ** 0.5
        error = max(error, BOUNDING * MEAN_ERROR * noise / 2)
    error = float(np.hypot(error, UNSEEN.get(name, 0) * question.good))
    return error + dropped * (question.use in OF_NODES)


def _expectation(use: str, errors: list[tuple[Answer, float]]) -> Expectation:
    """The question that is nearest to its limit, or furthest past it, speaks for the use."""
    answer, error = max(errors, key=lambda each: each[1] / QUESTIONS[each[0].name].good)
    margin = TOTAL_MARGIN if answer.name == "volume" else 1
    fit = QUESTIONS[answer.name].grade(margin * error) == "good"
    return Expectation(use, answer.title if len(errors) > 1 else None, round(error, 3), fit)


def _order(answer: Answer) -> tuple[int, str, str]:
    uses = [each.use for each in QUESTIONS.values()]
    return uses.index(QUESTIONS[answer.name].use), answer.use, answer.name
