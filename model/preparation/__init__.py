"""Encode a dataset's real rows as a schema and samples, for training without privacy."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import polars as pl

from tggan.model.core import attributes
from tggan.model.core.arrays import Floats, Ints, Mask, run_starts
from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.grid import common_step, find_grid
from tggan.model.core.samples import Samples
from tggan.model.core.schema import INSTANT_SHARE, Attribute, Durations, Schema, Volumes
from tggan.model.core.sums import MOST_COLUMNS, first_sum, possible_sums
from tggan.model.core.timeline import DAY, Timeline
from tggan.model.core.totals import Sums
from tggan.model.generation.sides import sides_of
from tggan.model.places.exact import exact_places, exact_survey
from tggan.model.places.nodes import placed
from tggan.model.preparation.vocabulary import nodes_of, vocabulary_of
from tggan.model.time.windows import WindowedRows, cut, cut_by

# Real tables hold a few errors. A rule counts as broken only beyond these shares of the rows.
OVERLAP_SHARE, BACK_TO_BACK_SHARE = 0.1, 0.05
MOST_PARTS = 10**6
MINORITY = 0.1
FEWEST_TO_TELL = 100  # edges that could have broken a rule
SUM_ROWS, SUM_SHARE = 5000, 0.9
MOST_MEDIANS = 300  # the longest plausible duration, in median durations


def prepare(dataset: Dataset, vocabulary: Sums | None = None) -> tuple[Schema, Samples]:
    """`vocabulary` is that of all the rows, where these are a sample."""
    vocabulary, layout = vocabulary or vocabulary_of(dataset), dataset.layout
    if layout.has_points:
        dataset, nodes, places = exact_places(dataset)
        ends = [dataset.rows[end] for end in ENDS]
    else:
        nodes, places = nodes_of(dataset, vocabulary), None
        ends = [vocabulary[end]["node"] for end in ENDS]
    pieces = cut(dataset)
    timeline, starts = pieces.timeline, run_starts(pieces.lengths)

    def column(key: str) -> pl.Series:
        return dataset.rows[key].gather(pieces.rows)

    leaving, arriving = (attributes.codes_of(each, nodes.names) for each in ends)
    sides = sides_of(leaving, arriving, len(nodes.names))
    coded = [
        attributes.encode(column(each.key), starts, vocabulary[each.key]["value"])
        for each in layout.having("attribute")
    ]
    samples, rules = _samples(dataset, pieces, nodes.names, coded), None
    if layout.having("end_time"):
        rules, duration = _durations(_lasted(dataset, pieces), timeline, samples)
        samples = replace(samples, duration=duration)
    described = _with_sum(
        dataset, [_personal(each, column(each.key), samples) for each, _ in coded]
    )
    schema = Schema(layout, timeline, nodes, Volumes.of(samples), described, rules)
    loops = bool((samples.source == samples.target).any())
    if day := timeline.day_ticks:
        dates = (samples.window[samples.sample] * timeline.stride + samples.tick) // day
        schema = replace(schema, period=(int(dates.min()) * day, int(dates.max() + 1) * day))
    ties = np.count_nonzero((np.diff(samples.tick) == 0) & (np.diff(samples.sample) == 0))
    lasts = samples.unit is not None and samples.unit.max() + 1 < len(starts)
    schema = replace(
        schema,
        loops=loops,
        sides=sides,
        # Where many edges share a time and yet none is ever repeated in it, as in snapshots.
        duplicates=bool(ties < FEWEST_TO_TELL or samples.duplicates().any()),
        ties=bool(ties or not lasts or len(samples.tick) - len(starts) < FEWEST_TO_TELL),
        people_last=bool(lasts),
    )
    if places is not None:
        rows, values = dataset.rows[pieces.rows], [codes for _, codes in coded]
        schema = replace(schema, places=exact_survey(schema, places, samples, rows, values))
    return schema, samples


def encode(dataset: Dataset, schema: Schema) -> Samples:
    """Other rows of the same dataset, without those outside the schema's windows and places."""
    if schema.places is not None:
        rows = placed(dataset.rows, schema.nodes, schema.places)
        dataset = replace(dataset, rows=rows.drop_nulls(ENDS))
    windows, rules = schema.volumes.window, schema.durations
    pieces = cut_by(dataset, schema.timeline, windows[0], windows[-1])
    coded = [
        (each, attributes.codes_by(each, dataset.rows[each.key].gather(pieces.rows)))
        for each in schema.attributes
    ]
    samples = _samples(dataset, pieces, schema.nodes.names, coded)
    if rules is None:
        return samples
    lasted = _lasted(dataset, pieces)
    known = _plausible(lasted, schema.timeline.calendar)
    return replace(samples, duration=_in_parts(lasted, known, rules.parts, schema.timeline))


