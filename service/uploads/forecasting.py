"""What an `events` forecaster does for a call, in the subprocess."""

from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from tggan.model.forecasting.events.forecaster import EventForecaster
from tggan.model.forecasting.events.report import EventSummary
from tggan.model.options.generation import EdgeFormat
from tggan.model.writing import encode_table
from tggan.store.backend.database import Store
from tggan.store.settings import Settings


def observe(settings: Settings, path: Path, new: str, folder: str) -> tuple[EventSummary, int]:
    """Store the forecaster with these edges too in `new`. Also gives how many they are."""
    store = Store(settings)
    before = _load(store, folder)
    after = before.observing(path)
    for name, content in after.files():
        store.files.put(f"{new}/{name}", content)
    return after.summary(), len(after.edges) - len(before.edges)


def score(settings: Settings, path: Path, out: Path, format: EdgeFormat, folder: str) -> int:
    """Write the scored rows to `out`, and give their number."""
    with threadpool_limits(1):
        scored = _load(Store(settings), folder).scores(path)
    out.write_bytes(encode_table(scored, format))
    return len(scored)


def links(settings: Settings, top: int, node: str | None, new: bool, folder: str) -> pl.DataFrame:
    with threadpool_limits(1):
        return _load(Store(settings), folder).links(top, node, new)


def _load(store: Store, folder: str) -> EventForecaster:
    return EventForecaster.load(lambda name: store.files.get(f"{folder}/{name}"))
