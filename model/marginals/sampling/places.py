"""Draw a person's own places, and where each of their trips starts and ends.

An end of a trip is a node from earlier in the day, one of the person's own places, or a new one
that the flows offer. That is exploration and preferential return (Song et al. 2010).
"""

from typing import NamedTuple

import numpy as np

from tggan.model.core.arrays import Ints
from tggan.model.core.hashing import Keys, uniform
from tggan.model.marginals.sampling.distributions import GroupedDistributions, Reals, choose
from tggan.model.marginals.sampling.factors import Factors, along
from tggan.model.marginals.sampling.flows import Flows, Neighbours
from tggan.model.marginals.trips import LOOP, SOURCE_MOVES, TARGET_MOVES, Codes, Trips

OWN_PLACES = 10  # the first two are home and work
NEARBY = 0.15  # the chance that a new start near a node is in that node's own zone
LAST_RESORT = 1e-9  # the weight of an offer that nothing else speaks for


class Habits(NamedTuple):
    """What makes a trip's ends the person's own. The last dimension is the trips."""

    places: Codes  # (OWN_PLACES, trips), or none at all
    weights: Reals  # of the places
    explore: Reals  # the weight of a new place, beside theirs
    commute: Reals  # the odds for leaving home and going to work at this time
    loops: Reals  # multiplies the odds of a loop
    chains: Reals  # and those of starting where the last trip ended


