"""Each node's adjacency row in each snapshot: the input and target of dyngraph2vec."""

import numpy as np

from tggan.model.core.arrays import Ints
from tggan.model.forecasting.graphs.snapshots import Matrix, SnapshotSequence, tally


class Neighbourhoods:
    """Only rows with a link are stored."""

    def __init__(self, snapshots: SnapshotSequence) -> None:
        pair, snapshot = snapshots.present.nonzero()
        self._nodes = nodes = snapshots.nodes
        keys, row = np.unique(
            snapshot.astype(np.int64) * nodes + snapshots.source[pair], return_inverse=True
        )
        self._keys = np.r_[keys, np.iinfo(np.int64).max]  # the last row is the empty one
        self._rows = tally(row, snapshots.target[pair], len(self._keys), nodes)
        self.snapshot, self.source = np.divmod(keys, nodes)

    def rows(self, snapshot: Ints | int, sources: Ints) -> Matrix:
        """(sources, nodes) ones. A snapshot before the first is empty."""
        wanted = snapshot * self._nodes + sources
        row = np.searchsorted(self._keys, wanted)
        return self._rows[np.where(self._keys[row] == wanted, row, len(self._keys) - 1)]

    def lags(self, snapshot: Ints | int, sources: Ints, lookback: int) -> list[Matrix]:
        """The rows in the snapshots before, oldest first."""
        return [self.rows(snapshot - lag, sources) for lag in range(lookback, 0, -1)]

    def active(self, snapshot: int, lookback: int) -> Ints:
        """The nodes with a link in the snapshots before."""
        start, end = np.searchsorted(self.snapshot, [snapshot - lookback, snapshot])
        return np.unique(self.source[start:end])

    def count_active(self, lookback: int) -> int:
        """The sizes of `active`, summed over the snapshots."""
        ends = range(1, int(self.snapshot[-1]) + 2)
        return sum(len(self.active(snapshot, lookback)) for snapshot in ends)
