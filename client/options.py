"""The keyword arguments of calls. The service's /docs says what each one means."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, TypedDict

Column = str | int  # a name, or a position from 0
Bound = str | date | float
Unit = Literal["person", "vehicle", "sample", "row"]


class ReadOptions(TypedDict, total=False):
    source: Column | Sequence[Column]  # two are a latitude and a longitude
    target: Column | Sequence[Column]
    time: Column | Sequence[Column]
    end_time: Column | Sequence[Column]
    person: Column
    sample: Column
    place: Column | Sequence[Column]
    cell_metres: float
    count: Column
    attributes: Column | Sequence[Column]
    window: str | float
    day_starts: str
    timezone: str
    start: Bound
    end: Bound
    directed: bool
    bipartite: bool
    unit: Unit
    anonymous_ids: str | int | Sequence[str | int]
    anonymous_rows: Literal["skip", "separate"]
    day_first: bool
    time_unit: Literal["s", "ms", "us", "ns", "spreadsheet", "plain"]
    decimal_comma: bool
    skip_bad_rows: bool
    header: bool
    separator: str
    encoding: str
    sheet: str


class NodeColumns(TypedDict, total=False):
    key: Column
    name: Column
    lat: Column
    lon: Column


class UploadOptions(ReadOptions, total=False):
    name: str
    population: str


class FileOptions(TypedDict, total=False):
    """How a later file is written, where that differs from the first and is not plain."""

    name: str
    day_first: bool
    time_unit: Literal["s", "ms", "us", "ns", "spreadsheet", "plain"]
    decimal_comma: bool
    skip_bad_rows: bool
    separator: str
    encoding: str
    sheet: str


class TrainingOptions(TypedDict, total=False):
    """`epsilon=None` trains on the real rows. Leave it out for the private default."""

    name: str
    engine: Literal["auto", "marginals", "likelihood", "ties", "adversarial"]
    epsilon: float | None
    delta: float
    audit: bool
    start: Bound
    end: Bound
    max_seconds: float
    seed: int
    options: Mapping[str, Any]


class GenerationOptions(TypedDict, total=False):
    seed: int
    samples: int
    start: Bound
    end: Bound
    scale: float
    plausible: bool
    node_count: int
    where: Mapping[str, object] | Sequence[str]


class CountsOptions(TypedDict, total=False):
    by: str | Sequence[str]
    start: Bound
    end: Bound
    where: Mapping[str, object] | Sequence[str]
    top: int


class ForecastOptions(TypedDict, total=False):
    name: str
    variant: Literal["hybrid", "events", "ae", "rnn", "aernn"]
    lookback: int
    dimensions: int
    window: str
    cumulative: bool
    test_snapshots: int
    steps: int
    max_seconds: float
    seed: int


def reading_query(options: Mapping[str, Any]) -> dict[str, Any]:
    """A list of columns travels as one value."""
    return {
        name: (",".join(map(str, value)) or "none") if isinstance(value, list | tuple) else value
        for name, value in options.items()
    }


def training_fields(options: TrainingOptions) -> dict[str, Any]:
    return {
        name: str(value) if name in ("start", "end") and value is not None else value
        for name, value in options.items()
    }


def generation_fields(options: GenerationOptions | CountsOptions) -> dict[str, Any]:
    fields = {name: value for name, value in options.items() if value is not None}
    for name in fields.keys() & {"start", "end"}:
        fields[name] = str(fields[name])
    if isinstance(by := fields.get("by"), list | tuple):
        fields["by"] = ",".join(by)
    if isinstance(where := fields.get("where"), Mapping):
        fields["where"] = [
            f"{column}:{'' if value is None else value}"
            for column, values in where.items()
            for value in (values if isinstance(values, list | tuple | set) else [values])
        ]
    elif isinstance(where, str):
        fields["where"] = [where]
    return fields