class Places:
    def __init__(self, factors: Factors, flows: Flows) -> None:
        binning = self._binning = factors.binning
        self._factors, nodes, zones = factors, binning.nodes, binning.zones
        # Any two nodes of these zones, even of one.
        source, target = along(*[np.unique(binning.zone, return_index=True)[1]] * 2)
        pairs = Trips(source=source, target=target, loop=np.zeros(1, np.int8))
        corrections = factors.weights(
            [t for t in ("distance", "route") if t in factors.tables], pairs
        )
        between = (flows.zones * corrections).astype(np.float32)
        both_ways = between + between.T
        self._affinity = np.pad(_affinity(flows.zones) * corrections, (0, 1)).astype(np.float32)
        self._zone = np.r_[binning.zone, zones]

        self._pulls = {
            end: {
                table.split()[0]: np.pad(factors.tables[table], ((0, 0), (0, 1))).astype(np.float32)
                for table in sorted(factors.ending_in(end), key=lambda name: name[:4] != "part")
            }
            for end in ("source", "target")
        }
        leave, arrive = (self._pulls[end]["part"][:, :nodes] for end in ("source", "target"))
        sizes = flows.departures + flows.arrivals
        sends = 2 * flows.departures / sizes.clip(1e-12)
        self._pulls["source"]["part"] *= np.r_[sends, 0].astype(np.float32)
        nearby = both_ways + np.diag(NEARBY * both_ways.sum(1) + LAST_RESORT)
        listed = flows.listed / flows.departures[binning.listed // nodes].clip(1e-12)
        self._sources = Neighbours(binning, nearby, sizes, leave, None)
        by_part: Reals = between
        if "phase route" in factors.tables:
            by_part = (
                between * factors.tables["phase route"].reshape(-1, zones, zones)[binning.phase]
            )
        self._targets = Neighbours(binning, by_part, flows.arrivals, arrive, listed)

        # People leave home early and go back late, and the other way round for work.
        early, late = (np.unique(binning.part[0, hours]) for hours in (slice(7, 10), slice(17, 20)))
        homely = leave[early].mean(0) + arrive[late].mean(0)
        worklike = leave[late].mean(0) + arrive[early].mean(0)
        level = (leave + arrive).mean(0)
        district = binning.district[binning.zone]
        self._homes = GroupedDistributions(sizes * homely, district, binning.districts)
        self._others = Neighbours(binning, both_ways, sizes, np.stack([worklike, level]), listed)
        self._offers = 1 if len(self._pulls["source"]) == 1 else 2

    def own(self, district: Ints, share: Reals, keys: Keys) -> Codes:
        """(OWN_PLACES, people)"""
        places = np.empty((OWN_PLACES, len(keys)), np.int32)
        for slot in range(OWN_PLACES):
            if slot == 0:
                places[0] = self._homes.draw(district, share)
            else:
                near = places[int(slot % 2 == 1 and slot > 1)]
                places[slot] = self._others.draw(int(slot > 1), near, keys, 10 + slot)
        return places

    def sources(self, trips: Trips, recalled: Codes, habits: Habits, keys: Keys) -> Ints:
        """For a day's first trip, `recalled` holds at most where the last day ended, or -1."""
        first, nodes = trips.place[0] == 0, self._binning.nodes
        home = habits.places[0] if len(habits.places) else np.full(len(keys), nodes)
        near = home if first else recalled[0]
        part = self._binning.axis("part")[1](trips)
        offers = [self._sources.draw(part, near, keys, 20 + each) for each in range(self._offers)]
        nodes_, weights = self._weigh("source", trips, part, recalled, habits, offers)
        if not first:
            moves = self._moves("source_move", SOURCE_MOVES, trips)
            weights[: len(recalled)] *= moves[:-1]
            weights[len(recalled) :] *= moves[-1]
            weights[0] *= habits.chains * self._odds("source chained", recalled[0])
        elif len(recalled):
            carried, *others = self._factors.tables["overnight"]
            weights[0] *= carried / (others[-1] + 1e-6)
        return _choose(nodes_, weights, uniform(keys, 4))

    def targets(self, trips: Trips, recalled: Codes, habits: Habits, keys: Keys) -> Ints:
        source, part = trips.source, self._binning.axis("part")[1](trips)
        offers = [self._targets.draw(part, source, keys, 30 + each) for each in range(self._offers)]
        recalled = np.vstack([source, recalled])
        nodes, weights = self._weigh("target", trips, part, recalled, habits, offers)
        known = slice(1, -len(offers))
        row = self._zone[source] * len(self._affinity)
        weights[known] *= self._affinity.take(row + self._zone[nodes[known]])
        if "listing" in self._factors.tables:
            weights[1:] *= self._factors.weights(
                ["listing"], Trips(source=source, target=nodes[1:])
            )
        moves = self._moves("target_move", TARGET_MOVES, trips)
        weights[1 : len(recalled)] *= moves[1 : len(recalled)]
        weights[len(recalled) :] *= moves[-1]
        # A loop's odds do not depend on how many other places the person has.
        others = weights[1:].sum(0) + LAST_RESORT
        odds = moves[LOOP] / moves[1:].sum(0) * habits.loops * self._odds("source loop", source)
        weights[LOOP] = others * odds * self._binning.schema.loops
        return _choose(nodes, weights, uniform(keys, 5))

    def _weigh(
        self,
        end: str,
        trips: Trips,
        part: Codes,
        recalled: Codes,
        habits: Habits,
        offers: list[Ints],
    ) -> tuple[Codes, Reals]:
        """The candidates and their weights: (recalled + own places + offers, trips)."""
        nodes = np.vstack([recalled, habits.places, *offers], dtype=np.int32)
        nodes[: len(recalled)] %= self._binning.nodes + 1
        own = slice(len(recalled), -len(offers))
        weights = np.ones(nodes.shape, np.float32)
        weights[own], weights[own.stop :] = habits.weights, habits.explore / len(offers)
        if len(habits.places):
            outbound = habits.commute if end == "source" else 1 / habits.commute
            weights[own.start] *= outbound
            weights[own.start + 1] /= outbound
        for context, pulls in self._pulls[end].items():
            # An offer was drawn with the pull of its part of the week.
            some = slice(0, own.stop) if context == "part" else slice(None)
            codes = part if context == "part" else self._binning.axis(context)[1](trips)
            weights[some] *= pulls.take(codes * pulls.shape[1] + nodes[some])
        for slot in range(len(recalled)):
            weights[slot + 1 :] *= nodes[slot + 1 :] != nodes[slot]
        return nodes, weights

    def _moves(self, axis: str, count: int, trips: Trips) -> Reals:
        """(count, trips)"""
        weights = np.ones((count, len(trips.tick)), np.float32)
        for table in self._factors.ending_in(axis):
            factors = self._factors.tables[table].reshape(-1, count).T.astype(np.float32)
            row = self._binning.cells(table.removesuffix(axis), trips)
            if row.max() >= 0:
                weights *= factors.take(row, axis=1)
        return weights

    def _odds(self, table: str, node: Codes) -> Reals | float:
        factors = self._factors.tables.get(table)
        return 1.0 if factors is None else (factors[:, 1] / factors[:, 0].clip(1e-9))[node]


def _choose(nodes: Codes, weights: Reals, share: Reals) -> Ints:
    weights[-1] += LAST_RESORT
    return nodes[choose(weights, share), np.arange(len(share))].astype(np.int64)


def _affinity(flows: Reals) -> Reals:
    """How likely somebody who uses both zones is to travel between them, from 0 to 1."""
    lift = flows / np.outer(flows.sum(1), flows.sum(0)).clip(1e-12)
    usual = np.exp(np.average(np.log(lift.clip(1e-30)), weights=flows + 1e-30))
    return np.asarray(lift / (lift + usual / 2))
