"""Describe a trained model's output, from its schema."""

from typing import Self

import numpy as np
from pydantic import Field

from tggan.model.core.layout import Axis, Column, Role
from tggan.model.core.schema import Attribute, Schema
from tggan.model.core.timeline import DAY, HOUR, WEEK
from tggan.model.counts.grouping import groupings
from tggan.service.schemas.base import Answer, with_example

MOST_VALUES = 100
UNITS = {"week": WEEK, "day": DAY, "hour": HOUR, "minute": 60, "second": 1}


class ColumnOut(Answer):
    name: str = with_example("origin")
    role: Role = Field(description="A label or a duration is rebuilt from the other columns.")
    values: list[str | float | None] | None = Field(
        description=f"What `where` can fix it to, if it has at most {MOST_VALUES} such values."
    )


class Description(Answer):
    columns: list[ColumnOut] = Field(description="The columns of the output, in order.")
    not_modelled: list[str] = with_example(["notes"], "Columns of the upload that never appear.")
    window: str = with_example("1 day", "How long a sample lasts.")
    person_lasts: str | None = Field(description="How long a synthetic person lasts, if any do.")
    axis: Axis = Field(description="Whether times are dates, months or plain numbers.")
    start: str = with_example(
        "2024-05-06", "The first date that it learned. Earlier ones are typical."
    )
    end: str = with_example("2024-05-19", "The last date that it learned. Later ones are typical.")
    timezone: str | None = with_example("Europe/Berlin")
    directed: bool
    counts_by: list[str] = with_example(["source", "date"], "What counts can be grouped by.")
    mapped: bool = Field(description="Whether its nodes have coordinates.")

    @classmethod
    def show(cls, schema: Schema) -> Self:
        layout, timeline = schema.layout, schema.timeline
        attributes = {attribute.key: attribute for attribute in schema.attributes}
        windows = np.array(schema.volumes.window)[[0, -1]]
        first, last = timeline.time(windows, np.array([0, timeline.stride - 1]))
        window = _spell_length(timeline.length, layout.axis)
        return cls(
            columns=[
                _column(column, attributes.get(column.key))
                for column in layout.columns
                if column.written and column.role != "ignored"
            ],
            not_modelled=[column.name for column in layout.having("ignored")],
            window=window,
            person_lasts=_person_lasts(window, schema.people_last)
            if layout.having("person")
            else None,
            axis=layout.axis,
            start=_spell_time(first - timeline.day_starts, layout.axis),
            end=_spell_time(last - timeline.day_starts, layout.axis),
            timezone=layout.timezone,
            directed=layout.directed,
            counts_by=list(groupings(schema)),
            mapped=schema.nodes.coordinates() is not None,
        )


def _column(column: Column, attribute: Attribute | None) -> ColumnOut:
    values = None
    if attribute is not None:
        ranges = zip(attribute.values, attribute.highs or attribute.values, strict=True)
        exact = [low for low, high in ranges if low == high]
        values = exact if len(exact) <= MOST_VALUES else None
    return ColumnOut(name=column.name, role=column.role, values=values)


def _person_lasts(window: str, lasting: bool) -> str:
    if lasting:
        return (
            "A synthetic person keeps their id, places and habits through all dates, until they "
            "leave. The same seed and scale give the same people for any dates."
        )
    return (
        f"A synthetic person lasts one window ({window}), and their id never recurs in another "
        "window, seed or model. The output cannot show retention beyond that."
    )


def _spell_length(length: float, axis: Axis) -> str:
    if axis == "plain":
        return f"{length:.15g}"
    units = {"month": 1} if axis == "months" else UNITS
    whole = (unit for unit, size in units.items() if round(length / size, 6) % 1 == 0)
    unit = next(whole, list(units)[-1])
    count = f"{length / units[unit]:.15g}"
    return f"{count} {unit}" if count == "1" else f"{count} {unit}s"


def _spell_time(time: float, axis: Axis) -> str:
    """As a request's `start` or `end` takes it."""
    if axis == "plain":
        return f"{time:.15g}"
    return str(
        np.datetime64(int(time), "M") if axis == "months" else np.datetime64(int(time // DAY), "D")
    )
