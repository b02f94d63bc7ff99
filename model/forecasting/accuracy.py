"""Link prediction metrics (MAP and precision at k), and the baselines that every report shows.

As in the paper, each test snapshot is forecast from those before it.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np

from tggan.model.core.arrays import Floats, Ints, places_in_runs
from tggan.model.forecasting.graphs.matrices import columns_in, outside, rows_of
from tggan.model.forecasting.graphs.snapshots import Matrix, Singles, SnapshotSequence
from tggan.model.forecasting.report import LinkAccuracy

Scorer = Callable[[Ints], Singles]  # sources -> (sources, nodes), higher for a likelier link
Method = Callable[[int], Scorer]  # for one snapshot, from those before it

SAMPLED_NODES = 200
TOPS = (1, 10, 100, 1000)

DECAY = 0.8


def evaluate(
    snapshots: SnapshotSequence, methods: Mapping[str, Method], tests: Iterable[int]
) -> dict[str, LinkAccuracy]:
    """Score each method on the same sampled nodes, with the same random tie-breaking."""
    rng = np.random.default_rng(0)
    figures: dict[str, list[list[float]]] = {name: [] for name in methods}
    for snapshot in tests:
        test = SnapshotTest(snapshots.graph(snapshot), snapshots.known(snapshot), rng)
        for name, method in methods.items():
            figures[name].append(test.score(method(snapshot)))
    return {name: _summary(np.array(rows)) for name, rows in figures.items()}


class SnapshotTest:
    """One test snapshot, for a sample of the nodes with links and of those with new links."""

    def __init__(self, graph: Matrix, known: Matrix, rng: np.random.Generator) -> None:
        new = outside(graph, known)
        active, exploring = (
            rng.permutation(np.flatnonzero(links.sum(1)))[:SAMPLED_NODES] for links in (graph, new)
        )
        self._sources = np.union1d(active, exploring)
        self._active, self._exploring = (
            np.searchsorted(self._sources, sample) for sample in (active, exploring)
        )
        self._links, self._new = graph[active], new[exploring]
        self._known = known[self._sources]
        self._repeated = Matrix(self._links.multiply(known[active]))
        self._order = rng.integers(2**31, size=(len(self._sources), graph.shape[1]), dtype=np.int32)

    def score(self, scorer: Scorer) -> list[float]:
        """MAP of all, of repeated and of new links, then the precision at each of `TOPS`."""
        if not len(self._sources):
            return [np.nan] * (3 + len(TOPS))
        keys = _sort_keys(scorer(self._sources), self._order)
        keys[np.arange(len(keys)), self._sources] = _LAST
        known = self._known
        every = _mean_average_precision(keys, self._active, self._links)
        repeated = _mean_average_precision(keys, self._active, self._repeated, among=known)
        precisions = _precisions(keys[self._active], self._links)
        keys[known.nonzero()] = _LAST
        new = _mean_average_precision(keys, self._exploring, self._new)
        return [every, repeated, new, *precisions]


_LAST = np.iinfo(np.int64).min


def _sort_keys(scores: Singles, order: np.ndarray) -> Ints:
    """Whole numbers that sort as the scores do, and as `order` does among equal scores."""
    bits = np.add(scores, 0, dtype=np.float32).view(np.int32)  # adding 0 turns -0.0 into 0.0
    bits ^= (bits >> 31) & 0x7FFFFFFF  # the bits of negative floats sort backwards
    keys = bits.astype(np.int64)
    keys <<= 32
    keys += order
    return keys


def _mean_average_precision(
    keys: Ints, rows: Ints, links: Matrix, among: Matrix | None = None
) -> float:
    """`links` has a row for each of `rows` in `keys`. They are ranked among all nodes, or some."""
    if not links.nnz:
        return np.nan
    ranks = []
    for linked in np.flatnonzero(np.diff(links.indptr)).tolist():
        candidates = keys[row := rows[linked]]
        own = candidates[columns_in(links, linked)]
        own.sort()
        if among is not None:
            candidates = candidates[columns_in(among, row)]
        ahead = candidates[candidates >= own[0]]
        ahead.sort()
        ranks.append(len(ahead) - ahead.searchsorted(own[::-1]))
    lengths = np.diff(links.indptr).astype(np.int64)
    precision = (places_in_runs(lengths) + 1) / np.concatenate(ranks)
    return float((precision / lengths[rows_of(links)]).sum() / len(ranks))


def _precisions(keys: Ints, links: Matrix) -> list[float]:
    """NaN for a k beyond the number of pairs. It leaves `keys` out of order."""
    pairs, found = keys.size - len(keys), keys[links.nonzero()]
    most = min(TOPS[-1], pairs)
    (flat := keys.ravel()).partition(-most)
    best = np.sort(flat[-most:])
    return [(found >= best[-top]).sum() / top if top <= pairs else np.nan for top in TOPS]


def _summary(figures: Floats) -> LinkAccuracy:
    """figures: (test snapshots, those of `SnapshotTest.score`)."""
    means = [_mean(column) for column in figures.T]
    at = {str(top): mean for top, mean in zip(TOPS, means[3:], strict=True) if mean is not None}
    return LinkAccuracy(means[0], means[1], means[2], at, [_mean(row[:1]) for row in figures])


def _mean(values: Floats) -> float | None:
    return None if np.isnan(values).all() else float(np.nanmean(values))


def last_snapshot(snapshots: SnapshotSequence, snapshot: int) -> Scorer:
    return _rows(snapshots.graph(snapshot - 1))


def decayed_counts(snapshots: SnapshotSequence, snapshot: int) -> Scorer:
    # The floor keeps a link above the pairs that never had one, however old it is.
    counts = snapshots.present @ snapshots.decay(snapshot, DECAY)
    return _rows(snapshots.weighted(counts + 1e-30 * (snapshots.first < snapshot)))


def common_neighbours(snapshots: SnapshotSequence, snapshot: int) -> Scorer:
    known = snapshots.known(snapshot)
    linked = (known + known.T).sign()
    return lambda sources: (linked[sources] @ linked).toarray()


def simple_baselines(snapshots: SnapshotSequence) -> dict[str, Method]:
    """The baselines that need no training."""
    return {
        baseline.__name__: partial(baseline, snapshots)
        for baseline in (last_snapshot, decayed_counts, common_neighbours)
    }


def _rows(matrix: Matrix) -> Scorer:
    return lambda sources: matrix[sources].toarray()
