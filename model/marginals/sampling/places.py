"""Draw a person's own places, and where each of their trips starts and ends.

An end of a trip is a node from earlier in the day, one of the person's own places, or a new one
that the flows offer. That is exploration and preferential return (Song et al. 2010).
"""

from typing import NamedTuple

import numpy as np

from tggan.model.core.arrays import Ints
from tggan.model.core.hashing import Keys, uniform
from tggan.model.marginals.binning import Known
from tggan.model.marginals.sampling.distributions import GroupedDistributions, Reals, choose
from tggan.model.marginals.sampling.factors import Factors, along
from tggan.model.marginals.sampling.flows import Flows, Neighbours
from tggan.model.marginals.trips import LOOP, SOURCE_MOVES, TARGET_MOVES, Codes, Trips

OWN_PLACES = 10  # the first two are home and work
NEARBY = 0.15  # the chance that a new start near a node is in that node's own zone
LAST_RESORT = 1e-9  # the weight of an offer that nothing else speaks for
MOVES = {"source_move": SOURCE_MOVES, "target_move": TARGET_MOVES}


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
        self._affinity = (_affinity(flows.zones) * corrections).astype(np.float32)
        self._pulls = {
            end: {
                table.split()[0]: factors.tables[table].astype(np.float32)
                for table in sorted(factors.ending_in(end), key=lambda name: name[:4] != "part")
            }
            for end in ("source", "target")
        }
        leave, arrive = (self._pulls[end]["part"] for end in ("source", "target"))
        sizes = flows.departures + flows.arrivals
        sends = 2 * flows.departures / sizes.clip(1e-12)
        self._pulls["source"]["part"] *= sends.astype(np.float32)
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
        self._moves = {
            axis: {
                table.removesuffix(axis): np.ascontiguousarray(
                    factors.tables[table].reshape(-1, count).T, np.float32
                )
                for table in factors.ending_in(axis)
            }
            for axis, count in MOVES.items()
        }
        self._odds = {
            table: (each[:, 1] / each[:, 0].clip(1e-9)).astype(np.float32)
            for table in ("source chained", "source loop")
            if (each := factors.tables.get(table)) is not None
        }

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

    def sources(
        self, trips: Trips, recalled: list[Ints], habits: Habits, keys: Keys, known: Known
    ) -> Ints:
        """For a day's first trip, `recalled` holds at most where the last day ended."""
        first, nodes = trips.place[0] == 0, self._binning.nodes
        home = habits.places[0] if len(habits.places) else np.full(len(keys), nodes)
        near, part = home if first else recalled[0], self._binning.codes("part", trips, known)
        offers = [self._sources.draw(part, near, keys, 20 + each) for each in range(self._offers)]
        nodes_, weights = self._weigh("source", trips, known, recalled, habits, offers)
        if not first:
            moves = self._move_weights("source_move", trips, known)
            weights[: len(recalled)] *= moves[: len(recalled)]
            weights[len(recalled) :] *= moves[-1]
            weights[0] *= habits.chains * self._odds_at("source chained", recalled[0])
        elif len(recalled):
            carried, *others = self._factors.tables["overnight"]
            weights[0] *= carried / (others[-1] + 1e-6)
        return _choose(nodes_, weights, uniform(keys, 4))

    def targets(
        self, trips: Trips, recalled: list[Ints], habits: Habits, keys: Keys, known: Known
    ) -> Ints:
        binning, source = self._binning, trips.source
        part, recalled = binning.codes("part", trips, known), [source, *recalled]
        offers = [self._targets.draw(part, source, keys, 30 + each) for each in range(self._offers)]
        nodes, weights = self._weigh("target", trips, known, recalled, habits, offers)
        zones = nodes[: -len(offers)]
        zones = zones if binning.zones == binning.nodes else binning.zone.take(zones)
        weights[1 : len(zones)] *= self._affinity.take(zones[0] * binning.zones + zones[1:])
        if "listing" in self._factors.tables:
            weights[1:] *= self._factors.weights(
                ["listing"], Trips(source=source, target=nodes[1:])
            )
        moves = self._move_weights("target_move", trips, known)
        weights[1 : len(recalled)] *= moves[1 : len(recalled)]
        weights[len(recalled) :] *= moves[-1]
        # A loop's odds do not depend on how many other places the person has.
        others = weights[1:].sum(0) + LAST_RESORT
        odds = moves[LOOP] / moves[1:].sum(0) * habits.loops * self._odds_at("source loop", source)
        weights[LOOP] = others * odds * binning.schema.may_loop(source)
        return _choose(nodes, weights, uniform(keys, 5))

    def _weigh(
        self,
        end: str,
        trips: Trips,
        known: Known,
        recalled: list[Ints],
        habits: Habits,
        offers: list[Ints],
    ) -> tuple[Codes, Reals]:
        """The candidates and their weights: (recalled + own places + offers, trips)."""
        own = slice(len(recalled), len(recalled) + len(habits.places))
        nodes = np.empty((own.stop + len(offers), len(offers[0])), np.int32)
        nodes[own] = habits.places
        for slot, node in (*enumerate(recalled), *enumerate(offers, own.stop)):
            nodes[slot] = node
        weights = np.empty(nodes.shape, np.float32)
        weights[: own.start], weights[own] = 1, habits.weights
        weights[own.stop :] = habits.explore / len(offers)
        if len(habits.places):
            outbound = habits.commute if end == "source" else 1 / habits.commute
            weights[own.start] *= outbound
            weights[own.start + 1] /= outbound
        for context, pulls in self._pulls[end].items():
            # An offer was drawn with the pull of its part of the week.
            some = slice(0, own.stop) if context == "part" else slice(None)
            row = self._binning.codes(context, trips, known).astype(np.int32) * pulls.shape[1]
            weights[some] *= pulls.take(row + nodes[some])
        if recalled:
            # A node that is recalled counts once, in its first slot.
            fresh = nodes[1:] != nodes[0]
            for slot in range(1, len(recalled)):
                fresh[slot:] &= nodes[slot + 1 :] != nodes[slot]
            weights[1:] *= fresh
        return nodes, weights

    def _move_weights(self, axis: str, trips: Trips, known: Known) -> Reals:
        """(moves, trips)"""
        weights = np.ones((MOVES[axis], len(trips.tick)), np.float32)
        for given, factors in self._moves[axis].items():
            row = self._binning.cells(given, trips, known)
            if row.max() >= 0:
                weights *= factors.take(row, axis=1)
        return weights

    def _odds_at(self, table: str, node: Codes) -> Reals | float:
        return self._odds[table].take(node) if table in self._odds else 1.0


def _choose(nodes: Codes, weights: Reals, share: Reals) -> Ints:
    weights[-1] += LAST_RESORT
    return nodes.take(choose(weights, share) * len(share) + np.arange(len(share))).astype(np.int64)


def _affinity(flows: Reals) -> Reals:
    """How likely somebody who uses both zones is to travel between them, from 0 to 1."""
    lift = flows / np.outer(flows.sum(1), flows.sum(0)).clip(1e-12)
    usual = np.exp(np.average(np.log(lift.clip(1e-30)), weights=flows + 1e-30))
    return np.asarray(lift / (lift + usual / 2))
