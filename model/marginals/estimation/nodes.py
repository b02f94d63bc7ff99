"""Estimate each node's volume, and how it divides among times, periods or kinds of people.

Where a node's counts are faint, its profile leans on those of its neighbours.
"""

import numpy as np
from scipy.spatial import KDTree

from tggan.model.core.arrays import Floats, Mask
from tggan.model.marginals.noisy import SURE, Noisy

POWERS, TRUSTS = np.array([0.6, 0.8, 1, 1.25, 1.5, 2]), np.array([1, 2, 4, 8, 16, 32.0])
NEIGHBOURS = (4, 20)  # the sizes of the neighbourhoods that a node may resemble
ROUNDS = 20
PRIOR_SPREAD, PRIOR_NODES = 0.35, 8  # of a share over the usual one, and the weight of that guess
CLUSTERING = 4.0  # the variance of a count over its mean, since one person makes several trips
BEYOND_DOUBT = 3.5  # standard deviations
FEWEST_MISSED = 8  # trips that a node must lack before it counts as closed


def node_totals(tables: list[Noisy], prior: Floats) -> Floats:
    """From tables whose last axis is the node. `prior` needs only to be in proportion."""
    seen = total(tables)
    guesses = prior.clip(1e-9) ** POWERS[:, None]
    guesses *= max(seen.values.sum(), seen.sigma) / guesses.sum(1, keepdims=True)
    # By empirical Bayes: busier nodes may have heavier users, and the prior may be of little use.
    variances = seen.sigma**2 + guesses**2 / TRUSTS[:, None, None] + 1e-30
    costs = (np.log(variances) + (seen.values - guesses) ** 2 / variances).sum(-1)
    trust, power = np.unravel_index(costs.argmin(), costs.shape)
    return _unless_refuted(seen, seen.shrunk(guesses[power], TRUSTS[trust]))


def total(tables: list[Noisy]) -> Noisy:
    first, *others = (table.summed(0) if table.values.ndim > 1 else table for table in tables)
    for other in others:
        first = first.joined(other)
    return first


def never(one_way: Noisy, surplus: Noisy) -> Mask:
    """The nodes that show no trace of trips `one_way`, and have a clear surplus the other way."""
    return np.asarray(
        (one_way.values <= np.minimum(2.5 * one_way.sigma, surplus.values / 5))
        & (surplus.values >= max(SURE * surplus.sigma, FEWEST_MISSED))
    )


def node_shares(tables: list[Noisy], totals: list[Floats], places: Floats | None) -> list[Floats]:
    """The counts of tables of (kinds, nodes), given each table's node totals.

    A node's shares over the usual ones are Gaussian about those of its neighbours, with a
    covariance across all kinds that is learned from the tables. That finds, for one, that a node
    which fills in the morning empties in the evening.
    """
    if not tables[0].sigma:
        return [table.values for table in tables]
    usual = [np.outer(t.summed(1).shares(), size) for t, size in zip(tables, totals, strict=True)]
    mean = np.vstack(usual).T.clip(1e-9)
    noise = np.concatenate([np.full(len(t.values), t.sigma**2) for t in tables]) / mean**2
    excess = np.vstack([table.values for table in tables]).T / mean - 1
    own = (CLUSTERING / mean).clip(max=1)
    local = 0 * excess if places is None else _from_neighbours(excess, noise + own, places)
    estimate = mean * (1 + local + _posterior(excess - local, noise, own)).clip(0.02)
    parts = np.split(estimate.T, np.cumsum([len(each) for each in usual])[:-1])
    parts = [_unless_refuted(table, part) for table, part in zip(tables, parts, strict=True)]
    return [part * size / part.sum(0).clip(1e-9) for part, size in zip(parts, totals, strict=True)]


