"""The dynamic stochastic block model (Xu and Hero 2014), as the TG-GAN paper uses it.

Nodes fall into classes. In each snapshot, each edge exists by itself with the probability of its
two classes, whose logit follows a random walk. Edges lie at the middle of their snapshot.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit, logit
from sklearn.cluster import KMeans
from sklearn.utils.extmath import randomized_svd

from tggan.model.core.arrays import Floats, Ints, run_starts
from tggan.model.core.samples import Samples


@dataclass(frozen=True)
class BlockModel:
    classes: Ints  # (nodes,)
    probabilities: Floats  # (snapshots, classes, classes)
    ticks: int

    @classmethod
    def fit(cls, real: Samples, nodes: int, ticks: int, snapshots: int, classes: int = 4) -> Self:
        cells = np.stack([real.sample, real.tick * snapshots // ticks, real.source, real.target])
        _, snapshot, source, target = np.unique(cells, axis=1)
        member = _cluster(source, target, nodes, classes)
        sizes = np.bincount(member)
        present = np.zeros((snapshots, len(sizes), len(sizes)))
        np.add.at(present, (snapshot, member[source], member[target]), 1)
        possible = len(real.lengths) * np.outer(sizes, sizes).astype(float)
        return cls(member, _track(present, possible), ticks)

    def draw(self, count: int, rng: np.random.Generator) -> Samples:
        """`count` samples, none empty, in time that follows the edges and not the pairs."""
        sizes, snapshots = np.bincount(self.classes), len(self.probabilities)
        # A pair that is hit a Poisson number of times is hit at all with just its probability.
        rates = (-np.log1p(-self.probabilities) * np.outer(sizes, sizes)).ravel()
        total = rates.sum()
        first_hit = -np.log1p(rng.random(count) * np.expm1(-total))
        sample = np.repeat(np.arange(count), 1 + rng.poisson(total - first_hit))
        block = rng.choice(len(rates), len(sample), p=rates / total)
        snapshot, *ends = np.unravel_index(block, self.probabilities.shape)
        members = np.argsort(self.classes)
        nodes = (members[run_starts(sizes)[end] + rng.integers(sizes[end])] for end in ends)
        sample, snapshot, source, target = np.unique(np.stack([sample, snapshot, *nodes]), axis=1)
        tick = (2 * snapshot + 1) * self.ticks // (2 * snapshots)
        window, context = np.zeros(count, dtype=np.int64), np.zeros((count, 0), dtype=np.int64)
        return Samples(window, context, np.bincount(sample), source, target, tick)


def _cluster(source: Ints, target: Ints, nodes: int, classes: int) -> Ints:
    """k-means on each node's place in the leading singular vectors of all snapshots' sum."""
    adjacency = sparse.csr_array((np.ones(len(source)), (source, target)), (nodes, nodes))
    left, values, right = randomized_svd(adjacency, min(classes, nodes), random_state=0)
    places = (np.hstack([left, right.T]) * np.tile(np.sqrt(values), 2)).round(6)
    distinct = len(np.unique(places, axis=0))
    found = KMeans(min(classes, distinct), n_init=4, random_state=0).fit_predict(places)
    return np.asarray(found, dtype=np.int64)


def _track(present: Floats, possible: Floats) -> Floats:
    """A Kalman filter on each block's logit. A trace of an edge either way keeps it finite."""
    seen = logit((present + 0.01) / (possible + 0.02))
    noise = 1 / (present + 0.5) + 1 / (possible - present + 0.5)
    drift = np.square(np.diff(seen, axis=0)).sum(0) / max(len(seen) - 1, 1)
    states, variance = [seen[0]], noise[0]
    for value, error in zip(seen[1:], noise[1:], strict=True):
        gain = (variance + drift) / (variance + drift + error)
        states.append(states[-1] + gain * (value - states[-1]))
        variance = gain * error
    return np.asarray(expit(states))
