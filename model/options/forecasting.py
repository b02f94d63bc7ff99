"""Options for training a forecaster."""

from dataclasses import dataclass
from typing import Literal

from tggan.model.options.fields import Options, option
from tggan.model.options.training import MAX_SEED

Variant = Literal["hybrid", "events", "ae", "rnn", "aernn"]


@dataclass(frozen=True)
class ForecastOptions(Options):
    """A snapshot is the graph of one window's edges."""

    variant: Variant = option(
        "hybrid",
        "hybrid learns a correction to recency and neighbourhood scores, and forecasts the next "
        "snapshot best; events scores any edge at any time, and takes new edges without training "
        "again, and has no options of snapshots; ae, rnn and aernn are dyngraph2vec as published.",
    )
    lookback: int = option(
        2, "How many of the latest snapshots the forecaster sees one by one.", ge=1, le=32
    )
    dimensions: int = option(128, "The length of a node's embedding.", ge=2, le=512)
    window: str | None = option(
        None,
        "How long a snapshot lasts, such as 1d or 1w. By default, one of the data's own windows.",
        max_length=40,
    )
    cumulative: bool = option(False, "Whether a link stays in every snapshot after its first.")
    test_snapshots: int | None = option(
        None,
        "How many of the last snapshots the report forecasts. By default half, and at most 25.",
        ge=1,
        le=1000,
    )
    steps: int | None = option(
        None, "Training steps. By default they follow the size of the graph.", ge=1, le=10**7
    )
    max_seconds: float | None = option(
        None, "Stop training after this long, and forecast with what it has.", gt=0, le=30 * 86_400
    )
    seed: int | None = option(None, "Makes training repeatable.", ge=0, le=MAX_SEED)
