"""What every variant does."""

from collections.abc import Callable
from typing import Protocol

from tggan.model.core.arrays import Ints
from tggan.model.forecasting.snapshots import Singles, Snapshots
from tggan.model.forecasting.stage import Stage


class Forecast(Protocol):
    """One snapshot, as foreseen from those before it."""

    def scores(self, sources: Ints) -> Singles:
        """(sources, nodes), higher for a likelier link."""

    def shortlist(self, sources: Ints) -> tuple[Ints, Ints, Singles]:
        """The row in `sources`, target and score of all their earlier links and the best new."""


class Forecaster(Protocol):
    def fit(self, snapshots: Snapshots, stage: Stage) -> None:
        """Learn from these snapshots. A second call goes on from the first."""

    def forecasts(self, snapshots: Snapshots) -> Callable[[int], Forecast]:
        """The forecast of any of these snapshots, or of the next, each from its own past."""
