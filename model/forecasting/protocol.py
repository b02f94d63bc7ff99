"""The interface that every forecaster variant implements."""

from collections.abc import Callable
from typing import Protocol

from tggan.model.core.arrays import Ints
from tggan.model.forecasting.graphs.snapshots import Singles, SnapshotSequence
from tggan.model.forecasting.stage import Stage


class Forecast(Protocol):
    """The forecast of one snapshot, from those before it."""

    def scores(self, sources: Ints) -> Singles:
        """(sources, nodes), higher for a likelier link."""

    def shortlist(self, sources: Ints) -> tuple[Ints, Ints, Singles]:
        """The row in `sources`, target and score of all their earlier links and the best new."""


class ForecastModel(Protocol):
    def fit(self, snapshots: SnapshotSequence, stage: Stage) -> None:
        """Learn from these snapshots. A second call goes on from the first."""

    def forecasts(self, snapshots: SnapshotSequence) -> Callable[[int], Forecast]:
        """The forecast of any of these snapshots, or of the next, each from its own past."""
