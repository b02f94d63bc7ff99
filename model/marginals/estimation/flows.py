"""Estimate the origin-destination matrix from whichever tables of nodes and pairs there are."""

import numpy as np

from tggan.model.core.arrays import Floats, sum_by
from tggan.model.marginals.binning import Binning
from tggan.model.marginals.estimation.gravity import Gravity, fit_gravity
from tggan.model.marginals.estimation.nodes import never, node_totals, total
from tggan.model.marginals.noisy import Noisy
from tggan.model.marginals.sampling.flows import Flows

PAIR_TRUST, DIRECTION_TRUST = 3.0, 2.0
# Trips of the smooth model that are added to each exact count, since one rider alone makes as many.
# A vehicle's trips are those of many riders.
UNSEEN, UNSEEN_OF_VEHICLES = 15.0, 2.0
RAKINGS = 6

Tables = dict[str, Noisy]


def node_volumes(tables: Tables, users: Floats) -> tuple[Floats, Floats]:
    """Departures and arrivals. `users` is in proportion to how many units use each node."""
    leaving, arriving = (
        [tables[name] for name in (end, f"part {end}") if name in tables]
        for end in ("source", "target")
    )
    if not arriving:
        return (node_totals(leaving, users),) * 2
    seen = total(leaving), total(arriving)
    if not seen[0].sigma:
        return seen[0].values, seen[1].values
    both = node_totals([seen[0].joined(seen[1])], users)
    # As many leave a node as arrive there, as far as the tables do not show otherwise.
    surplus, noise = seen[0].values - seen[1].values, seen[0].sigma ** 2 + seen[1].sigma ** 2
    if "balance" in tables:
        net = Noisy(tables["balance"].values[1], tables["balance"].sigma)
        net = net.joined(Noisy(-surplus, noise**0.5))
        surplus, noise = -net.values, net.sigma**2
    mine = seen[1].sigma ** 2 / (seen[0].sigma ** 2 + seen[1].sigma ** 2)
    pooled = seen[0].joined(seen[1]).values + np.outer([1 - mine, -mine], surplus)
    sends, receives = (
        ~never(Noisy(own, table.sigma), Noisy(sign * surplus, noise**0.5))
        for own, table, sign in zip(pooled, seen, (-1, 1), strict=True)
    )
    spread = max(np.sum(surplus**2 - noise) / np.sum(both**2), 0.01) * both**2
    clear = surplus**2 > 16 * noise
    surplus = surplus * np.where(clear, 1, spread / (spread + noise))
    departures, arrivals = both + (1 - mine) * surplus, both - mine * surplus
    return departures.clip(both / 20) * sends, arrivals.clip(both / 20) * receives


def estimate_flows(
    binning: Binning, tables: Tables, users: Floats, effort: float = 1.0
) -> tuple[Flows, Gravity]:
    departures, arrivals = node_volumes(tables, users)
    listed = tables["listed"].cleaned() if "listed" in tables else np.zeros(0)
    source = binning.listed // binning.nodes
    listed = listed * (departures / sum_by(source, listed, binning.nodes).clip(1e-9))[source].clip(
        max=1
    )
    loops = np.minimum(_loop_shares(tables) * departures, 0.99 * arrivals)
    out, into = (
        sum_by(binning.zone, each - loops, binning.zones) for each in (departures, arrivals)
    )
    if binning.zones == 1:
        alone = Gravity(out[None].clip(1), np.zeros((1, 1)))
        return Flows(alone.flows, departures, arrivals, listed), alone

    pairs = both_ways_table(binning, tables)
    sigma = total([t for name, t in tables.items() if name in ("source", "part source")]).sigma
    headings = tables.get("heading")
    gravity = fit_gravity(
        binning,
        Noisy((out + into).clip(1e-3), sigma),
        pairs,
        tables.get("distance") if binning.schema.nodes.coordinates() is not None else None,
        headings
        and Noisy(
            headings.values.reshape(binning.zones, -1)
            * ((out + into) / out.clip(1e-9))[:, None].clip(max=2),
            2 * headings.sigma,
        ),
        effort,
    )
    unseen = UNSEEN_OF_VEHICLES if binning.schema.layout.person_is_vehicle else UNSEEN
    both_ways = gravity.flows
    if pairs is not None:
        both_ways = _towards(pairs, both_ways, PAIR_TRUST, unseen)
    flows = _raked(both_ways, out, into)
    if "route" in tables:
        routes = Noisy(tables["route"].values.reshape(flows.shape), tables["route"].sigma)
        flows = _raked(_towards(routes, flows, DIRECTION_TRUST, unseen), out, into) * (flows > 0)
    return Flows(flows, departures, arrivals, listed), gravity


def both_ways_table(binning: Binning, tables: Tables) -> Noisy | None:
    square, found = np.zeros((binning.zones, binning.zones)), []
    if "pair" in tables:
        square[np.tril_indices(binning.zones)] = tables["pair"].values
        found.append(Noisy(square + square.T, tables["pair"].sigma))
    if "route" in tables:
        square = tables["route"].values.reshape(square.shape)
        found.append(Noisy(square + square.T, tables["route"].sigma * 2**0.5))
    if not found:
        return None
    return found[0].joined(found[1]) if len(found) > 1 else found[0]


def _towards(seen: Noisy, smooth: Floats, trust: float, unseen: float) -> Floats:
    if seen.sigma:
        return seen.shrunk(smooth, trust) * (smooth > 0)
    return (seen.values + unseen) * smooth / (smooth + unseen)


def _raked(flows: Floats, out: Floats, into: Floats) -> Floats:
    """By iterative proportional fitting."""
    for _ in range(RAKINGS):
        flows = flows * (into / flows.sum(0).clip(1e-12))
        flows = flows * (out / flows.sum(1).clip(1e-12))[:, None]
    return flows


def _loop_shares(tables: Tables) -> Floats:
    """Of each node, or of all alike."""
    moves = tables["left_from stage last target_move"].cleaned().sum((0, 1, 2))
    usual = np.minimum(moves[:1] / moves.sum(), 0.99)
    if "source loop" not in tables:
        return np.asarray(usual)
    counts, weight = tables["source loop"].cleaned(), tables["source loop"].sigma + 1
    return np.asarray(((counts[:, 1] + weight * usual) / (counts.sum(1) + weight)).clip(max=0.99))
