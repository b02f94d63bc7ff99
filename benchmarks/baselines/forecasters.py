"""Two of the paper's baselines, for benchmarks: optimal SVD, and dynGEM on our autoencoder."""

from sklearn.utils.extmath import randomized_svd

from tggan.model.forecasting.accuracy import Scorer
from tggan.model.forecasting.dyngraph2vec import Dyngraph2vec
from tggan.model.forecasting.graphs.snapshots import SnapshotSequence
from tggan.model.forecasting.stage import Stage
from tggan.model.options.forecasting import ForecastOptions

FIRST_STEPS, LATER_STEPS = 600, 30


def optimal_svd(snapshots: SnapshotSequence, snapshot: int, dimensions: int) -> Scorer:
    """The best approximation of the last snapshot at this rank (Ou et al. 2016)."""
    graph, rank = snapshots.graph(snapshot - 1), min(dimensions, snapshots.nodes)
    left, values, right = randomized_svd(graph, rank, n_iter=4, random_state=0)
    return lambda sources: (left[sources] * values) @ right


class DynGem:
    """An autoencoder of the last snapshot, which starts from its weights for the one before.

    It forecasts that the next snapshot is its reconstruction of the last (Goyal et al. 2018). Ask
    for snapshots in order.
    """

    def __init__(self, snapshots: SnapshotSequence, dimensions: int, stage: Stage) -> None:
        self._snapshots, self._stage, self._steps = snapshots, stage, FIRST_STEPS
        options = ForecastOptions("ae", lookback=1, dimensions=dimensions)
        self._autoencoder = Dyngraph2vec(options, snapshots.nodes, stage.run.device, stage.run.seed)

    def __call__(self, snapshot: int) -> Scorer:
        last = self._snapshots.between(snapshot - 1, snapshot)
        self._autoencoder.learn(last, self._steps, self._stage, ahead=0)
        self._steps = LATER_STEPS
        return self._autoencoder.forecasts(last)(1).scores
