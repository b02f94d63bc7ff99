"""Read a request's `by` as axes, and turn each axis's codes back into what users know."""

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.core.attributes import decode, texts
from tggan.model.core.schema import Attribute, Schema
from tggan.model.counts.tally import NODE_AXES, TIME_AXES, time_axes
from tggan.model.errors import InputError

RESULTS = ("count", "low", "high")


def groupings(schema: Schema) -> dict[str, str]:
    """The axis for each name that `by` takes."""
    names = {column.key: column.name for column in schema.layout.having("attribute")}
    known = {axis: axis for axis in (*NODE_AXES, *time_axes(schema))}
    for attribute in schema.attributes:
        name = names[attribute.key]
        while name in (*known, *RESULTS):
            name += "_attribute"
        if not attribute.sum_of:
            known[name] = attribute.key
    return known


def parse_by(schema: Schema, by: str) -> dict[str, str]:
    """The axis of each name, in the order given."""
    known, chosen, parts = groupings(schema), {}, by.split(",") if by.strip() else []
    while parts:
        # A column's name may hold commas itself, so the longest name that fits wins.
        fits = (n for n in range(len(parts), 0, -1) if ",".join(parts[:n]).strip() in known)
        if (size := next(fits, None)) is None:
            name, choices = parts[0].strip(), ", ".join(f'"{each}"' for each in known)
            why = f" This data's times have no {name}." if name in TIME_AXES else ""
            raise InputError(f'Counts cannot be by "{name[:60]}".{why} Choose of {choices}.', "by")
        name, parts = ",".join(parts[:size]).strip(), parts[size:]
        chosen[name] = known[name]
    return chosen


def labels(schema: Schema, axis: str, codes: Ints) -> pl.Series:
    if axis in NODE_AXES:
        return texts(schema.nodes.names, codes).cast(pl.String)
    if axis in TIME_AXES:
        return pl.Series(codes, dtype=pl.Date if axis == "date" else pl.Int64)
    attribute = next(each for each in schema.attributes if each.key == axis)
    if attribute.highs is not None:
        return pl.Series(_ranges(attribute), dtype=pl.String).gather(codes)
    numeric = next(each.numeric for each in schema.layout.columns if each.key == axis)
    values = decode(attribute, numeric, codes, np.zeros(0))
    return values if numeric else values.cast(pl.String)


def _ranges(attribute: Attribute) -> list[str | None]:
    return [
        None if low is None else f"{low:.15g}" if low == high else f"{low:.15g} to {high:.15g}"
        for low, high in zip(attribute.values, attribute.highs or [], strict=True)
    ]
