"""Count attributes against the trips and each other: all roughly, then the related ones finely."""

import numpy as np

from tggan.model.core.arrays import Floats, Ints, sum_by
from tggan.model.core.schema import Attribute
from tggan.model.marginals.noisy import Noisy
from tggan.model.marginals.sampling.attributes import drawing_order
from tggan.model.marginals.sampling.factors import Segments
from tggan.model.marginals.survey.counter import Survey

GROUPS, FEWEST_CLASSES, MOST_CLASSES = 4, 8, 64
VALUES_SHARE, SCREENING_SHARE, NODES_SHARE = 0.15, 0.25, 0.2  # the related tables get the rest
MOST_RELATED = 3  # for each attribute, under noise
LONG_SHARE = 0.3  # of what a relation with durations gets
FINE = 3  # a rare value needs more trips in a cell than most tables do
WEAK = 0.04  # a relation that misplaces more of the trips than this can bear more noise
RELATED = 3.0  # standard deviations of the chi-squared statistic


def count_attributes(survey: Survey) -> None:
    order, share = drawing_order(survey.binning), survey.shares["attributes"]
    if not order:
        return
    for number in order:
        survey.count(f"value:{number}", VALUES_SHARE * share / len(order))
    _merge_values(survey, order)
    segments = Segments(survey.binning).attributes
    candidates = {
        rough: fine
        for position, number in enumerate(order)
        for rough, fine in _candidates(survey, number, order[:position], number in segments).items()
    }
    strengths = {
        table: _dependence(
            survey.count_from_guess(table, SCREENING_SHARE * share / len(candidates))
        )
        for table in candidates
    }
    left = (1 - VALUES_SHARE - SCREENING_SHARE) * share

    fixed = survey.binning.schema.fixed_attributes
    placed = [number for number in order if number in segments or number not in fixed]
    nodes_share = NODES_SHARE * share * min(survey.binning.nodes / 30, 2.0) / max(len(placed), 1)
    for number in placed:
        for end in ("source", "target")[: 1 if survey.counter.noise else 2]:
            survey.count_from_guess(f"group:{number} {end}", nodes_share)
        left -= nodes_share

    related = sorted((t for t in candidates if strengths[t] > 0), key=lambda t: -strengths[t])
    if survey.counter.noise:
        related = related[: MOST_RELATED * len(order)]
    total = sum(strengths[table] ** 0.5 for table in related)
    for table in related:
        own, fine = left * strengths[table] ** 0.5 / total, candidates[table]
        if fine.startswith("duration_class") and len(survey.binning.tail) > 1:
            # Whose the few long trips are would drown among all trips.
            survey.count_from_guess(f"long {table.split()[-1]}", LONG_SHARE * own)
            own *= 1 - LONG_SHARE
        # Classes are as many as the noise allows, but hours and durations may be too fine.
        shape = survey.binning.shape(fine)
        cells = survey.cells(own) * max(strengths[table] / WEAK, 1) / FINE
        too_fine = "class:" not in fine and np.prod(shape) > cells
        if too_fine or shape == survey.binning.shape(table):
            candidates[table] = fine = table
        survey.count_from_guess(fine, own)
    for table in candidates.keys() - {candidates[table] for table in related}:
        del survey.tables[table]


def _candidates(survey: Survey, number: int, earlier: list[int], segment: bool) -> dict[str, str]:
    """The rough tables that could show a relation, each with the fine one that would measure it."""
    schema, group, own = survey.binning.schema, f"group:{number}", f"class:{number}"
    tables = {f"group:{other} {group}": f"class:{other} {own}" for other in earlier}
    lasts = schema.durations is not None
    if number in schema.fixed_attributes:
        if segment:
            tables[f"{group} rest_day daytime"] = f"{group} rest_day hour"
            tables[f"{group} size"] = f"{group} length"
        if segment and lasts:
            tables[f"{group} duration_group"] = f"{group} duration"
        return tables
    tables[f"rest_day third {group}"] = f"rest_day hour {group}"
    if not schema.attributes[number].per_sample:
        tables[f"last_{group} {group}"] = f"last_{own} {own}"
        tables[f"stage {group}"] = f"step {own}"
    if lasts:
        finest = not (schema.attributes[number].is_number or survey.counter.noise)
        tables[f"duration_group {group}"] = (
            f"duration {group}" if finest else f"duration_class {own}"
        )
    if not survey.counter.noise:
        tables[f"loop {group}"] = f"loop {own}"
        if survey.binning.zones**2 <= survey.counter.trips:
            tables[f"pair {group}"] = f"pair {group}"
    return tables


def _dependence(table: Noisy) -> float:
    """The share of trips that independence of the first or last axis would misplace, if clear."""
    counts = table.values.reshape(-1, table.values.shape[-1])
    rows, columns = (counts.sum(axis).clip(1e-9) for axis in (1, 0))
    expected = np.outer(rows, columns) / columns.sum()
    squares, noise = (counts - expected) ** 2, table.sigma**2 + expected
    freedom = max(int((rows > 1e-9).sum()) - 1, 1) * max(len(columns) - 1, 1)
    if (squares / noise).sum() < freedom + RELATED * np.sqrt(2 * freedom):
        return 0.0
    return float(np.sqrt((squares - noise).clip(0)).sum() / columns.sum() / 2)


def _merge_values(survey: Survey, order: list[int]) -> None:
    attributes = survey.binning.schema.attributes
    shape = len(attributes), max(len(each.values) for each in attributes)
    classes, groups = np.zeros((2, *shape), np.int64)
    affordable = np.sqrt(survey.cells(survey.shares["attributes"] / len(order) / 3))
    count = int(np.clip(affordable, FEWEST_CLASSES, MOST_CLASSES))
    for number in order:
        attribute, shares = attributes[number], survey.tables[f"value:{number}"].shares()
        own = _merged(attribute, shares, count if attribute.is_number else MOST_CLASSES)
        classes[number, : len(own)] = own
        groups[number, : len(own)] = _merged(attribute, sum_by(own, shares), GROUPS)[own]
    survey.settle(classes=classes, groups=groups)


def _merged(attribute: Attribute, shares: Floats, count: int) -> Ints:
    """Numbers merge with their neighbours, and the rarest names with each other.

    The codes of numbers are in order, with that of an empty cell last. It stays apart.
    """
    if len(shares) <= count:
        return np.arange(len(shares))
    if not attribute.is_number:
        return np.argsort(np.argsort(-shares)).clip(max=count - 1)
    empty = attribute.values[-1] is None
    numbers = shares[: len(shares) - empty]
    merged = ((np.cumsum(numbers) - numbers / 2) / numbers.sum() * (count - empty)).astype(np.int64)
    return np.unique(
        np.r_[merged.clip(max=count - empty - 1), [count] * empty], return_inverse=True
    )[1]