def _samples(
    dataset: Dataset, pieces: WindowedRows, nodes: list[str], coded: list[tuple[Attribute, Ints]]
) -> Samples:
    source, target = (attributes.codes_of(dataset.rows[end], nodes)[pieces.rows] for end in ENDS)
    starts = run_starts(pieces.lengths)
    constant = [codes[starts] for attribute, codes in coded if attribute.per_sample]
    varying = [codes for attribute, codes in coded if not attribute.per_sample]
    samples = Samples(
        window=pieces.window,
        context=np.column_stack([pieces.timeline.kinds(pieces.window), *constant]),
        lengths=pieces.lengths,
        source=source,
        target=target,
        tick=pieces.tick,
        values=np.column_stack(varying) if varying else None,
        unit=None if pieces.unit is None else np.unique(pieces.unit, return_inverse=True)[1],
    )
    return samples if dataset.layout.directed else samples.undirected()


def _lasted(dataset: Dataset, pieces: WindowedRows) -> Floats:
    return (dataset.rows["end_time"] - dataset.rows["time"]).to_numpy()[pieces.rows]


def _in_parts(lasted: Floats, known: Mask, parts: int, timeline: Timeline) -> Ints:
    return np.rint(np.where(known, lasted * (parts / timeline.step), -1)).astype(np.int64)


def _durations(lasted: Floats, timeline: Timeline, samples: Samples) -> tuple[Durations, Ints]:
    """The rules that the end times follow, and each duration in parts of a tick."""
    known = _plausible(lasted, timeline.calendar)
    step = Fraction(timeline.step).limit_denominator(10**12)
    finest = common_step(step, find_grid(np.r_[0, lasted[known]], timeline.calendar)[1])
    parts = min(int(step / finest), MOST_PARTS)
    duration = _in_parts(lasted, known, parts, timeline)
    follows = (np.diff(samples.sample) == 0) & known[:-1]
    pauses = (np.diff(samples.tick) * parts - duration[:-1])[follows]
    instant = np.count_nonzero(duration[known] == 0) > INSTANT_SHARE * known.sum()
    pause: int | None = 1
    if np.count_nonzero(pauses < 0) > OVERLAP_SHARE * len(pauses):
        pause = None
    elif np.count_nonzero(pauses == 0) > BACK_TO_BACK_SHARE * len(pauses):
        pause = 0
    return Durations(parts, 0 if instant else 1, pause), duration


def _plausible(lasted: Floats, calendar: bool) -> Mask:
    """Not a trip that was never closed, as one that ends in the year 9999 is.

    A trip across the autumn clock change can also seem to end before it starts.
    """
    positive = lasted[lasted > 0]
    limit = MOST_MEDIANS * float(np.quantile(positive, 0.5)) if len(positive) else 0
    longest = min(max(limit, DAY), 3650 * DAY) if calendar else 10 * limit
    return (lasted >= 0) & (lasted <= longest)


def _personal(attribute: Attribute, column: pl.Series, samples: Samples) -> Attribute:
    """It is a person's if hardly anyone's changes, as a pass may once."""
    if samples.unit is None or not attribute.per_sample:
        return attribute
    own = pl.DataFrame({"unit": samples.unit, "value": column.gather(samples.starts)})
    counts = (
        own.group_by("unit").agg(pl.len(), pl.col("value").n_unique()).filter(pl.col("len") > 1)
    )
    return replace(attribute, per_person=(counts["value"] > 1).sum() <= MINORITY * len(counts))


def _with_sum(dataset: Dataset, described: list[Attribute]) -> tuple[Attribute, ...]:
    """Mark the column that is the sum of others in nearly all rows, if there is one."""
    keys = [each.key for each in described if each.is_number][-MOST_COLUMNS:]
    if len(keys) < 3:
        return tuple(described)
    numbers = dataset.rows.select(keys).gather_every(len(dataset.rows) // SUM_ROWS + 1).to_numpy()
    sums = possible_sums(len(keys))
    counts = np.bincount(first_sum(numbers, sums), minlength=len(sums) + 1)[:-1]
    if counts.max() < SUM_SHARE * len(numbers):
        return tuple(described)
    best = sums[counts.argmax()]
    total, parts = keys[best.argmin()], tuple(np.array(keys)[best > 0].tolist())
    return tuple(replace(each, sum_of=parts) if each.key == total else each for each in described)
