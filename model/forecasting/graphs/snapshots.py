"""A sequence of sparse graphs over the same nodes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tggan.model.core.arrays import Ints, Mask, places_in_runs
from tggan.model.errors import TooLargeError
from tggan.model.forecasting.limits import MOST_CUMULATIVE_LINKS

Singles = NDArray[np.float32]
Matrix = sparse.csr_array


@dataclass(frozen=True)
class SnapshotSequence:
    """A link is a pair of distinct nodes with at least one edge in a snapshot.

    Undirected links are kept in both directions. `phase` is each snapshot's place in the calendar's
    cycle, such as its weekday; its last entry is for the snapshot that comes next.
    """

    nodes: int
    directed: bool
    pairs: Ints  # (pairs,) source * nodes + target, ascending
    counts: Matrix  # (pairs, snapshots) edges
    phase: Ints  # (snapshots + 1,)

    @classmethod
    def of(
        cls, source: Ints, target: Ints, snapshot: Ints, nodes: int, phase: Ints, directed: bool
    ) -> Self:
        kept = source != target
        source, target, snapshot = source[kept], target[kept], snapshot[kept]
        if not directed:
            source, target = np.r_[source, target], np.r_[target, source]
            snapshot = np.tile(snapshot, 2)
        pairs, pair = np.unique(source * nodes + target, return_inverse=True)
        return cls(nodes, directed, pairs, tally(pair, snapshot, len(pairs), len(phase) - 1), phase)

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        nodes, directed = arrays["kind"].tolist()
        shape = len(arrays["pairs"]), len(arrays["phase"]) - 1
        counts = Matrix((arrays["counts"], arrays["snapshots"], arrays["starts"]), shape)
        return cls(nodes, bool(directed), arrays["pairs"], counts, arrays["phase"])

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "kind": np.array([self.nodes, self.directed]),
            "pairs": self.pairs,
            "counts": self.counts.data,
            "snapshots": self.counts.indices.astype(np.int32),
            "starts": self.counts.indptr,
            "phase": self.phase,
        }

    def __len__(self) -> int:
        return len(self.phase) - 1

    @cached_property
    def source(self) -> Ints:
        return self.pairs // self.nodes

    @cached_property
    def target(self) -> Ints:
        return self.pairs % self.nodes

    @cached_property
    def present(self) -> Matrix:
        """(pairs, snapshots) ones."""
        return self.counts.sign()

    @cached_property
    def first(self) -> Ints:
        """(pairs,) the first snapshot of each."""
        return self.counts.indices[self.counts.indptr[:-1]].astype(np.int64)

    @cached_property
    def _by_snapshot(self) -> Matrix:
        return self.present.T.tocsr()

    def links(self, snapshot: int) -> Ints:
        """The positions in `pairs` of one snapshot's links."""
        start, end = self._by_snapshot.indptr[snapshot : snapshot + 2]
        return self._by_snapshot.indices[start:end].astype(np.int64)

    def find(self, source: Ints, target: Ints) -> tuple[Ints, Mask]:
        """Positions in `pairs`, and whether each pair is there at all."""
        wanted = source * self.nodes + target
        position = np.searchsorted(self.pairs, wanted).clip(max=len(self.pairs) - 1)
        return position, self.pairs[position] == wanted

    def graph(self, snapshot: int) -> Matrix:
        """(nodes, nodes) ones."""
        links = self.links(snapshot)
        return tally(self.source[links], self.target[links], self.nodes, self.nodes)

    def weighted(self, weights: NDArray[np.floating] | Mask) -> Matrix:
        """(nodes, nodes) from a weight for each pair. Zeros are left out."""
        kept = np.flatnonzero(weights)
        ends = self.source[kept], self.target[kept]
        return Matrix((weights[kept].astype(np.float32), ends), (self.nodes, self.nodes))

    def known(self, snapshot: int) -> Matrix:
        """(nodes, nodes) ones, for the links of all earlier snapshots."""
        return self.weighted(self.first < snapshot)

    def decay(self, snapshot: int, rate: float) -> Singles:
        """(snapshots,) 1 for the last before `snapshot`, and then falling by `rate` a step."""
        age = snapshot - 1 - np.arange(len(self))
        return np.where(age >= 0, rate ** age.clip(0), 0).astype(np.float32)

    def head(self, count: int) -> Self:
        """The first snapshots, with no trace of the later ones but the number of nodes."""
        return self.between(0, count)

    def between(self, start: int, stop: int) -> Self:
        counts, phase = self.counts[:, start:stop], self.phase[start : stop + 1]
        kept = np.flatnonzero(np.diff(counts.indptr))
        return replace(self, pairs=self.pairs[kept], counts=counts[kept], phase=phase)

    def accumulated(self) -> Self:
        """Each link stays from its first snapshot on."""
        lengths = len(self) - self.first
        if lengths.sum() > MOST_CUMULATIVE_LINKS:
            raise TooLargeError(
                f"Cumulative snapshots would hold {lengths.sum():,} links, and the limit is "
                f"{MOST_CUMULATIVE_LINKS:,}. Choose a longer window.",
                "cumulative",
            )
        pair = np.repeat(np.arange(len(self.pairs)), lengths)
        snapshot = self.first[pair] + places_in_runs(lengths)
        return replace(self, counts=tally(pair, snapshot, len(self.pairs), len(self)))


def tally(row: Ints, column: Ints, rows: int, columns: int) -> Matrix:
    """A sparse matrix that counts each (row, column)."""
    return Matrix((np.ones(len(row), np.float32), (row, column)), (rows, columns))
