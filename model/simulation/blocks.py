"""A stochastic block model in which one of two communities shrinks (Goyal et al. 2020)."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.errors import InputError

WITHIN, ACROSS = 0.1, 0.01  # the chance of a link
EARLY_LINKS = (
    0.03  # links that a node gains across, a step before it moves, as a share of all nodes
)
MOST_NODES = 5000  # a twentieth of all pairs are linked, so size grows with the square


@dataclass(frozen=True)
class Blocks:
    edges: pl.DataFrame  # source, target, snapshot; undirected, each link once in a snapshot
    community: Ints  # (snapshots + 1, nodes); the last row says who is about to move


def simulate_blocks(
    nodes: int = 1000, snapshots: int = 10, migrants: int = 10, seed: int = 0
) -> Blocks:
    """In each step `migrants` nodes leave community 1 for community 0. All other links stay.

    A step before it moves, a node gains links to its future community: 30 among 1,000 nodes. When
    it moves, its links are thinned and topped up to the rates of its new community.
    """
    if nodes > MOST_NODES:
        raise InputError(f"The block model takes at most {MOST_NODES:,} nodes.", "nodes")
    if migrants * snapshots > nodes // 2:
        raise InputError(
            f"{snapshots} snapshots of {migrants} migrants need {2 * migrants * snapshots} nodes.",
            "migrants",
        )
    rng = np.random.default_rng(seed)
    community = np.tile(np.arange(nodes) >= nodes - nodes // 2, (snapshots + 1, 1)).astype(np.int64)
    waves = rng.permutation(np.flatnonzero(community[0]))[: migrants * snapshots]
    waves = waves.reshape(snapshots, migrants)

    chance = np.where(community[0, :, None] == community[0], WITHIN, ACROSS)
    linked = np.triu(rng.random((nodes, nodes)) < chance, 1)
    linked |= linked.T
    frames = []
    for snapshot, wave in enumerate(waves):
        hosts = np.flatnonzero(community[snapshot] == 0)
        for node in wave:
            gained = rng.permutation(hosts[~linked[node, hosts]])[: round(EARLY_LINKS * nodes)]
            linked[node, gained] = linked[gained, node] = True
        source, target = np.nonzero(np.triu(linked, 1))
        frames.append(pl.DataFrame({"source": source, "target": target, "snapshot": snapshot}))

        community[snapshot + 1 :, wave] = 0
        for node in wave:
            home, links, draw = community[snapshot + 1] == 0, linked[node], rng.random(nodes)
            have = links[home].mean()
            joins = links | (draw * (1 - have) < WITHIN - have)
            linked[node] = linked[:, node] = np.where(home, joins, links & (draw < ACROSS / WITHIN))
    return Blocks(pl.concat(frames), community)
