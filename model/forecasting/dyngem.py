"""The paper's strongest baseline, on our own autoencoder."""

from tggan.model.forecasting.accuracy import Scorer
from tggan.model.forecasting.published import Published
from tggan.model.forecasting.snapshots import Snapshots
from tggan.model.forecasting.stage import Stage
from tggan.model.options.forecasting import ForecastOptions

FIRST_STEPS, LATER_STEPS = 600, 30


class DynGem:
    """An autoencoder of the last snapshot, which starts from its weights for the one before.

    It forecasts that the next snapshot is its reconstruction of the last (Goyal et al. 2018). Ask
    for snapshots in order.
    """

    def __init__(self, snapshots: Snapshots, dimensions: int, stage: Stage) -> None:
        self._snapshots, self._stage, self._steps = snapshots, stage, FIRST_STEPS
        options = ForecastOptions("ae", lookback=1, dimensions=dimensions)
        self._autoencoder = Published(options, snapshots.nodes, stage.run.device, stage.run.seed)

    def __call__(self, snapshot: int) -> Scorer:
        last = self._snapshots.between(snapshot - 1, snapshot)
        self._autoencoder.learn(last, self._steps, self._stage, ahead=0)
        self._steps = LATER_STEPS
        return self._autoencoder.forecasts(last)(1).scores
