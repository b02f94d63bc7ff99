"""Read a later file of a dataset as its first file was read."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.dataset import Dataset
from tggan.model.core.hashing import Keys
from tggan.model.core.layout import Layout, TimeForm
from tggan.model.core.pseudonyms import row_keys
from tggan.model.options.reading import ReadOptions
from tggan.model.reading.errors import ReadError, counted, listed, quoted
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.other_columns import OtherColumn
from tggan.model.reading.times.time_zone import LocalTime
from tggan.model.reading.votes.own_cells import own, own_offset
from tggan.model.time.zones import zone_with

_AXES = {"calendar": "dates", "months": "months", "plain": "plain numbers"}


@dataclass(frozen=True)
class Precedent:
    """What a dataset's first file settled. Columns are by their position in it."""

    names: list[str]
    has_header: bool
    roles: Roles
    other_columns: dict[int, OtherColumn]
    kinds_of_time: str
    absolute: bool  # whether the times are known as instants

    def places(self, names: list[str], has_header: bool) -> list[int]:
        """Where a later file has each of the first one's columns."""
        if has_header != self.has_header:
            theirs, its = ("no", "one") if has_header else ("a", "none")
            raise ReadError(
                f"The dataset's first file has {theirs} header, and this one has {its}. Export it "
                f"in the same way, with the columns {listed(self.names)}."
            )
        if not has_header:
            if len(names) != len(self.names):
                raise ReadError(
                    f"The dataset's first file has {len(self.names)} columns, and this one has "
                    f"{len(names)}. Export it with the columns {listed(self.names)}."
                )
            return list(range(len(names)))
        lacking = [name for name in self.names if name not in names]
        further = [name for name in names if name not in self.names]
        if lacking or further:
            faults = [f"lacks {listed(lacking)}"] * bool(lacking)
            faults += [f"also has {listed(further)}"] * bool(further)
            raise ReadError(
                f"This file's columns differ from those of the dataset's first: it "
                f"{', and '.join(faults)}. Export it with the same columns, in any order.",
                columns=names,
            )
        return [names.index(name) for name in self.names]


def order_of_dates(options: ReadOptions, layout: Layout) -> ReadOptions | None:
    """For a file whose own dates leave it open, the first file's order of day and month."""
    forms = [column.form for column in layout.having("time_part", "time") if column.form]
    for pattern in (form.pattern.replace("%-", "%") for form in forms):
        if "%d" in pattern and "%m" in pattern and not pattern.startswith("%Y"):
            return replace(options, day_first=pattern.index("%d") < pattern.index("%m"))
    return None


def check_nodes(later: Dataset, known: pl.Series) -> None:
    """Nodes may come and go, but one that is only spelled differently would become two."""

    def plain(names: pl.Series) -> pl.Series:
        return names.str.to_lowercase().str.replace(r"^0*(\d+)(?:\.0*)?$", "$1")

    names = later.rows["source"].unique().cast(pl.String).sort()
    known = known.filter(~known.is_in(names.implode()))
    alike = names.filter(plain(names).is_in(plain(known).implode()))
    if len(alike) > len(names) / 2:
        earlier = known.filter(plain(known) == plain(alike)[0])[0]
        raise ReadError(
            f"Column {quoted(later.layout.having('source')[0].name)} spells its nodes differently "
            f"from the dataset: {quoted(alike[0])} for {quoted(earlier)}. Export it as before."
        )


def check_people(layout: Layout, respelled: pl.DataFrame, known: Keys) -> None:
    """A person whose id lost its leading zeros or its case would become two."""
    found = pl.col("written", "respelled").is_in(pl.Series(known).implode()).sum()
    ways = respelled.group_by("way").agg(found)
    if (ways["respelled"] > 2 * ways["written"] + 2).any():
        raise ReadError(
            f"Column {quoted(layout.having('person')[0].name)} spells its ids differently from the "
            "dataset, in their case or their leading zeros. Export it as before, and as text."
        )


def on_minutes(times: Floats) -> bool:
    return not (times % 60).any()


