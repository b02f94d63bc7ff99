"""From a data frame to a synthetic frame or a forecaster, with no server.

from tggan.worker.frames import synthesize

synthetic = synthesize(edges)
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeVar

import polars as pl
from pydantic import TypeAdapter, ValidationError

from tggan.model.core.stored import to_json
from tggan.model.engines.devices import one_thread
from tggan.model.errors import InputError
from tggan.model.forecasting.events.forecaster import EventForecaster
from tggan.model.forecasting.results import Results
from tggan.model.options.forecasting import ForecastOptions
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.reading import read
from tggan.worker import inline

Options = TypeVar("Options")
Frame = Any  # a Polars or pandas frame, or the path of a file


def synthesize(
    edges: Frame, *, generation: GenerationOptions | None = None, **options: Any
) -> Frame:
    """Synthetic edges in the same columns: a pandas frame for a pandas frame, else a Polars one.

    `options` are those of reading, training and privacy, such as `person`, `seed` or `epsilon`,
    and any other keywords of `inline.synthesize`, which does the work and keeps the ledger.
    """
    generation = generation or GenerationOptions(seed=options.get("seed"))
    reading, training, privacy = (
        _take(options, ReadOptions),
        _take(options, TrainingOptions),
        _take(options, PrivacyOptions),
    )
    with _as_file(edges) as file, TemporaryDirectory(prefix="tggan-") as folder:
        out = Path(folder, "synthetic.parquet")
        inline.synthesize(
            file,
            out,
            reading=reading,
            training=training,
            privacy=privacy,
            generation=generation,
            **options,
        )
        return _like(edges, _with_types_of(edges, pl.read_parquet(out)))


def forecast(edges: Frame, **options: Any) -> "Forecaster":
    """Train a forecaster on the real rows. `options` are those of forecasting and of reading."""
    from tggan.model.forecasting.saving import trained  # late, since it loads torch
    from tggan.model.forecasting.training import begin

    forecasting, reading = _take(options, ForecastOptions), _take(options, ReadOptions)
    for name in options:
        raise InputError(f"{name} is no option of forecasting or of reading.", name)
    with _as_file(edges) as file:
        dataset, _ = read(file, reading)
    with one_thread():
        return Forecaster(dict(trained(dataset, forecasting, begin(forecasting))[1]))


class Forecaster:
    """As the client's, but in memory, and its tables are frames."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self._results = Results(files.__getitem__)
        is_events = self._results.index.variant == "events"
        self._events = EventForecaster.load(files.__getitem__) if is_events else None

    def scores(self, triples: Frame) -> Frame:
        """These rows, each with a `score` from the edges strictly before its time."""
        with _as_file(triples) as file:
            scored = self._of_events().scores(file)
        if isinstance(triples, pl.DataFrame):
            return triples.with_columns(scored["score"])
        return triples.assign(score=scored["score"].to_numpy()) if _is_pandas(triples) else scored

    def add_edges(self, edges: Frame) -> Self:
        """Observe further edges, without training again."""
        with _as_file(edges) as file:
            self._events = self._of_events().observing(file)
        return self

    def links(self, top: int = 20, *, node: object = None, new: bool = False) -> pl.DataFrame:
        return (self._events or self._results).links(top, _name(node), new)

    def embeddings(self, snapshot: int = -1, *, node: object = None) -> pl.DataFrame:
        return self._results.embeddings(snapshot, _name(node))

    def snapshots(self) -> pl.DataFrame:
        return pl.DataFrame(list(map(asdict, self._results.snapshots())))

    def report(self) -> dict[str, Any]:
        return dict(json.loads(to_json(self._results.report())))

    def _of_events(self) -> EventForecaster:
        if self._events is None:
            raise InputError(
                'Only the events variant scores or adds single edges. Give variant="events".',
                "variant",
            )
        return self._events


def _take(options: dict[str, Any], kind: type[Options]) -> Options:
    """Remove the options of one kind, and check them as the API does."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    try:
        return TypeAdapter(kind).validate_python({n: options.pop(n) for n in names if n in options})
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        raise InputError(f"{name}: {fault['msg']}.", name) from None


@contextmanager
def _as_file(frame: Frame) -> Iterator[Path]:
    """The same reader then serves frames and uploads."""
    if isinstance(frame, str | os.PathLike):
        yield Path(frame)
        return
    with TemporaryDirectory(prefix="tggan-") as folder:
        _polars(frame).write_parquet(path := Path(folder, "frame.parquet"))
        yield path


def _polars(frame: Frame) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame):
        return frame
    if not _is_pandas(frame):
        raise InputError(f"Give a pandas or Polars frame, or a path, not {type(frame).__name__}.")
    return pl.DataFrame(pl.from_pandas(frame, include_index=any(frame.index.names)))


def _with_types_of(real: Frame, synthetic: pl.DataFrame) -> pl.DataFrame:
    """The output spells nodes as text. Give each column the real one's type again."""
    if isinstance(real, str | os.PathLike):
        return synthetic
    types = _polars(real).schema
    return synthetic.with_columns(
        _cast(column, types[column.name]) for column in synthetic if column.name in types
    )


def _cast(column: pl.Series, kind: pl.DataType) -> pl.Series:
    """Unchanged where it does not fit, as synthetic people's ids do not fit a column of numbers."""
    if isinstance(column.dtype, pl.Datetime) and isinstance(kind, pl.Datetime):
        if kind.time_zone and column.dtype.time_zone:
            return column.dt.convert_time_zone(kind.time_zone).dt.cast_time_unit(kind.time_unit)
        return column.dt.cast_time_unit(kind.time_unit)
    if column.dtype == pl.Date and isinstance(kind, pl.Datetime):
        return column.cast(pl.Datetime(kind.time_unit)).dt.replace_time_zone(kind.time_zone)
    if column.dtype != pl.String:
        return column
    if not (kind.is_numeric() or isinstance(kind, pl.Categorical | pl.Enum)):
        return column
    cast = column.cast(kind, strict=False)
    return cast if cast.null_count() == column.null_count() else column


def _like(given: Frame, made: pl.DataFrame) -> Frame:
    return made.to_pandas() if _is_pandas(given) else made


def _is_pandas(frame: Frame) -> bool:
    return type(frame).__module__.partition(".")[0] in ("pandas", "geopandas")


def _name(node: object) -> str | None:
    return None if node is None else str(node)
