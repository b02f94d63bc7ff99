"""Summarise an upload for its owner: counts, column roles and a preview."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl
import polars.selectors as cs

from tggan.model.core.arrays import Mask
from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.layout import Column, Layout, Role, TimeForm
from tggan.model.core.timeline import DAY, HOUR, WEEK, Timeline
from tggan.model.reading.bad_rows import SkippedRow
from tggan.model.reading.roles.column_names import ColumnName
from tggan.model.reading.roles.doubts import Doubt
from tggan.model.time.formatting import format_times
from tggan.model.time.restyling import restyle_column, utc_offsets
from tggan.model.time.strays import strays
from tggan.model.time.windows import choose_timeline

Cell = str | float | int | None

_PREVIEW_ROWS = 5
_LENGTHS = {"w": WEEK, "d": DAY, "h": HOUR, "min": 60}
_UNIX = {1: "seconds", 10**3: "milliseconds", 10**6: "microseconds", 10**9: "nanoseconds"}
_MEANINGS: dict[Role, str] = {
    "source": "The node where an edge starts",
    "target": "The node where an edge ends",
    "time": "When an edge starts",
    "end_time": "When an edge ends",
    "person": "Whose edge it is. The ids are not kept",
    "sample": "The sample to which an edge belongs",
    "count": "How many edges the row stands for",
    "source_label": "It follows from the source, and is rebuilt",
    "target_label": "It follows from the target, and is rebuilt",
    "source_point": "The position where a trip starts",
    "target_point": "The position where a trip ends",
    "source_station": "The station where a trip starts, if it has one",
    "target_station": "The station where a trip ends, if it has one",
    "distance": "How far the trip goes. It is rebuilt from the two positions",
    "duration": "The time from start to end. It is rebuilt",
    "time_part": "A part of the time at which an edge starts",
    "end_time_part": "A part of the time at which an edge ends",
}


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    role: Role
    modelled: bool  # whether it reaches the output
    detail: str


@dataclass(frozen=True)
class Summary:
    """What was read from an upload. It holds real values, so it is for owners only."""

    edges: int
    nodes: int
    samples: int
    people: int | None  # None without a person column
    skipped_rows: int
    skipped: list[SkippedRow]  # the first hundred
    outside_period: int  # rows before `start` or after `end`
    stray_rows: int  # far from the rest, and not modelled
    self_loops: int
    duplicates: int  # edges with the nodes, time, person and sample of an earlier one
    shape: Literal["sample", "person", "graph"]
    directed: bool
    first_time: str | float
    last_time: str | float
    timezone: str | None
    window: str
    columns: list[ColumnSummary]
    preview: list[dict[str, Cell]]  # the first rows as read, with people and samples as codes
    notes: list[str]
    people_are: str = "people"  # or what else the person column holds, such as drivers
    doubts: tuple[Doubt, ...] = ()  # signs of people whom a model would not protect
    choices: tuple[dict[str, str], ...] = ()  # the options that the notes offer


@dataclass(frozen=True)
class ReadLog:
    """Facts from reading that the summary needs and the dataset does not hold."""

    skipped_rows: int
    skipped: list[SkippedRow]
    outside_period: int
    absolute: bool  # whether the times are known as instants
    reasons: dict[str, str]  # by key, why a column is ignored
    notes: list[str]
    doubts: list[Doubt]
    choices: list[dict[str, str]]
    counted: Dataset | None = None  # with a count column, the rows as the file has them


def summarise(dataset: Dataset, log: ReadLog) -> Summary:
    rows, layout = dataset.rows, dataset.layout
    timeline, stray = choose_timeline(dataset), strays(dataset)
    times = rows["time"].filter(~stray)
    first, last = show_times(pl.Series([times.min(), times.max()]), layout, log.absolute)
    return Summary(
        edges=rows.height,
        nodes=pl.concat([rows["source"].unique(), rows["target"].unique()]).n_unique(),
        samples=_count_samples(dataset, timeline, stray),
        people=rows["person"].n_unique() if "person" in rows else None,
        skipped_rows=log.skipped_rows,
        skipped=log.skipped,
        outside_period=log.outside_period,
        stray_rows=int(stray.sum()),
        self_loops=int((rows["source"] == rows["target"]).sum()),
        duplicates=count_duplicates(dataset),
        shape="sample" if "sample" in rows else "person" if "person" in rows else "graph",
        directed=layout.directed,
        first_time=first,
        last_time=last,
        timezone=layout.timezone,
        window=_describe_window(timeline),
        columns=[
            ColumnSummary(c.name, c.role, c.role != "ignored", _detail(c, layout, log.reasons))
            for c in layout.columns
            if c.written or c.role not in ("end_time", *ENDS * layout.has_points)
        ],
        preview=preview(log.counted or dataset, log.absolute),
        notes=log.notes,
        people_are=people_are(layout),
        doubts=tuple(log.doubts),
        choices=tuple(log.choices),
    )


def people_are(layout: Layout) -> str:
    """What the person column's ids stand for, in the plural."""
    if not layout.person_is_vehicle:
        return "people"
    return f"{ColumnName.of(layout.having('person')[0].name).noun}s"


