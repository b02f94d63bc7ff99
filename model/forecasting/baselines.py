"""Forecasts that learn nothing. Each gives the scorer of one snapshot, from those before it."""

from functools import partial

from tggan.model.forecasting.accuracy import Method, Scorer
from tggan.model.forecasting.snapshots import Matrix, Snapshots

DECAY = 0.8


def last_snapshot(snapshots: Snapshots, snapshot: int) -> Scorer:
    return _rows(snapshots.graph(snapshot - 1))


def decayed_counts(snapshots: Snapshots, snapshot: int) -> Scorer:
    # The floor keeps a link above the pairs that never had one, however old it is.
    counts = snapshots.present @ snapshots.decay(snapshot, DECAY)
    return _rows(snapshots.weighted(counts + 1e-30 * (snapshots.first < snapshot)))


def common_neighbours(snapshots: Snapshots, snapshot: int) -> Scorer:
    known = snapshots.known(snapshot)
    linked = (known + known.T).sign()
    return lambda sources: (linked[sources] @ linked).toarray()


def simple_baselines(snapshots: Snapshots) -> dict[str, Method]:
    """Those that every report shows."""
    return {
        baseline.__name__: partial(baseline, snapshots)
        for baseline in (last_snapshot, decayed_counts, common_neighbours)
    }


def _rows(matrix: Matrix) -> Scorer:
    return lambda sources: matrix[sources].toarray()
