"""Read a synthetic or held-out file with the same columns as the real dataset."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from tggan.model.core.dataset import ENDS, POINT_KEYS, Dataset
from tggan.model.core.layout import Layout, Role
from tggan.model.errors import InputError
from tggan.model.options.reading import ReadOptions
from tggan.model.reading import read

ESSENTIAL: tuple[Role, ...] = ("source", "target", "time", "person", "sample", "count")


def read_like(real: Dataset, path: Path) -> pl.DataFrame:
    """Its rows under the real dataset's keys. Columns match by name, and others are left out."""
    try:
        other = _read(real, path)
    except InputError as error:
        raise InputError(f"{path.name}: {error}", error.field) from None
    if other.layout.axis != real.layout.axis:
        raise InputError(
            f"{path.name} has {other.layout.axis} times, and the real file {real.layout.axis} "
            "ones. Write both in the same way, or say what their numbers count.",
            "time_unit",
        )
    keys = {(each.name, each.role, each.numeric): each.key for each in other.layout.columns}
    found = {
        each.key: keys.get((each.name, each.role, each.numeric)) for each in real.layout.columns
    }
    found |= {role: role for role in (*ESSENTIAL, "end_time") if role in real.rows.columns}
    found |= {key: key for key in POINT_KEYS if key in real.rows.columns}
    return other.rows.select(
        pl.col(theirs).alias(ours) for ours, theirs in found.items() if theirs in other.rows.columns
    )


def _read(real: Dataset, path: Path) -> Dataset:
    """A file in the real one's own form, or else a plain table with its column names."""
    with suppress(InputError):
        other, _ = read(path, real.options)
        if _names(real.layout).items() <= _names(other.layout).items():
            return other
    names: dict[str, Any] = {"person": "none", **_names(real.layout)}
    for end in ENDS * real.layout.has_points:
        axes = {each.key: each.name for each in real.layout.columns}
        pair = [axes[key] for key in POINT_KEYS if key in axes and key.startswith(end)]
        names[end] = ",".join(pair) or axes.get(f"{end}_point")
    given = real.options
    plain = ReadOptions(
        timezone=given.timezone,
        day_first=given.day_first,
        time_unit=given.time_unit,
        bipartite=real.layout.bipartite,
    )
    return read(path, replace(plain, **names))[0]


def _names(layout: Layout) -> dict[str, str]:
    names: dict[str, str] = {column.role: column.name for column in layout.having(*ESSENTIAL)}
    time = layout.having("time")[0].form
    if time and time.kind == "text" and not re.search("%[Yy]", time.pattern):
        dates = [c.name for c in layout.having("time_part") if c.form and "d" in c.form.pattern]
        names["time"] = ",".join([*dates[:1], names["time"]])
    return names