def _describe_window(timeline: Timeline) -> str:
    """As the `window` option would give it."""
    length = round(timeline.length, 9)
    if not timeline.calendar:
        return f"{length:.12g}"
    unit = next((unit for unit, size in _LENGTHS.items() if length % size == 0), "s")
    return f"{length / _LENGTHS.get(unit, 1):.12g}{unit}"


def show_times(times: pl.Series, layout: Layout, absolute: bool) -> list[Any]:
    """As ISO 8601, whatever the upload's spelling. Instants with no zone are in UTC."""
    if layout.axis == "plain":
        return times.to_list()
    values = times.fill_null(0).to_numpy()
    if layout.axis == "months":
        shown = pl.Series(np.datetime_as_string(values.astype("datetime64[M]")))
    elif layout.timezone:
        form = TimeForm("text", "%Y-%m-%dT%H:%M:%S%:z")
        shown = format_times(values, form, utc_offsets(values, layout))
    else:
        form = TimeForm("text", "%Y-%m-%dT%H:%M:%S" + "Z" * absolute)
        shown = format_times(values - layout.utc_offset, form)
    return shown.set(times.is_null(), None).to_list()


def preview(dataset: Dataset, absolute: bool) -> list[dict[str, Cell]]:
    rows, layout = dataset.rows.head(_PREVIEW_ROWS), dataset.layout
    cells = {
        column.name: show_times(rows[column.key], layout, absolute)
        if column.role in ("time", "end_time")
        else restyle_column(rows, column, layout).to_list()
        for column in layout.columns
        if column.written and (column.key in rows.columns or column.spelling)
    }
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


def _count_samples(dataset: Dataset, timeline: Timeline, stray: Mask) -> int:
    """As many as `windows.cut` gives, without the memory that putting them in order takes."""
    keys = dataset.rows.select(cs.by_name("sample", "person", require_all=False))
    if "sample" not in keys.columns:
        window = timeline.position(dataset.rows["time"].to_numpy()) // timeline.stride
        keys = pl.DataFrame([*keys, pl.Series("window", window)])
    return _count_distinct(keys.filter(~stray) if stray.any() else keys)


def count_duplicates(dataset: Dataset) -> int:
    if dataset.layout.having("count"):  # equal edges are what a count stands for
        return 0
    source, target = (pl.col(key).to_physical() for key in ("source", "target"))
    if not dataset.layout.directed:
        source, target = pl.min_horizontal(source, target), pl.max_horizontal(source, target)
    others = cs.by_name("time", "person", "sample", require_all=False)
    edges = dataset.rows.select(others, source=source, target=target)
    return edges.height - _count_distinct(edges)


def _count_distinct(rows: pl.DataFrame) -> int:
    hashes = np.sort(rows.hash_rows().to_numpy())
    return min(len(hashes), 1) + int(np.count_nonzero(hashes[1:] != hashes[:-1]))


def _detail(column: Column, layout: Layout, reasons: dict[str, str]) -> str:
    if column.role == "ignored":
        return f"Ignored: {reasons[column.key]}."
    if column.role == "attribute":
        return f"Modelled as a {'number' if column.numeric else 'category'}."
    if column.role == "person" and layout.person_is_vehicle:
        noun = ColumnName.of(column.name).noun
        return f"The {noun}, which stands in for a person. The ids are not kept."
    if column.spelling:
        return f"{_MEANINGS[column.role]}, as {column.spelling}."
    form = column.form if column.role != "duration" else None
    return _MEANINGS[column.role] + (f", as {_spelling(form)}." if form else ".")


def _spelling(form: TimeForm) -> str:
    if form.kind == "text":
        example = format_times(np.array([1_580_482_800.0]), form)[
            0
        ]  # 31 January, so that the order shows
        return f"in {example}"
    unix = f"Unix time in {_UNIX[form.per_second]}"
    return {"unix": unix, "spreadsheet": "a spreadsheet's days"}.get(form.kind, "a plain number")