def check_seconds(later: Dataset, earlier: Dataset) -> None:
    """Where only one of them has seconds, the rows that both have would count twice."""

    def among(times: pl.Expr) -> pl.Series:
        own, others = (
            pl.Series(row_keys(replace(each, rows=each.rows.with_columns(times))))
            for each in (later, earlier)
        )
        return own.is_in(others.implode())

    times = pl.col("^(end_)?time$")
    first, last = np.quantile(earlier.rows["time"].to_numpy(), [0, 1])
    during = later.rows["time"].is_between(first - 60, last).sum()
    if (shared := (among(times // 60 * 60) & ~among(times)).sum()) > during / 2:
        raise ReadError(
            f"The dataset has {counted(int(shared), 'row')} of this file already, but only one of "
            f"the two has seconds in column {quoted(later.layout.having('time')[0].name)}. Write "
            "the times as before, or leave those rows out."
        )


def in_time_of(later: Dataset, absolute: bool, layout: Layout, earlier: Floats) -> Dataset:
    """The later file under the dataset's layout, with its times on the dataset's clock.

    `absolute` says whether the first file had instants. `earlier` are some of the dataset's times.
    """
    own_layout, rows = later.layout, later.rows
    if own_layout.axis != layout.axis:
        raise ReadError(
            f"Column {quoted(layout.having('time')[0].name)} holds {_AXES[own_layout.axis]}, and "
            f"in the dataset it holds {_AXES[layout.axis]}. Write the times as before.",
            "time_unit",
        )
    layout = replace(layout, unsettled=own_layout.unsettled)
    keys = [key for key in ("time", "end_time") if key in rows]
    form = layout.having("time")[0].form or TimeForm("number")
    if not (absolute and (layout.timezone or form.kind == "unix" or "z" in form.pattern.lower())):
        # local times with no zone: each cell's clock is all that there is to go by
        clocks = {key: rows[own(key)] for key in keys if own(key) in rows}
        rows = rows.with_columns(**clocks).drop(pl.selectors.matches("^own_(offset_)?(end_)?time$"))
    elif own_offset("time") in rows:
        layout = _with_zone(layout, rows, earlier) if "z" in form.pattern else layout
        local = LocalTime(layout.timezone, layout.utc_offset)
        for key in (key for key in keys if own_offset(key) in rows):
            offsets = rows[own_offset(key)].cast(pl.Float64).to_numpy()
            shifted = local.shifted(rows[own(key)].to_numpy(), offsets)
            rows = rows.with_columns(pl.Series(key, shifted, nan_to_null=True))
        if own_layout.having("end_time") and own("end_time") not in rows:  # implied by a duration
            moved = rows["time"] - later.rows["time"]
            rows = rows.with_columns(rows["end_time"] + moved)
    elif own_layout.timezone != layout.timezone or own_layout.utc_offset != layout.utc_offset:
        _check_local(own_layout)
    return replace(later, rows=rows, layout=layout)


def _with_zone(layout: Layout, rows: pl.DataFrame, earlier: Floats) -> Layout:
    """A winter's file shows one offset, and the summer's shows which zone it was."""
    stated = rows.select(clock=own("time"), offset=own_offset("time")).drop_nulls()
    usual = stated.group_by(pl.col("clock") // 86_400).agg(
        time=pl.col("clock").quantile(0.5, "lower"), offset=pl.col("offset").quantile(0.5, "lower")
    )
    if layout.timezone or (usual["offset"] == layout.utc_offset).all():
        return layout
    offsets = np.append(np.full(len(earlier), layout.utc_offset), usual["offset"]).astype(np.int64)
    zone = zone_with(np.append(earlier, usual["time"]) - offsets, offsets)
    return replace(layout, timezone=zone, utc_offset=0) if zone else layout


def _check_local(layout: Layout) -> None:
    """Bare clocks are local already. Unix times are in UTC unless a zone was named."""
    time = layout.having("time")[0]
    if layout.timezone or (time.form and time.form.kind == "unix"):
        raise ReadError(
            f"Column {quoted(time.name)} is in {layout.timezone or 'UTC'}, and the dataset's "
            "times are in another zone. Write local times, with or without their offsets."
        )