def balanced(
    leaving: Floats, arriving: Floats, morning: Mask, seen: Noisy, sigma: float
) -> tuple[Floats, Floats]:
    """Move estimates of (parts, nodes) towards the net flows that were measured on their own.

    `seen` has arrivals less departures, in the `morning` parts and in all. `sigma` is the noise of
    the tables behind the estimates.
    """
    cells = np.vstack([leaving, arriving])
    variance = 1 / (sigma**-2.0 + (PRIOR_SPREAD * cells + 1e-9) ** -2)
    signs = np.stack([np.r_[-1.0 * some, some] for some in (morning, morning | True)])
    covariance = np.einsum("ak,kn,bk->nab", signs, variance, signs) + seen.sigma**2 * np.eye(2)
    surprise = np.linalg.solve(covariance, (seen.values - signs @ cells).T[..., None])[..., 0]
    cells = (cells + variance * (surprise @ signs).T).clip(cells / 10)
    return cells[: len(leaving)], cells[len(leaving) :]


def while_open(table: Noisy, estimate: Floats) -> Floats:
    """(periods, nodes), with zeros before a node opens and after it closes."""
    shares = table.summed(1).shares()
    noise = table.sigma * np.sqrt(np.arange(1, len(shares) + 1))[:, None]
    closed = np.zeros(estimate.shape, bool)
    for order in (slice(None), slice(None, None, -1)):
        seen, passed = table.values[order].cumsum(0), shares[order].cumsum()[:, None]
        missed = (seen[-1] - seen) * passed / (1 - passed).clip(0.02)
        empty = (seen <= 1.5 * noise) & (missed >= np.maximum(5 * noise, FEWEST_MISSED))
        closed[order] |= np.logical_or.accumulate((empty & (seen <= missed / 10))[::-1])[::-1]
    return estimate * ~closed


def _unless_refuted(table: Noisy, estimate: Floats) -> Floats:
    """A Gaussian prior underrates what is extreme, so no estimate strays far from its count."""
    far = np.abs(table.values - estimate) > BEYOND_DOUBT * table.sigma
    return np.where(far, table.values, estimate).clip(1e-3 * table.sigma)


def _from_neighbours(excess: Floats, noise: Floats, places: Floats) -> Floats:
    """What the nearest other nodes predict for each, as far as such predictions hold."""
    nodes, weight = len(excess), 1 / (noise + PRIOR_SPREAD**2)
    if nodes <= min(NEIGHBOURS):
        return 0 * excess
    nearest = np.asarray(KDTree(places).query(places, min(max(NEIGHBOURS) + 1, nodes))[1])[:, 1:]
    features = np.stack(
        [
            (excess * weight)[some].sum(1) / (weight[some].sum(1) + PRIOR_SPREAD**-2)
            for some in (nearest[:, :count] for count in NEIGHBOURS)
        ],
        axis=-1,
    )
    gram = np.einsum("nk,nki,nkj->ij", weight, features, features) + 4 * np.eye(len(NEIGHBOURS))
    slopes = np.linalg.solve(gram, np.einsum("nk,nki->i", weight * excess, features))
    return np.asarray(features @ slopes.clip(0, 1))


def _posterior(excess: Floats, noise: Floats, own: Floats) -> Floats:
    """By expectation-maximisation of the covariance that all nodes share."""
    kinds = excess.shape[1]
    guess = PRIOR_SPREAD**2 * np.eye(kinds)
    some = np.argsort(noise[:, 0])[:1000]
    covariance, scatter = guess, (noise + own)[..., None] * np.eye(kinds)
    for _ in range(ROUNDS):
        gain = covariance @ np.linalg.inv(covariance + scatter[some])
        mean = np.einsum("nij,nj->ni", gain, excess[some])
        moments = mean.T @ mean + len(some) * covariance - gain.sum(0) @ covariance
        covariance = (moments + PRIOR_NODES * guess / 2) / (len(some) + PRIOR_NODES)
    surprise = np.linalg.solve(covariance + scatter, excess[..., None])[..., 0]
    return np.asarray(excess - noise * surprise)
