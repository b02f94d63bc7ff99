"""Encode a dataset's real rows as a schema and samples, for training without privacy."""

import itertools
from dataclasses import replace
from fractions import Fraction

import numpy as np
import polars as pl

from tggan.model.core import attributes
from tggan.model.core.arrays import Floats, Ints, run_starts
from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.grid import common_step, find_grid
from tggan.model.core.samples import Samples
from tggan.model.core.schema import INSTANT_SHARE, Attribute, Durations, Nodes, Schema, Volumes
from tggan.model.core.sums import MOST_COLUMNS, first_sum, possible_sums
from tggan.model.core.timeline import DAY, Timeline
from tggan.model.generation.sides import sides_of
from tggan.model.places.exact import exact_places, exact_survey
from tggan.model.time.windows import cut

# Real tables hold a few errors. A rule counts as broken only beyond these shares of the rows.
OVERLAP_SHARE, BACK_TO_BACK_SHARE = 0.1, 0.05
MOST_PARTS = 10**6
MINORITY = 0.1
FEWEST_TO_TELL = 100  # edges that could have broken a rule
SUM_ROWS, SUM_SHARE = 5000, 0.9
MOST_MEDIANS = 300  # the longest plausible duration, in median durations


def prepare(dataset: Dataset) -> tuple[Schema, Samples]:
    dataset, nodes, places = (
        exact_places(dataset) if dataset.layout.has_points else (dataset, _nodes(dataset), None)
    )
    layout, pieces = dataset.layout, cut(dataset)
    timeline, starts = pieces.timeline, run_starts(pieces.lengths)

    def column(key: str) -> pl.Series:
        return dataset.rows[key].gather(pieces.rows)

    source, target = (attributes.codes_of(column(end), nodes.names) for end in ENDS)
    sides = sides_of(source, target, len(nodes.names))
    if not layout.directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    coded = [attributes.encode(column(each.key), starts) for each in layout.having("attribute")]
    constant = [codes[starts] for attribute, codes in coded if attribute.per_sample]
    varying = [codes for attribute, codes in coded if not attribute.per_sample]
    samples = Samples(
        window=pieces.window,
        context=np.column_stack([timeline.kinds(pieces.window), *constant]),
        lengths=pieces.lengths,
        source=source,
        target=target,
        tick=pieces.tick,
        values=np.column_stack(varying) if varying else None,
        unit=None if pieces.unit is None else np.unique(pieces.unit, return_inverse=True)[1],
    )
    rules = None
    if layout.having("end_time"):
        lasted = (column("end_time") - column("time")).to_numpy()
        rules, duration = _durations(lasted, timeline, samples)
        samples = replace(samples, duration=duration)
    described = _with_sum(
        dataset, [_personal(each, column(each.key), samples) for each, _ in coded]
    )
    schema = Schema(layout, timeline, nodes, Volumes.of(samples), described, rules)
    loops = bool((source == target).any())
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
        ties=bool(ties or not lasts or len(source) - len(starts) < FEWEST_TO_TELL),
        people_last=bool(lasts),
    )
    if places is not None:
        rows, values = dataset.rows[pieces.rows], [codes for _, codes in coded]
        schema = replace(schema, places=exact_survey(schema, places, samples, rows, values))
    return schema, samples


def _nodes(dataset: Dataset) -> Nodes:
    """In natural order: numbers by value, then other names."""
    rows, table = dataset.rows, dataset.nodes
    found = [rows[end].unique().cast(pl.String) for end in ENDS]
    names = pl.concat(found if table is None else [*found, table["node"]]).unique().alias("node")
    value = pl.col("node").cast(pl.Float64, strict=False)
    frame = names.to_frame().sort(value, "node", nulls_last=True)

    def by_node(pairs: pl.DataFrame) -> pl.DataFrame:
        return frame.join(pairs, on="node", how="left", maintain_order="left").drop("node")

    def usual_labels(key: str, end: str) -> list[str | None]:
        pairs = rows.group_by(node=end, label=key).len().drop_nulls()
        pairs = pairs.cast({"node": pl.String, "label": pl.String}).sort("len", "label")
        return by_node(pairs.unique("node", keep="last"))["label"].to_list()

    labels = {
        each.key: usual_labels(each.key, each.role.removesuffix("_label"))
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


def _durations(lasted: Floats, timeline: Timeline, samples: Samples) -> tuple[Durations, Ints]:
    """The rules that the end times follow, and each duration in parts of a tick."""
    # A trip across the autumn clock change can seem to end before it starts.
    known = (lasted >= 0) & (lasted <= _longest_plausible(lasted, timeline.calendar))
    step = Fraction(timeline.step).limit_denominator(10**12)
    finest = common_step(step, find_grid(np.r_[0, lasted[known]], timeline.calendar)[1])
    parts = min(int(step / finest), MOST_PARTS)
    duration = np.rint(np.where(known, lasted, 0) * (parts / timeline.step)).astype(np.int64)
    follows = (np.diff(samples.sample) == 0) & known[:-1]
    pauses = (np.diff(samples.tick) * parts - duration[:-1])[follows]
    instant = np.count_nonzero(duration[known] == 0) > INSTANT_SHARE * known.sum()
    pause: int | None = 1
    if np.count_nonzero(pauses < 0) > OVERLAP_SHARE * len(pauses):
        pause = None
    elif np.count_nonzero(pauses == 0) > BACK_TO_BACK_SHARE * len(pauses):
        pause = 0
    return Durations(parts, 0 if instant else 1, pause), np.where(known, duration, -1)


def _longest_plausible(lasted: Floats, calendar: bool) -> float:
    """Anything longer is a trip that was never closed, as an end in the year 9999 is."""
    positive = lasted[lasted > 0]
    limit = MOST_MEDIANS * float(np.quantile(positive, 0.5)) if len(positive) else 0
    return min(max(limit, DAY), 3650 * DAY) if calendar else 10 * limit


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
